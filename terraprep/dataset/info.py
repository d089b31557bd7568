"""`dataset.json`: what a dataset folder is, and how it was made.

It needs only the standard library and Arrow, so that a bare GPU image can read a dataset.
"""

import json
from dataclasses import asdict, dataclass, field, fields
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import pyarrow as pa

from terraprep.dataset.archive_days import ArchiveDay
from terraprep.dataset.files import INFO, SPLITS, replace_file
from terraprep.dataset.flights import Flight
from terraprep.dataset.label_check import LabelCheck
from terraprep.errors import TerraprepError

FORMAT_VERSION = 1
MAX_INFO_BYTES = 64 << 20


@dataclass(frozen=True, slots=True)
class SplitCounts:
    images: int = 0
    plots: int = 0
    classes: int = 0
    size_bytes: int = 0

    def __str__(self) -> str:
        return " ".join(f"{name}={count}" for name, count in asdict(self).items())

    @classmethod
    def by_split(cls, tables: dict[str, pa.Table]) -> dict[str, "SplitCounts"]:
        return {split: cls() for split in SPLITS} | {
            split: cls(
                images=table.num_rows,
                plots=len(table["plot"].unique().drop_null()),
                classes=len(table["label"].unique().drop_null()),
                size_bytes=sum(table["size_bytes"].to_pylist()),  # `to_numpy` imports pandas.
            )
            for split, table in tables.items()
        }


@dataclass(frozen=True, slots=True)
class DatasetInfo:
    format_version: int
    tool_version: str
    name: str
    description: str
    limits: list[str]
    citations: list[str]
    licence: str | None  # None where the images are not TERRA-REF's to license.
    finished: bool
    synthetic: bool
    command: str
    counts: dict[str, SplitCounts]
    classes: list[str]
    recipe: dict[str, Any]
    archive_days: dict[str, ArchiveDay] = field(default_factory=dict)
    flights: list[Flight] = field(default_factory=list)
    label_check: LabelCheck | None = None

    @property
    def images(self) -> int:
        return sum(counts.images for counts in self.counts.values())

    @property
    def is_imported(self) -> bool:
        """Returns whether `import` made the dataset, and not `crop`."""
        return "layout" in self.recipe

    @property
    def recipe_days(self) -> list[date]:
        """Returns every day of the recipe's span. Photographs and mosaics have none."""
        if not (self.recipe.get("from") and self.recipe.get("to")):
            return []
        first, last = (date.fromisoformat(self.recipe[end]) for end in ("from", "to"))
        return [first + timedelta(n) for n in range((last - first).days + 1)]

    def column_for(self, role: str) -> str | None:
        """Returns the column that has a role, such as `group_column`, in a user's field."""
        name: str | None = self.recipe.get("design", {}).get(role)
        return name

    @property
    def label_column(self) -> str:
        """Returns the column that holds the name of each row's class."""
        return self.column_for("label_column") or "cultivar"

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode() + b"\n"


def read_info(path: Path) -> DatasetInfo:
    """Reads `dataset.json` or its published copy, which may lack the keys that have a default."""
    try:
        if path.stat().st_size > MAX_INFO_BYTES:
            raise ValueError
        document = json.loads(path.read_bytes())
        version = document["format_version"]
        if version > FORMAT_VERSION:
            raise TerraprepError(
                f"{path.parent} is a dataset of format {version}, and this terraprep reads format "
                f"{FORMAT_VERSION}. Upgrade terraprep."
            )
        document["counts"] = {split: SplitCounts(**document["counts"][split]) for split in SPLITS}
        days = document.get("archive_days", {})
        document["archive_days"] = {day: ArchiveDay(**counts) for day, counts in days.items()}
        document["flights"] = list(map(Flight.parse, document.get("flights", ())))
        if check := document.get("label_check"):
            document["label_check"] = LabelCheck(**check)
        known = document.keys() & {key.name for key in fields(DatasetInfo)}
        return DatasetInfo(**{key: document[key] for key in known})
    except (AttributeError, ValueError, LookupError, TypeError, RecursionError):
        raise TerraprepError(
            f"{path} is damaged, or was not written by terraprep. Restore it from a copy, or "
            "choose another folder."
        ) from None


def write_info(folder: Path, info: DatasetInfo) -> None:
    replace_file(folder, INFO, info.to_json())
