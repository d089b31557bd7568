"""The interface that every kind of imagery offers to the worker loop."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from terraprep.dataset.skipped import Skip
from terraprep.geometry.camera import PixelWindow

Pixels = NDArray[np.uint8]  # Rows, columns, and red, green and blue.
Values = NDArray[Any]  # Rows, columns and bands, in the source's own type.
Mask = NDArray[np.bool_]


class Damaged(Exception):
    """An input that should give pixels cannot be used. `path` is the file at fault."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason


class Fate(StrEnum):
    """What became of an image, in the summary's words."""

    CROPPED = "cropped"
    NOT_SELECTED = "over a plot that is not selected"
    OFF_MAP = "off the map"
    SHARED_GROUND = "over ground that two plots share"
    OUT_OF_VIEW = "with too little of the plot in view"
    NOT_A_FRAME = "of another product"
    DAMAGED = "damaged or missing"
    ONLY_MEASURED = "measured only to check the labels"

    @property
    def is_sound(self) -> bool:
        """Returns whether the input could be read. If not, it says nothing against an old crop."""
        return self not in (Fate.DAMAGED, Fate.NOT_A_FRAME)


class Outcome(NamedTuple):
    """An image's fate, and its plot if it has one."""

    fate: Fate
    plot: int | None = None


class SceneId(NamedTuple):
    """What took a scene, on which day, and its name. Both lenses of a capture share one."""

    sensor: str
    day: str | None  # Year first.
    name: str


@dataclass(slots=True)
class View:
    """One plot in one scene, which will become one image of the dataset."""

    image_id: str
    plot: int
    window: PixelWindow  # Its first pixel in the scene, and its size.
    rotation: float
    ground_m_per_px: float
    taken: date | None  # With the time, if that is known.
    flags: list[str] = field(default_factory=list)
    columns: dict[str, Any] = field(default_factory=dict)  # Any more that the sensor gives.
    is_kept: bool = True  # If not, it is read only for its figures.


class Rejected(NamedTuple):
    """An image that gives no crop, with its line for `skipped.csv` if that is worth one."""

    image_id: str
    outcome: Outcome
    skip: Skip | None = None


@dataclass
class Raster:
    """The pixels of a view."""

    values: Values
    missing: Mask | None = None  # Where there is no data. None if there is data everywhere.
    white: float = 255  # The value that becomes 255 in an 8-bit picture.
    figures: list[float] | None = None  # For the check on the labels, if the scene measures them.

    @cached_property
    def rgb(self) -> Pixels:
        """Returns the values from 0 to `white` as bytes, in which what is missing is black."""
        values = self.values
        if self.missing is not None:
            values[self.missing] = 0
        if values.dtype == np.uint8 and self.white == 255:
            return values
        if values.dtype.kind != "u":
            values = values.clip(0, self.white if values.dtype.kind == "f" else None)
        return cast(Pixels, cv2.convertScaleAbs(values, alpha=255 / self.white))

    @cached_property
    def blank(self) -> Mask:
        """Returns where the picture is pure black or white, as missing pixels and fill are."""
        sums = self.rgb.sum(axis=2, dtype=np.uint16)
        return cast(Mask, (sums == 0) | (sums == 3 * 255))

    def filled_from(self, other: "Raster") -> "Raster":
        """Returns the picture, with what it lacks taken from another of the same ground."""
        missing, taken = self.missing, self.blank & ~other.blank
        if missing is not None:
            taken |= missing if other.missing is None else missing & ~other.missing
            missing = missing & ~taken if (missing & ~taken).any() else None
        return Raster(np.where(taken[..., None], other.rgb, self.rgb), missing)


class Scene(ABC):
    """A gantry capture or a flight's mosaic, with the plots that it is to be cut into."""

    __slots__ = ()
    id: SceneId

    @property
    @abstractmethod
    def path(self) -> str:
        """Returns the file that holds the pixels, relative to its source."""

    @abstractmethod
    def plan(self) -> Sequence[View | Rejected]:
        """Returns the plots that this scene shows, from metadata alone."""

    @abstractmethod
    def read(self, views: Sequence[View]) -> Iterator[Raster | Rejected]:
        """Decodes the pixels of each view."""

    def next_copy(self) -> "Scene | None":
        """Returns another copy of the scene, to try if this one cannot be read."""
        return None
