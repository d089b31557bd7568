"""Times one scan through each kind of source and on Dask, and the pictures made from it."""

import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from distributed import LocalCluster
from options import option_parser
from textured_archive import write_archive
from timing import TERRAPREP, median_costs, print_header, print_row

import terraprep

RECIPE = terraprep.season_recipe(4, cultivars="all")
FIELD = ["--season", 4, "--cultivars", "all"]
SERVER = """
import socket, sys
from aiohttp import web
application = web.Application()
application.router.add_static("/", sys.argv[1], show_index=True)
web.run_app(application, sock=socket.socket(fileno=int(sys.argv[2])), print=None)
"""


@contextmanager
def served(folder: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-c", SERVER, folder, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as server:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
            finally:
                server.kill()


def compare(captures: int, options, scratch: Path) -> None:
    scan, a, b = scratch / "scan", scratch / "a", scratch / "b"
    write_archive(scan, "raw", captures, options.photos, options.seed)
    pack = ["tar", "--hard-dereference", "--sort=name", "-C", scan, ".", "-cf"]
    subprocess.run([*pack, scratch / "scan.tar"], check=True)
    subprocess.run([*pack, scratch / "scan.tar.gz", "-I", "gzip -1"], check=True)

    def show(name: str, words: list, call) -> None:
        costs = median_costs({a: [*TERRAPREP, *words], b: call}, options.rounds)
        times = (f"{cost.seconds:.1f} s" for cost in costs)
        print_row(name, *times, f"{costs[0].megabytes:.0f} MB")

    def crop(name: str, source: Path | str, scheduler: str | None = None) -> None:
        words = ["crop", *FIELD, "--source", source, "--out", a]
        words += ["--scheduler", scheduler] if scheduler else []
        show(name, words, partial(terraprep.crop_frames, RECIPE, source, b, scheduler=scheduler))

    crop("`crop`, a folder", scan)
    crop("`crop`, `.tar`", scratch / "scan.tar")
    crop("`crop`, `.tar.gz`", scratch / "scan.tar.gz")
    with served(scan) as url:
        crop("`crop`, HTTP", url)
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        crop("`crop`, Dask", scan, cluster.scheduler_address)
    frames = scratch / "frames"
    write_archive(frames, "geotiff", captures // 2, options.photos, options.seed)
    crop("`crop`, GeoTIFFs in a folder", frames)
    with served(frames) as url:
        crop("`crop`, GeoTIFFs over HTTP", url)
    frame = min(scan.rglob("*.bin"))
    overlay = partial(terraprep.draw_overlay, RECIPE, frame, b / "b.png")
    show("`overlay`", ["overlay", frame, *FIELD, "--out", a / "a.png"], overlay)
    align = partial(terraprep.align_map, RECIPE, scan, b / "b.png")
    show("`align`", ["align", *FIELD, "--source", scan, "--out", a / "a.png"], align)


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--captures", type=int, default=200)
    options = parser.parse_args()
    print_header("Work", "Command", "Python API", "Memory")
    with tempfile.TemporaryDirectory() as scratch:
        compare(options.captures, options, Path(scratch))


if __name__ == "__main__":
    main()
