"""What earlier runs have examined, so that the next need not. It is disposable."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from terraprep.dataset.files import SCRATCH, replace_file
from terraprep.imagery.scene import Fate, Outcome, SceneId
from terraprep.imagery.sensors import scene_of_unrecorded

INDEX = f"{SCRATCH}/examined.json"


class Examined(NamedTuple):
    """What came of an image when its input had this signature."""

    signature: int | None
    outcome: Outcome
    scene: SceneId
    figures: list[float] | None = None

    @classmethod
    def parse(cls, image_id: str, saved: Sequence[Any]) -> "Examined":
        if len(saved) == 2:  # Version 0.1.0 recorded no more.
            return cls(saved[0], _outcome(*saved[1]), scene_of_unrecorded(image_id))
        return cls(saved[0], _outcome(*saved[1]), SceneId(*saved[2]), saved[3])


@cache
def _outcome(fate: str, plot: int | None) -> Outcome:
    return Outcome(Fate(fate), plot)


@dataclass(slots=True)
class InputRecord:
    """What is known of an input that has a key."""

    images: set[str] = field(default_factory=set)  # Those that a stream has given so far.
    other_days: Counter[str] | None = None  # Known once a stream has been read to its end.
    facts: Sequence[Any] = ()

    @classmethod
    def parse(
        cls, images: Sequence[str] = (), other_days: Any = None, facts: Sequence[Any] = ()
    ) -> "InputRecord":
        return cls(set(images), None if other_days is None else Counter(other_days), facts)


@dataclass(slots=True)
class ResumeIndex:
    images: dict[str, Examined] = field(default_factory=dict)
    inputs: dict[str, InputRecord] = field(default_factory=dict)
    unfinished: set[str] = field(default_factory=set)  # The inputs that a run stopped in, by name.

    @classmethod
    def read(cls, folder: Path) -> "ResumeIndex":
        """Reads a dataset's index. One that is missing or damaged is empty."""
        try:
            saved = orjson.loads((folder / INDEX).read_bytes())
            if "inputs" not in saved:  # Version 0.1.0 had a record for each kind.
                mosaics = {key: {"facts": facts} for key, facts in saved["mosaics"].items()}
                saved["inputs"] = saved["archives"] | mosaics
            return cls(
                {image: Examined.parse(image, seen) for image, seen in saved["images"].items()},
                {key: InputRecord.parse(**record) for key, record in saved["inputs"].items()},
                set(saved["unfinished"]),
            )
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return cls()

    def write(self, folder: Path) -> None:
        replace_file(folder, INDEX, orjson.dumps(self, default=list))

    def record_of(self, key: str) -> InputRecord:
        return self.inputs.setdefault(key, InputRecord())
