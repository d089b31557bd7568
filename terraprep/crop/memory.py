"""What earlier runs have examined, so that the next need not. It is disposable."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from terraprep.crop.result import Fate, Outcome
from terraprep.dataset.files import SCRATCH, replace_file

MEMORY = f"{SCRATCH}/examined.json"


class Seen(NamedTuple):
    """What came of an image when its files had this signature."""

    signature: int | None
    outcome: Outcome

    @classmethod
    def parse(cls, signature: int | None, outcome: list[Any]) -> "Seen":
        return cls(signature, _outcome(*outcome))


@cache
def _outcome(fate: str, plot: int | None) -> Outcome:
    return Outcome(Fate(fate), plot)


@dataclass(slots=True)
class SeenArchive:
    images: set[str] = field(default_factory=set)
    other_days: Counter[str] | None = None  # Known once it has been read to its end.


class SeenMosaic(NamedTuple):
    location: str
    sample_hash: str
    day: str | None


@dataclass(slots=True)
class Memory:
    images: dict[str, Seen] = field(default_factory=dict)
    archives: dict[str, SeenArchive] = field(default_factory=dict)
    mosaics: dict[str, SeenMosaic] = field(default_factory=dict)
    unfinished: set[str] = field(default_factory=set)  # Days and files that a run stopped in.

    @classmethod
    def read(cls, folder: Path) -> "Memory":
        try:
            return cls._parse(orjson.loads((folder / MEMORY).read_bytes()))
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return cls()

    @classmethod
    def _parse(cls, saved: dict[str, Any]) -> "Memory":
        return cls(
            {image: Seen.parse(*seen) for image, seen in saved["images"].items()},
            {
                key: SeenArchive(set(seen["images"]), None if days is None else Counter(days))
                for key, seen in saved["archives"].items()
                for days in [seen["other_days"]]
            },
            {name: SeenMosaic(*seen) for name, seen in saved["mosaics"].items()},
            set(saved["unfinished"]),
        )

    def write(self, folder: Path) -> None:
        replace_file(folder, MEMORY, orjson.dumps(self, default=list))
