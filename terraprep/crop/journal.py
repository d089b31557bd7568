"""The record, in `.terraprep/`, of changes that the tables do not hold yet."""

import shutil
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from terraprep.crop.memory import MEMORY, Seen
from terraprep.dataset.files import SCRATCH
from terraprep.dataset.schema import Row
from terraprep.dataset.skipped import Skip


@dataclass(slots=True)
class Entry:
    """One image's change to the dataset. Applying it twice does no harm."""

    image_id: str
    seen: Seen | None  # None to forget the image.
    archive: str | None = None
    skips: list[Skip] = field(default_factory=list)
    row: Row | None = None
    move: tuple[str, str] | None = None  # From a staged file to its place, within the dataset.
    withdrawn: str | None = None  # The path of an earlier crop that is no longer right.


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries = folder / SCRATCH / "journal.jsonl"
        self._staging = folder / SCRATCH / "staging"

    @property
    def has_entries(self) -> bool:
        return self._entries.exists()

    def append(self, entries: Iterable[Entry]) -> None:
        lines = [orjson.dumps(entry, default=list) + b"\n" for entry in entries]
        with self._entries.open("ab") as file:
            file.writelines(lines)

    def entries(self) -> list[Entry]:
        entries = []
        for line in self._entries.read_bytes().splitlines() if self.has_entries else ():
            try:
                entry = Entry(**orjson.loads(line))
            except orjson.JSONDecodeError:
                break  # The run died while it wrote this line, before it acted on it.
            entry.seen = entry.seen and Seen.parse(*entry.seen)  # type: ignore[arg-type]
            entry.skips = [Skip(*skip) for skip in entry.skips]
            entries.append(entry)
        return entries

    def clear_entries(self) -> None:
        self._entries.unlink(missing_ok=True)

    def new_staging(self) -> Path:
        """A folder of this run's own, out of reach of a killed run's last workers."""
        staging = (self._staging / uuid.uuid4().hex).absolute()
        staging.mkdir(parents=True)
        return staging

    def clear_staging(self) -> None:
        shutil.rmtree(self._staging, ignore_errors=True)

    def forget(self) -> None:
        self.clear_entries()
        (self._folder / MEMORY).unlink(missing_ok=True)
