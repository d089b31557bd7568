"""The record, in `.terraprep/`, of changes that the tables do not hold yet."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from terraprep.crop.store.resume_index import Examined
from terraprep.dataset.files import SCRATCH
from terraprep.dataset.schema import Row
from terraprep.dataset.skipped import Skip

JOURNAL = f"{SCRATCH}/journal.jsonl"


@dataclass(slots=True)
class Entry:
    """One image's change to the dataset. Applying it twice does no harm."""

    image_id: str
    seen: Examined | None  # None to forget the image.
    archive: str | None = None  # The key of the stream that it came in.
    skips: list[Skip] = field(default_factory=list)
    row: Row | None = None
    move: tuple[str, str] | None = None  # From a staged file to its place, within the dataset.
    withdrawn: str | None = None  # The path of an earlier crop that is no longer right.


def append_entries(folder: Path, entries: Iterable[Entry]) -> None:
    lines = [orjson.dumps(entry, default=list) + b"\n" for entry in entries]
    with (folder / JOURNAL).open("ab") as file:
        file.writelines(lines)


def read_entries(folder: Path) -> list[Entry]:
    entries = []
    # A line that cannot be parsed was being written when the run died, and was not acted on.
    with suppress(FileNotFoundError, orjson.JSONDecodeError):
        for line in (folder / JOURNAL).read_bytes().splitlines():
            entry = Entry(**orjson.loads(line))
            entry.seen = entry.seen and Examined.parse(entry.image_id, entry.seen)
            entry.skips = [Skip(*skip) for skip in entry.skips]
            entries.append(entry)
    return entries
