"""Dividing a run's inputs into tasks."""

from collections.abc import Iterator, Sequence
from itertools import chain

from terraprep.crop.result import Batch
from terraprep.crop.staging import Stager
from terraprep.crop.task import Task
from terraprep.execution.work import Work
from terraprep.imagery.inputs import Input

# Small inputs times cores. Up to here, starting processes costs more than threads lose to the GIL.
_SHORT_RUN = 2000
_MOST_CUT_A_TASK, _MOST_PLANNED_A_TASK = 16, 256


def divide(inputs: Sequence[Input], stager: Stager, workers: int, was_asked: bool) -> Work[Batch]:
    """Returns the tasks, the longest first. `was_asked` is whether the user chose `workers`."""
    small = [each for each in inputs if each.is_small]
    large = [part for each in inputs if not each.is_small for part in each.parts(workers)]
    streams = sum(each.is_stream for each in large)
    threads = max(1, workers // max(1, streams))
    most = _MOST_CUT_A_TASK if stager.folder else _MOST_PLANNED_A_TASK
    tasks = chain(
        (Task([each], stager, threads if each.is_stream else 0) for each in large),
        (Task(some, stager) for some in _batches(small, workers, most)),
    )
    is_short = not small or (not was_asked and len(small) * workers <= _SHORT_RUN)
    return Work(tasks, len(large) + len(small), workers, on_threads=is_short and not streams)


def _batches(inputs: Sequence[Input], workers: int, most: int) -> Iterator[Sequence[Input]]:
    """Yields batches that get smaller towards the end, so that all workers finish together."""
    start = 0
    while start < len(inputs):
        size = max(1, min(most, (len(inputs) - start) // (workers * 6)))
        yield inputs[start : start + size]
        start += size
