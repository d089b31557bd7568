"""What is given to the workers, and what they are."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar


class Report(Protocol):
    """Some of a task's results."""

    id: str
    is_partial: bool  # It should reach the coordinator before its task ends.


Reported = TypeVar("Reported", bound=Report)


@dataclass(frozen=True)
class Work(Generic[Reported]):
    """A run's tasks, which are made only as workers come free, and how to run them."""

    tasks: Iterator[Callable[[], Iterator[Reported]]]
    most_tasks: int
    workers: int
    on_threads: bool  # GDAL and the codecs release the GIL, and threads start at once.


class Workers(NamedTuple):
    executor: Executor
    capacity: Callable[[], int]  # How many tasks it can run at this moment.
