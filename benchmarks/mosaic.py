"""Times cropping an orthomosaic beside `rasterio.mask`, in one process and in one a core."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from options import option_parser
from textured_mosaic import write_trial
from timing import HERE, TERRAPREP, median_costs, print_header, print_row

import terraprep


def compare(plots: int, options: argparse.Namespace, scratch: Path) -> None:
    pixels = write_trial(scratch, plots, options.pixel_m, options.photos, options.seed)
    ours, loop, pool, called = (scratch / name for name in "abcd")
    outlines, mosaic = scratch / "plots.gpkg", scratch / "flight/june.tif"
    script = [sys.executable, HERE / "plain_mosaic.py", outlines, mosaic]
    crop = [*TERRAPREP, "crop", "--plots", outlines, "--label", "entry", "--source", mosaic]
    works = {
        loop: [*script, loop, 1],
        pool: [*script, pool, len(os.sched_getaffinity(0))],
        ours: [*crop, "--out", ours],
        called: lambda: terraprep.crop_frames(
            terraprep.plots_recipe(outlines, "entry"), mosaic, called
        ),
    }
    costs = median_costs(works, options.rounds)
    if {len(list(out.rglob("*.jpg"))) for out in works} != {plots}:
        sys.exit("Not all made a crop of every plot")
    print_row(
        f"{plots:,} in {pixels / 1e6:,.0f} megapixels",
        *(f"{cost.seconds:.1f} s" for cost in costs),
        " and ".join(f"{cost.seconds / costs[2].seconds:.2f}x" for cost in costs[:2]),
        f"{costs[2].megabytes:,.0f} MB; the loop {costs[0].megabytes:,.0f}",
    )


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--plots", type=int, nargs="+", default=[100, 1200])
    parser.add_argument("--pixel-m", type=float, default=0.004)
    options = parser.parse_args()
    print_header("Plots", "Loop", "Pool", "Command", "Python API", "Ratios", "Memory")
    for plots in options.plots:
        with tempfile.TemporaryDirectory() as scratch:
            compare(plots, options, Path(scratch))


if __name__ == "__main__":
    main()
