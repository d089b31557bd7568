"""How many cores to use, and work on threads that says how far it is."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from terraprep.errors import TerraprepError

Item = TypeVar("Item")
Done = TypeVar("Done")
# Items done and items to do. While listing: items found and None. A total of 0 is unknown.
OnProgress = Callable[[int, int | None], None]


def ignore_progress(done: int, total: int | None) -> None:
    pass


def worker_count(asked: int | None) -> int:
    """By default, the cores that affinity, the cgroup and SLURM all allow."""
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
    """Results in order. At most `ahead` items are begun beyond the one that the caller holds."""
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
