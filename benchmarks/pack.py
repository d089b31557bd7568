"""Times `terraprep publish --hf --to`, with its checks, beside `Dataset.to_parquet`."""

import argparse
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
from options import option_parser
from textured_archive import write_archive
from timing import HERE, TERRAPREP, median_costs, print_header, print_row

import terraprep


def compare(captures: int, options: argparse.Namespace, scratch: Path) -> None:
    source, data, ours, plain = (scratch / name for name in ("source", "data", "ours", "plain"))
    write_archive(source, "raw", captures, options.photos, options.seed)
    made = terraprep.crop_frames(terraprep.season_recipe(4, cultivars="all"), source, data)
    publish = [*TERRAPREP, "publish", data, "--hf", "--to", ours, "--allow-empty-classes"]
    script = [sys.executable, HERE / "plain_pack.py", data, plain]
    command, theirs = median_costs({ours: publish, plain: script}, options.rounds)
    for out in (ours, plain):
        shards = list(out.glob("data/*.parquet"))
        rows = sum(pq.read_metadata(shard).num_rows for shard in shards)
        if rows != made.new_crops or sum(s.stat().st_size for s in shards) < made.new_bytes:
            sys.exit(f"The {out.name} shards do not hold every image")
    print_row(
        f"{made.new_crops:,}, {made.new_bytes / 1e9:.1f} GB",
        *(f"{cost.seconds:.1f} s" for cost in (theirs, command)),
        f"{theirs.seconds / command.seconds:.2f}x",
        f"{command.megabytes:.0f} MB",
    )


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--captures", type=int, nargs="*", default=[250, 2500])
    options = parser.parse_args()
    print_header("Images", "`datasets`", "terraprep", "Ratio", "Memory")
    for captures in options.captures:
        with tempfile.TemporaryDirectory() as scratch:
            compare(captures, options, Path(scratch))


if __name__ == "__main__":
    main()
