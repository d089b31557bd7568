"""What workers tell the coordinator."""

import uuid
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from terraprep.dataset.skipped import Skip
from terraprep.imagery.inputs import Ending
from terraprep.imagery.scene import Outcome, SceneId


@dataclass(slots=True)
class Crop:
    """An image that a worker has made or, in a dry run, would make."""

    plot: int
    taken: date | None  # With the time, if that is known.
    flags: list[str]
    columns: dict[str, Any]  # All that the imagery decides.
    staged: str = ""  # The name of its file in the staging folder.


@dataclass(slots=True)
class Result:
    """What came of one image."""

    image_id: str
    scene: SceneId
    source: str
    outcome: Outcome
    crop: Crop | None = None
    skips: list[Skip] = field(default_factory=list)
    was_damaged: bool = False  # In any of its copies, even if another gave a crop.
    signature: int | None = None  # Its input's.
    figures: list[float] | None = None  # For the check on the labels.


@dataclass(slots=True)
class Batch:
    """Some of a task's results. A stream's come in several batches, and the last has its ending."""

    results: list[Result]
    stream: str | None = None  # The key of the stream that they are from.
    ending: Ending | None = None
    is_partial: bool = False
    is_checked_first: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
