"""This machine's threads or processes as the workers of a run."""

import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing import resource_tracker

import loky

from terraprep.errors import TerraprepError
from terraprep.execution.work import Workers


@contextmanager
def thread_workers(workers: int) -> Iterator[Workers]:
    pool = ThreadPoolExecutor(workers)
    try:
        yield Workers(pool, lambda: workers)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def process_workers(workers: int) -> Iterator[Workers]:
    # Unlike multiprocessing, loky starts fresh processes without importing the caller's script.
    pool = loky.ProcessPoolExecutor(
        workers,
        initializer=_follow_coordinator,
        initargs=(os.getpid(),),
        env={"OPENBLAS_NUM_THREADS": "1"},
    )
    try:
        resource_tracker.ensure_running()  # Starting it later would clear the signal mask.
        yield Workers(pool, lambda: workers)
    except BrokenExecutor:
        raise TerraprepError(
            "A worker process was killed, most likely for want of memory. Run the same command "
            "again to go on, with fewer --workers."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _follow_coordinator(coordinator: int) -> None:
    """Makes a worker exit when the coordinator is gone."""

    def watch() -> None:
        while os.getppid() == coordinator:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
