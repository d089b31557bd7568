"""Timing whole commands side by side."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

TERRAPREP = [sys.executable, "-m", "terraprep"]
HERE = Path(__file__).parent


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # Peak resident memory of the command and its children together.


def cost_of(work: list | Callable[[], object]) -> Cost:
    """Of a command or, with no memory figure, of a call in this process."""
    start, peak, ended = time.perf_counter(), 0, threading.Event()
    if callable(work):
        work()
        return Cost(time.perf_counter() - start, 0)

    def watch() -> None:
        nonlocal peak
        while not ended.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))

    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(list(map(str, work)), stdout=subprocess.DEVNULL, stderr=errors)
        process = psutil.Process(child.pid)
        threading.Thread(target=watch, daemon=True).start()
        child.wait()
        ended.set()
        if child.returncode not in (0, 3):  # `align` may find no rows in a texture.
            errors.seek(0)
            sys.exit(errors.read().decode())
    return Cost(time.perf_counter() - start, peak / 1e6)


def median_costs(works: dict[Path, list | Callable[[], object]], rounds: int) -> list[Cost]:
    """Runs them in turn, so that a change in the machine's load touches all alike.

    Each key is the folder that its work writes; the last round's is left there.
    """
    costs: dict[Path, list[Cost]] = {out: [] for out in works}
    for _ in range(rounds):
        for out, work in works.items():
            shutil.rmtree(out, ignore_errors=True)
            costs[out].append(cost_of(work))
    return [Cost(*map(statistics.median, zip(*each, strict=True))) for each in costs.values()]


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print(f"|---|{'--:|' * (len(names) - 1)}")


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
