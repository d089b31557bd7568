"""Times planning a month, running it again with nothing to do, and `--help`."""

import sys
import tempfile
from pathlib import Path

from linked_month import write_geotiff_month, write_raw_month
from options import option_parser
from timing import TERRAPREP, cost_of, median_costs, print_header, print_row

import terraprep

LIST = """
import os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(f"{folder}/{name}")
"""


def plan(name: str, source: Path) -> None:
    out = source.with_name("unwritten")
    words = ["crop", "--season", 4, "--source", source, "--out", out, "--dry-run"]
    command = cost_of([*TERRAPREP, *words])
    api = cost_of(lambda: terraprep.plan_crops(terraprep.season_recipe(4), source, out))
    print_row(
        name, f"{command.seconds:.1f} s", f"{api.seconds:.1f} s", f"{command.megabytes:.0f} MB", ""
    )


def again(source: Path, rounds: int) -> None:
    """Of ten cultivars, so that the first run does not take long."""
    recipe = terraprep.season_recipe(4)
    cultivars, out = ",".join(recipe.classes[:10]), source.with_name("data")
    crop = [*TERRAPREP, "crop", "--season", 4, "--cultivars", cultivars, "--size", 32]
    crop += ["--source", source, "--out", out]
    cost_of(crop)
    recipe = terraprep.season_recipe(4, cultivars=cultivars, size=32)
    works = [
        crop,
        lambda: terraprep.crop_frames(recipe, source, out),
        [sys.executable, "-c", LIST, source],
    ]
    command, api, listing = median_costs(_writing_nothing(source, works), rounds)
    print_row(
        "The same command again",
        *(f"{cost.seconds:.1f} s" for cost in (command, api)),
        f"{command.megabytes:.0f} MB",
        f"{command.seconds / listing.seconds:.2f}x listing with `os.walk` and `os.stat`",
    )


def start(scratch: Path) -> None:
    works = [[*TERRAPREP, "--help"], [sys.executable, "-c", "import click"]]
    ours, click = median_costs(_writing_nothing(scratch, works), 21)
    ratio = f"{ours.seconds / click.seconds:.2f}x importing Click"
    print_row("`--help`", f"{ours.seconds:.3f} s", "", "", ratio)


def _writing_nothing(scratch: Path, works: list) -> dict:
    return {scratch / f"unwritten-{number}": work for number, work in enumerate(works)}


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--captures", type=int, default=172_333)
    options = parser.parse_args()
    print_header("Work", "Command", "Python API", "Memory", "Beside")
    with tempfile.TemporaryDirectory() as scratch:
        raw, geotiff = Path(scratch, "a"), Path(scratch, "b")
        write_raw_month(raw, options.captures, options.seed)
        write_geotiff_month(geotiff, options.captures, options.seed)
        plan("Planning from raw JSON", raw)
        plan("Planning from GeoTIFF headers", geotiff)
        again(raw, options.rounds)
        start(Path(scratch))


if __name__ == "__main__":
    main()
