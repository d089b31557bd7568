"""Getting a long task's results to the coordinator before the task ends.

They pass through a folder of the run's own, which the workers share with the coordinator anyway.
"""

import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2

from terraprep.dataset.atomic import write_bytes
from terraprep.execution.work import Reported


def run_task(task: Callable[[], Iterator[Reported]], folder: Path | None) -> list[Reported]:
    """Runs a task on a worker, and writes each partial report to `folder`.

    It returns those too, since a network file system may be slow to show new files.
    """
    cv2.setNumThreads(1)
    reports = []
    for report in task():
        reports.append(report)
        if folder and report.is_partial:
            write_bytes(folder / f"{report.id}.report", pickle.dumps(report))
    return reports


def collect(folder: Path) -> list[Any]:
    """Takes the partial reports that have arrived."""
    reports = []
    for path in folder.glob("[!.]*.report"):
        reports.append(pickle.loads(path.read_bytes()))
        path.unlink()
    return reports
