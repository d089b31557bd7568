"""Measures the replicate check: the mistakes it names, the correct layouts it stops, its time."""

import argparse
import itertools
import statistics
import timeit
from collections import Counter
from functools import partial
from pathlib import Path

import geopandas
import numpy as np
import rasterio
import shapely
from options import REAL
from replicate_fields import (
    DESIGNS,
    MISNUMBERINGS,
    SOILS,
    corners_of,
    correct_field,
    field_of,
    layout_of,
    simulated_flights,
)
from timing import print_header, print_row

from terraprep.field.plot import Field
from terraprep.field.replicates.check import check_replicates
from terraprep.geometry.layout import Layout
from terraprep.geometry.turned import TurnedWindow
from terraprep.imagery.figures import FIGURES, plot_figures
from terraprep.imagery.mosaic.raster_file import Mosaic
from terraprep.imagery.mosaic.survey import Targets
from terraprep.storage.local import LocalSource
from terraprep.storage.source import File

SHIFTS = [(1, 0), (-1, 0), (0, 1), (0, -1), (2, 0), (-2, 0), (0, 2), (0, -2)]


class RealTrial:
    """A real map in order of range and column, from the south-west, and its flights as RGB."""

    def __init__(self, plots: Path, name: str, ranges: int, mosaics, bands, white: float):
        table = geopandas.read_file(plots)
        # The map's own axes sort the plots, turned about if its CRS has south at the top.
        x, y = shapely.get_coordinates(table.centroid).T
        outlines = table.to_crs(4326).geometry.to_numpy()
        x, y = np.sign(np.corrcoef(y, shapely.bounds(outlines)[:, 1])[0, 1]) * np.array([x, y])
        order = np.argsort(y).reshape(ranges, -1)
        order = np.take_along_axis(order, np.argsort(x[order], axis=1), axis=1)
        self.labels = table[name].to_numpy()[order]
        self.layout = Layout.from_lonlat(outlines[order.ravel()])
        centres = self.layout.centres.reshape(ranges, -1, 2)
        self.steps = np.array([np.diff(centres, axis=n).mean(axis=(0, 1)) for n in (1, 0)])
        self.paths = sorted(mosaics)
        self.flights = [as_rgb(path, bands, white) for path in self.paths]

    def figures(self, layout: Layout) -> list[np.ndarray]:
        field = field_of(self.labels, layout)
        return [figures_in(mosaic, field) for mosaic in self.flights]

    def mistakes(self):
        """Yields each planted mistake's name, field and figures, and a test of the finding."""
        in_place = self.figures(self.layout)
        yield "None", field_of(self.labels, self.layout), in_place, lambda f: f.verdict == "fits"
        for name, (change, words) in MISNUMBERINGS.items():
            field = field_of(change(self.labels), self.layout)
            yield name, field, in_place, lambda f, words=words: words in (f.remedy or "")
        for columns, ranges in SHIFTS:
            error = (columns, ranges) @ self.steps
            layout = self.layout.moved(*error)
            yield (
                f"Map off by {columns or ranges:+} in {'columns' if columns else 'ranges'}",
                field_of(self.labels, layout),
                self.figures(layout),
                lambda f, error=error: bool(f.shift_m) and np.hypot(*(f.shift_m + error)) < 0.05,
            )


def as_rgb(path: Path, bands, white: float) -> Mosaic:
    with rasterio.open(path) as raster:
        values = raster.read(bands, masked=True)
        profile = {key: raster.profile[key] for key in ("width", "height", "crs", "transform")}
    copy = rasterio.open("", "w+", "MEM", count=3, dtype="uint8", nodata=0, **profile)
    copy.write((values.filled(0) * (255 / white)).clip(0, 255).round().astype("uint8"))
    return Mosaic(copy, File(LocalSource(str(path.parent)), path.name), map_crs=None)


def figures_in(mosaic: Mosaic, field: Field) -> np.ndarray:
    targets = Targets.of(field, 0)
    found = np.full((len(field.plots), len(FIGURES)), np.nan)
    corners = mosaic.to_pixels(targets.lonlat).reshape(-1, 3, 2)
    for plot, metres, pixels in zip(targets.plots, targets.metres, corners, strict=True):
        found[plot] = plot_figures(*mosaic.read(TurnedWindow.within(metres, pixels)))
    return found


def potato(real: Path) -> RealTrial:
    folder = real / "drone_trial"
    return RealTrial(folder / "Data_Total.shp", "Name", 10, folder.glob("*.tif"), [1, 2, 3], 255)


