"""What workers tell the coordinator."""

import uuid
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Any, NamedTuple

from terraprep.dataset.skipped import Skip


class Fate(StrEnum):
    CROPPED = "cropped"
    NOT_SELECTED = "over a plot that is not selected"
    OFF_MAP = "off the map"
    SHARED_GROUND = "over ground that two plots share"
    OUT_OF_VIEW = "with too little of the plot in view"
    NOT_A_FRAME = "of another product"
    DAMAGED = "damaged or missing"

    @property
    def is_sound(self) -> bool:
        """An input that cannot be read says nothing against a crop that it once gave."""
        return self not in (Fate.DAMAGED, Fate.NOT_A_FRAME)


class Outcome(NamedTuple):
    fate: Fate
    plot: int | None = None


@dataclass(slots=True)
class Crop:
    plot: int
    taken: date | None  # With the time, if that is known.
    flags: list[str]
    columns: dict[str, Any]  # All that the imagery decides.
    staged: str = ""


@dataclass(slots=True)
class Result:
    """Of one lens's frame, or of one plot in a mosaic."""

    image_id: str
    signature: int | None  # None after damage, which can be mended without changing it.
    outcome: Outcome
    source: str = ""
    crop: Crop | None = None
    skips: list[Skip] = field(default_factory=list)


@dataclass(slots=True)
class ArchiveEnd:
    path: str
    other_days: Counter[str]
    unusable: list[Skip]
    fault: str | None
    is_corrupt: bool  # So that what was cut from it may be wrong.


@dataclass(slots=True)
class Batch:
    results: list[Result]
    archive: str | None = None  # The key of the archive that they are from.
    end: ArchiveEnd | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


def preference(source: str) -> tuple[bool, str]:
    """Of several copies of a frame, the least is used: raw before GeoTIFF, then by path."""
    return not source.lower().endswith(".bin"), source


def origin(image_id: str) -> str:
    """The day of a frame, or the name of a mosaic."""
    return image_id.partition("_")[0]


def capture_name(image_id: str) -> str:
    """Returns the capture that a frame is from: its id, less the lens."""
    return image_id.rpartition("_")[0]
