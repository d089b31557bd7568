"""Times `terraprep crop` beside a plain script, beside its codecs, and beside one worker."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from codec_time import codec_seconds
from options import option_parser
from PIL import Image
from textured_archive import write_archive
from timing import HERE, TERRAPREP, median_costs, print_header, print_row

import terraprep

CASES = {"raw-jpeg": (250, 1500), "raw-png": (30, 200), "geotiff-jpeg": (20, 200, 500)}


def compare(case: str, captures: int, options: argparse.Namespace, scratch: Path) -> None:
    kind, format = case.split("-")
    source, ours, plain, alone, called = (scratch / name for name in ["source", "a", "b", "c", "d"])
    write_archive(source, kind, captures, options.photos, options.seed)
    crop = [*TERRAPREP, "crop", "--season", 4, "--cultivars", "all", "--format", format]
    crop += ["--source", source, "--out"]
    recipe = terraprep.season_recipe(4, cultivars="all", format=format)
    works = {
        ours: [*crop, ours],
        plain: [sys.executable, HERE / "plain_crop.py", kind, format, source, plain],
        alone: [*crop, alone, "--workers", 1],
        called: lambda: terraprep.crop_frames(recipe, source, called),
    }
    command, script, one_worker, api = median_costs(works, options.rounds)
    require_equal_crops(ours, plain)
    print_row(
        f"{case}, {captures:,}",
        *(f"{cost.seconds:.1f} s" for cost in (script, command, api)),
        f"{script.seconds / command.seconds:.2f}x",
        f"{command.seconds / codec_seconds(source, ours, format):.2f}x",
        f"{one_worker.seconds / command.seconds:.2f}x",
        f"{command.megabytes:.0f} MB",
    )


def require_equal_crops(ours: Path, plain: Path) -> None:
    """A ratio means nothing unless both did the same work."""
    names, others = ({p.relative_to(out) for p in out.glob("t*/*/*")} for out in (ours, plain))
    if names != others or not names:
        sys.exit(f"The two made different crops: {sorted(names ^ others)[:3]}")
    for name in sorted(names)[:: max(1, len(names) // 20)]:
        if not np.array_equal(Image.open(ours / name), Image.open(plain / name)):
            sys.exit(f"The two gave different pixels for {name}")


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--captures", type=int, nargs="+")
    options = parser.parse_args()
    times = ("Plain script", "Command", "Python API")
    print_header("Captures", *times, "Ratio", "Of codec time", "Against 1 worker", "Memory")
    for case in options.cases:
        for captures in options.captures or CASES[case]:
            with tempfile.TemporaryDirectory() as scratch:
                compare(case, captures, options, Path(scratch))


if __name__ == "__main__":
    main()