def wheat(real: Path) -> RealTrial:
    folder = real / "wheat_trial"
    return RealTrial(folder / "Shapefile.shp", "NAME", 20, folder.glob("5band/*"), [3, 2, 1], 0.25)


def print_real(name: str, trial: RealTrial) -> None:
    print_header(f"{name}: mistake", "Verdict", "Right", "Score", "Mended", "Corrected p")
    for mistake, field, figures, is_right in trial.mistakes():
        found = check_replicates(field, figures)
        better = (found.better_score or "", found.better_p_value or "")
        print_row(mistake, found.verdict, "yes" if is_right(found) else "no", found.score, *better)


def print_single_flights(name: str, trial: RealTrial) -> None:
    planted = list(trial.mistakes())
    print_header(f"{name}: one flight", "True layout", "Score", "Named", "Not checked", "Wrong")
    for number, path in enumerate(trial.paths):
        (true, _), *others = (
            (found := check_replicates(field, figures[number : number + 1]), is_right(found))
            for _, field, figures, is_right in planted
        )
        named = sum(is_right for _, is_right in others)
        unchecked = sum(found.verdict == "not checked" for found, _ in others)
        wrong = len(others) - named - unchecked
        print_row(path.stem, true.verdict, true.score, named, unchecked, wrong)


def print_false_stops(fields: int, random: np.random.Generator) -> None:
    print_header(f"Correct layouts stopped, of {fields} in each cell", *SOILS)
    for design in DESIGNS:
        stops = [
            sum(
                check_replicates(*correct_field(design, soil, random)).verdict == "objects"
                for _ in range(fields)
            )
            for soil in SOILS
        ]
        print_row(design, *stops)


def print_power(fields: int, random: np.random.Generator) -> None:
    """Prints what becomes of a random mistake in 140 plots on patchy soil, flown twice."""
    outcomes = ("Named", "Misnamed", "Not checked", "Passed as fitting")
    print_header(f"Mistakes, {fields} in each row", "Signal", *outcomes, "Fits when mended")
    shape, changes = (10, 14), list(MISNUMBERINGS.values())
    layout = layout_of(corners_of(shape))
    for design, signal in itertools.product(DESIGNS, (0, 0.7, 2)):
        counts, mended = Counter(), 0
        while counts.total() < fields:
            labels = DESIGNS[design](shape, random)
            change, words = changes[random.integers(len(changes))]
            # One that leaves the same plots together is beyond any check of replicates.
            if len(set(zip(labels.flat, change(labels).flat, strict=True))) > labels.max() + 1:
                flights = simulated_flights(labels, random, signal, "Patches", 1)
                found = check_replicates(field_of(change(labels), layout), flights)
                counts["named" if words in (found.remedy or "") else found.verdict] += 1
                mended += check_replicates(field_of(labels, layout), flights).verdict == "fits"
        verdicts = ("named", "objects", "not checked", "fits")
        print_row(design, signal, *(counts[verdict] for verdict in verdicts), mended)


def print_times(random: np.random.Generator) -> None:
    print_header("Plots", "Flights", "Labels fit", "No signal", "Objects")
    for shape, flights in (((10, 14), 2), ((40, 50), 2), ((100, 200), 2), ((100, 200), 100)):
        labels, times = DESIGNS["Randomised blocks"](shape, random), []
        for signal, change in ((1, np.asarray), (0, np.asarray), (1, np.fliplr)):
            field = field_of(change(labels), layout_of(corners_of(shape)))
            figures = simulated_flights(labels, random, signal, flights=flights)
            times.append(f"{_seconds(partial(check_replicates, field, figures)) * 1e3:,.0f} ms")
        print_row(f"{labels.size:,}", flights, *times)
    print_header("A plot's pixels", "Its figures")
    for shape in ((60, 12), (128, 128)):
        work = partial(plot_figures, random.integers(256, size=(*shape, 3), dtype="uint8"), None)
        print_row("{} x {}".format(*shape), f"{_seconds(work, 1000) * 1e6:.0f} µs")


def _seconds(work, number: int = 1) -> float:
    return statistics.median(timeit.repeat(work, repeat=3, number=number)) / number


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", type=Path, default=REAL, help="holds the two real trials")
    parser.add_argument("--fields", type=int, default=250, help="of each design on each soil")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print_times(np.random.default_rng(options.seed))
    if options.real.is_dir():
        for name, trial in (("Potato", potato(options.real)), ("Wheat", wheat(options.real))):
            print_real(name, trial)
            print_single_flights(name, trial)
    print_power(options.fields // 5, np.random.default_rng([options.seed, 1]))
    print_false_stops(options.fields, np.random.default_rng(options.seed))


if __name__ == "__main__":
    main()
