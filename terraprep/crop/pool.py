"""Running tasks: here, on this machine's cores, or on a cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from multiprocessing import resource_tracker
from pathlib import Path
from typing import NamedTuple

import cv2
import loky

from terraprep.crop.mailbox import Mailbox, Task, run_task
from terraprep.crop.result import Batch
from terraprep.errors import TerraprepError

# An executor, and how many tasks it can run at this moment.
Workers = tuple[Executor, Callable[[], int]]

_TASKS_A_WORKER = 3  # Enough to keep workers busy while the coordinator writes the tables.
_LOOK_EVERY_S = 1.0


class Work(NamedTuple):
    tasks: Iterator[Task]
    most_tasks: int
    images: int  # 0 if it cannot be known before archives are read.
    workers: int
    on_threads: bool  # GDAL and the codecs release the GIL, and threads start at once.


@contextmanager
def execute(work: Work, scheduler: str | None, staging: Path | None) -> Iterator[Iterator[Batch]]:
    """Starts the workers, and gives each batch of results as it comes."""
    workers, threads = min(work.workers, work.most_tasks), cv2.getNumThreads()
    cv2.setNumThreads(1)  # The other cores are other workers', or not this job's.
    try:
        if workers <= 1 and not (scheduler and work.most_tasks):
            yield (batch for task in work.tasks for batch in task())
            return
        with _start(workers, scheduler, work.on_threads) as (executor, capacity):
            mailbox = Mailbox(staging) if staging else None
            submissions = (executor.submit(run_task, task, mailbox) for task in work.tasks)
            # Processes start at the first submission and inherit the mask: Ctrl-C reaches only us.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                running = set(islice(submissions, 1))
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            yield _batches(running, submissions, capacity, mailbox)
    finally:
        cv2.setNumThreads(threads)


def _batches(
    running: set[Future[list[Batch]]],
    submissions: Iterator[Future[list[Batch]]],
    capacity: Callable[[], int],
    mailbox: Mailbox | None,
) -> Iterator[Batch]:
    given_early: set[str] = set()
    next_look = time.monotonic() + _LOOK_EVERY_S
    running.update(islice(submissions, capacity() * _TASKS_A_WORKER - 1))
    while running:
        done, running = wait(running, _LOOK_EVERY_S, FIRST_COMPLETED)
        running.update(islice(submissions, max(0, capacity() * _TASKS_A_WORKER - len(running))))
        batches = []
        if mailbox and (time.monotonic() > next_look or not running):
            batches, next_look = mailbox.collect(), time.monotonic() + _LOOK_EVERY_S
        failed = [future for future in done if future.cancelled() or future.exception()]
        batches += (batch for future in done.difference(failed) for batch in future.result())
        for batch in batches:
            if batch.id not in given_early:
                given_early.update([batch.id] if batch.archive else [])
                yield batch
        for future in failed:
            future.result()


def _start(
    workers: int, scheduler: str | None, on_threads: bool
) -> AbstractContextManager[Workers]:
    if scheduler:
        from terraprep.crop.cluster import cluster_workers

        return cluster_workers(scheduler)
    return _threads(workers) if on_threads else _processes(workers)


@contextmanager
def _threads(workers: int) -> Iterator[Workers]:
    pool = ThreadPoolExecutor(workers)
    try:
        yield pool, lambda: workers
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _processes(workers: int) -> Iterator[Workers]:
    # Unlike multiprocessing, loky starts fresh processes without importing the caller's script.
    pool = loky.ProcessPoolExecutor(
        workers,
        initializer=_follow_coordinator,
        initargs=(os.getpid(),),
        env={"OPENBLAS_NUM_THREADS": "1"},
    )
    try:
        resource_tracker.ensure_running()  # Starting it later would clear the signal mask.
        yield pool, lambda: workers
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
