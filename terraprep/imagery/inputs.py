"""What a listing finds: inputs, each of which gives one scene or many."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, ClassVar, NamedTuple

from terraprep.dataset.flights import Flight
from terraprep.dataset.skipped import Skip
from terraprep.imagery.scene import Scene


@dataclass(slots=True)
class Ending:
    """What is known of an input that is read as a stream, once it has been read."""

    path: str
    other_days: Counter[str]  # Its captures outside the recipe's dates.
    unusable: list[Skip]
    fault: str  # Why it could not be read to its end, if it could not.
    is_corrupt: bool  # So that what was cut from it may be wrong.


class StoredScene(NamedTuple):
    """What a dataset's rows say about one scene."""

    sensor: str
    path: str
    day: str | None
    plots: frozenset[str]


class Earlier(NamedTuple):
    """What the earlier runs into a dataset have recorded about their inputs."""

    folder: str = ""
    dates: Mapping[str, date] = {}  # Those that the user gave, by the scene's name.
    facts: Mapping[str, Sequence[Any]] = {}  # Each input's, by its key.
    flights: Sequence[Flight] = ()
    scenes: Callable[[], Mapping[str, StoredScene]] = dict  # By name. A season has very many.


class Input(ABC):
    """A capture's files, a mosaic or an archive. It is pickled, to be sent to a worker."""

    __slots__ = ()
    is_small: ClassVar[bool] = False  # So that several make up one task.
    is_stream: ClassVar[bool] = False  # It must be read, from start to end, to know what it holds.
    is_checked_first: ClassVar[bool] = False  # Its crops wait for the check on the labels.
    signature: int | None = None  # Changes when its files do. With None, what is done stays done.
    has_pixels: bool = True  # False when only its metadata is there.
    keeps_crops: bool = False  # So that a new signature reopens only the images that have none.
    key: str = ""  # The name of its own record in the resume index, if it needs one.
    facts: Sequence[Any] = ()  # What that record keeps for later runs, as plain JSON.

    @property
    @abstractmethod
    def name(self) -> str:
        """Returns the day or the file by which a user would know it."""

    @property
    @abstractmethod
    def images(self) -> Sequence[str]:
        """Returns the ids of its images. A stream knows none of them in advance."""

    @abstractmethod
    def remainder(self, done: frozenset[str], worst_rank: int) -> "Input | None":
        """Returns the part that is not `done`, less any copy that ranks below `worst_rank`."""

    def parts(self, workers: int) -> Iterator["Input"]:
        """Divides the input, if several workers can share it."""
        yield self

    @abstractmethod
    def scenes(self, with_pixels: bool) -> Iterator[Scene | Ending]:
        """Yields its scenes on a worker. A stream then yields its ending."""
