"""Running tasks, a few at a time for each worker, and taking their reports as they come."""

import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import cv2

from terraprep.execution.cluster import cluster_workers
from terraprep.execution.local import process_workers, thread_workers
from terraprep.execution.partial_results import collect, run_task
from terraprep.execution.work import Reported, Work

_TASKS_A_WORKER = 3  # Enough to keep workers busy while the coordinator writes the tables.
_LOOK_EVERY_S = 1.0


@contextmanager
def execute(
    work: Work[Reported], scheduler: str | None, shared: Path | None
) -> Iterator[Iterator[Reported]]:
    """Starts the workers, and gives their reports. Partial ones pass through `shared`."""
    count, threads = min(work.workers, work.most_tasks), cv2.getNumThreads()
    cv2.setNumThreads(1)  # The other cores are other workers', or not this job's.
    try:
        if count <= 1 and not (scheduler and work.most_tasks):
            yield (report for task in work.tasks for report in task())
            return
        local_workers = thread_workers if work.on_threads else process_workers
        with cluster_workers(scheduler) if scheduler else local_workers(count) as workers:
            submissions = (workers.executor.submit(run_task, task, shared) for task in work.tasks)
            # Processes start at the first submission and inherit the mask: Ctrl-C reaches only us.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                running = set(islice(submissions, 1))
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            yield _reports(running, submissions, workers.capacity, shared)
    finally:
        cv2.setNumThreads(threads)


def _reports(
    running: set[Future[list[Reported]]],
    submissions: Iterator[Future[list[Reported]]],
    capacity: Callable[[], int],
    shared: Path | None,
) -> Iterator[Reported]:
    given_early: set[str] = set()
    next_look = time.monotonic() + _LOOK_EVERY_S
    running.update(islice(submissions, capacity() * _TASKS_A_WORKER - 1))
    while running:
        done, running = wait(running, _LOOK_EVERY_S, FIRST_COMPLETED)
        running.update(islice(submissions, max(0, capacity() * _TASKS_A_WORKER - len(running))))
        reports: list[Reported] = []
        if shared and (time.monotonic() > next_look or not running):
            reports, next_look = collect(shared), time.monotonic() + _LOOK_EVERY_S
        failed = [future for future in done if future.cancelled() or future.exception()]
        reports += (report for future in done.difference(failed) for report in future.result())
        for report in reports:
            if report.id not in given_early:
                if report.is_partial:
                    given_early.add(report.id)
                yield report
        for future in failed:
            future.result()
