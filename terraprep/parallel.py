"""Choosing the number of workers, and running work on threads with progress reports."""

import os
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from typing import TypeVar

from terraprep.errors import TerraprepError

Item = TypeVar("Item")
Done = TypeVar("Done")
# Takes the items done and their total (0 if unknown). While listing: the items found, and None.
OnProgress = Callable[[int, int | None], None]


def ignore_progress(done: int, total: int | None) -> None:
    pass


def worker_count(asked: int | None) -> int:
    """Returns `asked` or, by default, the cores that affinity, cgroup and SLURM all allow."""
    if asked is None:
        import loky  # Hosts that only read datasets may lack it.

        cores: int = loky.cpu_count()
        slurm = os.environ.get("SLURM_CPUS_PER_TASK", "")
        return min(cores, int(slurm) or 1) if slurm.isdecimal() else cores
    if asked < 1:
        raise TerraprepError(f"--workers is {asked}. Give 1 or more.")
    return asked


def map_ahead(
    work: Callable[[Item], Done], items: Iterable[Item], threads: int, ahead: int
) -> Generator[Done, None, None]:
    """Yields `work(item)` in order, with at most `ahead` items begun beyond the last yielded."""
    pool = ThreadPoolExecutor(threads)
    try:
        submissions = (pool.submit(work, item) for item in items)
        running = deque(islice(submissions, ahead))
        while running:
            done = running.popleft().result()
            running.extend(islice(submissions, 1))
            yield done
    finally:
        pool.shutdown(cancel_futures=True)


def map_with_progress(
    work: Callable[[Item], Done],
    items: Collection[Item],
    threads: int,
    ahead: int,
    on_progress: OnProgress,
) -> Generator[Done, None, None]:
    """Works as `map_ahead` does, and reports progress once the caller has used each result."""
    on_progress(0, len(items))
    with closing(map_ahead(work, items, threads, ahead)) as results:
        for done, result in enumerate(results, 1):
            yield result
            on_progress(done, len(items))
