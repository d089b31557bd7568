"""Plants errors in a synthetic field and in real leaf photographs, and counts those found."""

import argparse
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from drawn_field import SEASON, plot_looks, write_scan
from options import REAL
from timing import print_header, print_row

import terraprep
from baselines.auditing.appearance import image_features
from baselines.auditing.findings import swaps
from baselines.auditing.likeness import Likeness
from baselines.auditing.ranking import Ranking, rank
from baselines.auditing.sample import Sample, Unit, sample_of
from baselines.models.machine import open_machine
from baselines.models.settings import Hardware
from terraprep.dataset.reader import open_reader
from terraprep.geometry.coordinates import GantryPoint

CULTIVARS, SPARES, ERRORS, TRIALS = 24, 6, 4, 25
GROWTH = {2: 0.7, 14: 1.0, 27: 1.25}  # By day of June.


def draw_dataset(folder: Path, random: np.random.Generator) -> dict[str, str]:
    """Returns the spare cultivars, whose plots are sown with others and stand in for errors."""
    names = random.choice(SEASON.default.cultivars, CULTIVARS + SPARES, replace=False).tolist()
    really = dict(zip(names[CULTIVARS:], names, strict=False))
    looks, plots = plot_looks(random, really), zip(SEASON.planting, SEASON.boxes(), strict=True)
    centres = [box.centre for plot, box in plots if plot.cultivar in names and not plot.border]
    for day, growth in GROWTH.items():
        moves = random.uniform((-1.2, -0.4), (1.2, 0.4), (2 * len(centres), 2))
        places = [
            GantryPoint(c.x + x, c.y + y) for c, (x, y) in zip(2 * centres, moves, strict=True)
        ]
        write_scan(folder / "source", day, growth, places, looks, random)
    recipe = terraprep.season_recipe(4, cultivars=names, size=512)
    terraprep.crop_frames(recipe, folder / "source", folder / "data")
    shutil.rmtree(folder / "source")
    return really


def plant(kind: str, units: list[Unit], spares: list[Unit], random) -> tuple[list[Unit], dict]:
    """The units with `ERRORS` of them wrong, and the true class of each of those."""
    units, labels = list(units), sorted({unit.label for unit in units})
    free = [label for label in labels if label not in {spare.label for spare in spares}]
    classes = random.choice(free, ERRORS, replace=False).tolist()
    places = [random.choice([n for n, u in enumerate(units) if u.label == c]) for c in classes]
    truth = {}
    for number, (place, spare) in enumerate(
        zip(places, random.permutation(2 * SPARES), strict=False)
    ):
        unit = spares[spare] if kind == "sown wrongly" else units[place]
        wrong = {
            "sown wrongly": classes[number],
            "swapped": classes[number ^ 1],
            "relabelled": random.choice([label for label in labels if label != unit.label]),
        }
        units[place], truth[unit.name] = replace(unit, label=str(wrong[kind])), unit.label
    return units, truth


def tally(sample: Sample, ranking: Ranking, truth: dict[str, str], kind: str) -> Counter:
    by_name, flagged = {each.unit.name: each for each in ranking.comparisons}, ranking.flagged()
    partners = {name: other.unit.name for name, other in swaps(sample, flagged).items()}
    return Counter(
        errors=len(truth),
        top=len(truth.keys() & list(by_name)[: 2 * len(truth)]),
        flagged=len(truth.keys() & {each.unit.name for each in flagged}),
        named=sum(by_name[n].lookalike.label == truth[n] for n in truth.keys() & by_name.keys()),
        paired=sum(partners.get(name) in truth for name in truth) * (kind == "swapped"),
    )


def measure(name: str, data: Path, really: dict, kinds: list[str], seeds: list[int]) -> None:
    reader = open_reader(str(data))
    sample = sample_of(reader)
    with open_machine(Hardware()) as machine:
        features = image_features(sample, reader, replace(machine, rank=1))  # Quietly.

    def ranked(units: list[Unit]) -> Ranking:
        planted = replace(sample, units=units)
        return rank(planted, Likeness(planted, features))

    units = [unit for unit in sample.units if unit.label not in really]
    spares = [replace(u, label=really[u.label]) for u in sample.units if u.label in really]
    alarms = f"{len(ranked(units).flagged())} of {len(units)}"
    for kind in kinds:
        counts = Counter()
        for random in (np.random.default_rng([seed, n]) for seed in seeds for n in range(TRIALS)):
            planted, truth = plant(kind, units, spares, random)
            counts += tally(replace(sample, units=planted), ranked(planted), truth, kind)
        shares = [
            f"{counts[k] / counts['errors']:.0%}" for k in ("top", "flagged", "named", "paired")
        ]
        shares[-1] *= kind == "swapped"
        print_row(name, f"{counts['errors']} {kind}", *shares, alarms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="0 was tuned on")
    parser.add_argument("--leaves", type=Path, default=REAL / "imageclef2013")
    options = parser.parse_args()
    shares = ("In the top 2k", "Flagged", "Class named", "Paired")
    print_header("Data", "Errors", *shares, "False alarms when clean")
    with tempfile.TemporaryDirectory() as scratch:
        for seed in options.seeds:
            folder = Path(scratch, str(seed))
            really = draw_dataset(folder, np.random.default_rng(seed))
            kinds = ["sown wrongly", "swapped"]
            measure(f"Synthetic, seed {seed}", folder / "data", really, kinds, [seed])
        terraprep.import_copy(options.leaves, Path(scratch, "leaves"))
        kinds = ["relabelled", "swapped"]
        measure("ImageCLEF 2013", Path(scratch, "leaves"), {}, kinds, options.seeds)


if __name__ == "__main__":
    main()
