"""How a long task's results reach the coordinator before the task ends."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from terraprep.crop.result import Batch

Task = Callable[[], Iterator[Batch]]


@dataclass(frozen=True, slots=True)
class Mailbox:
    """In the run's own staging folder, which workers share with the coordinator anyway."""

    folder: Path

    def post(self, batch: Batch) -> None:
        partial = self.folder / batch.id
        partial.write_bytes(pickle.dumps(batch))
        partial.replace(partial.with_suffix(".batch"))

    def collect(self) -> list[Batch]:
        batches = []
        for path in self.folder.glob("*.batch"):
            batches.append(pickle.loads(path.read_bytes()))
            path.unlink()
        return batches


def run_task(task: Task, mailbox: Mailbox | None) -> list[Batch]:
    """Returns even what it posted, since a network file system may be slow to show new files."""
    cv2.setNumThreads(1)
    batches = []
    for batch in task():
        batches.append(batch)
        if mailbox and batch.archive and not batch.end:
            mailbox.post(batch)
    return batches
