"""Plants offsets between a map and its imagery, and measures what `terraprep align` misses by."""

import argparse
import tempfile
from pathlib import Path

import geopandas
import numpy as np
from drawn_field import plot_looks, write_scan
from options import REAL
from timing import print_header, print_row

import terraprep
from terraprep.geometry.coordinates import GantryPoint

ROW_SPACING_M, FRAMES = 0.765, 48
DRONE_ROW_SPACING_M = 0.93


def miss(recipe, source: Path, scratch: Path, expected: np.ndarray) -> float:
    """An axis with no answer counts as 0, and so misses by its whole offset."""
    found = terraprep.align_map(recipe, source, scratch / "align.png")
    return float(np.hypot(*((found.offset or (0, 0)) - expected)))


def synthetic(growth: float, random: np.random.Generator) -> float:
    error = random.uniform(-1, 1, 2) * ROW_SPACING_M / 3
    places = [GantryPoint(*xy) for xy in random.uniform((8, 3), (200, 22), (FRAMES, 2))]
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        write_scan(source, 9, growth, places, plot_looks(random, {}), random, tuple(error))
        return miss(terraprep.season_recipe(4), source, Path(scratch), error)


def drone(trial: Path, cases: int, random: np.random.Generator) -> list[float]:
    [plots], misses = trial.rglob("Data_Total.shp"), []
    table = geopandas.read_file(plots)
    table = table.to_crs(table.estimate_utm_crs())
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        unshifted = terraprep.align_map(
            terraprep.plots_recipe(plots, "Name"), trial, scratch / "a.png"
        )
        for _ in range(cases):
            shift = random.uniform(-1, 1, 2) * DRONE_ROW_SPACING_M / 3
            table.set_geometry(table.translate(*shift)).to_file(scratch / "shifted.gpkg")
            recipe = terraprep.plots_recipe(scratch / "shifted.gpkg", "Name")
            misses.append(miss(recipe, trial, scratch, unshifted.offset - shift))
    return misses


def report(name: str, misses: list[float]) -> None:
    print_row(name, len(misses), *(f"{100 * m:.1f} cm" for m in (np.median(misses), max(misses))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=4)
    parser.add_argument("--trial", type=Path, default=REAL / "drone_trial")
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    print_header("Imagery", "Offsets", "Median miss", "Worst miss")
    report("Real drone trial", drone(options.trial, 5 * options.cases, random))
    for growth in (0.4, 0.7, 1.0):
        misses = [synthetic(growth, random) for _ in range(options.cases)]
        report(f"Synthetic scan, plants {growth * 0.85:.1f} m tall", misses)


if __name__ == "__main__":
    main()
