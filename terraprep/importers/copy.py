"""A published copy, as a folder or a zip, which is only ever read."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from terraprep.dataset.schema import Row
from terraprep.dataset.skipped import Skip
from terraprep.errors import TerraprepError
from terraprep.storage.local import LocalSource

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png")
MAX_ZIP_INDEX_BYTES = 64 << 20  # About 600,000 members; Sorghum-100 has 48,000.


class Unreadable(Exception):
    """One file of a copy cannot be used. The argument is the reason."""


@dataclass(frozen=True, slots=True)
class Copy:
    name: str
    files: list[PurePosixPath]
    _open: Callable[[str], IO[bytes]]

    def read(self, path: PurePosixPath, limit: int) -> bytes:
        """Returns a file's bytes. Raises `Unreadable` if it is damaged or over `limit`."""
        data = bytearray()
        try:
            with self._open(str(path)) as file:
                # In pieces, because `read(limit)` would allocate the limit for every file.
                while len(data) <= limit and (piece := file.read(1 << 22)):
                    data += piece
        except OSError as error:
            raise Unreadable(f"it cannot be read ({error.strerror or error})") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise Unreadable(f"it cannot be unzipped ({error})") from None
        if len(data) > limit:
            raise Unreadable(f"it is over the limit of {limit >> 20} MiB")
        return bytes(data)

    def named(self, name: str) -> list[PurePosixPath]:
        return [path for path in self.files if path.name.lower() == name]

    def images(self, folder: PurePosixPath | None = None) -> list[PurePosixPath]:
        """Returns the images at any depth under `folder`, whose letter case is ignored."""
        prefix = f"{folder}/".lower() if folder else ""
        return [
            path
            for path in self.files
            if path.suffix.lower() in IMAGE_SUFFIXES and str(path).lower().startswith(prefix)
        ]


@dataclass(frozen=True, slots=True)
class Record:
    """One image of a copy, and what its layout says about it."""

    path: PurePosixPath
    split: str
    label: str | None
    columns: Row


@dataclass(slots=True)
class Contents:
    """What a layout makes of a copy, before any image is opened."""

    name: str
    description: str
    limits: list[str]
    citations: list[str]
    recipe: dict[str, str]
    classes: list[str] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    plots: list[Row] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)


@contextmanager
def open_copy(path: Path) -> Iterator[Copy]:
    if path.is_dir():
        files = _visible(_walk(path))
        yield Copy(path.resolve().name, files, lambda name: (path / name).open("rb"))
        return
    if not path.exists():
        raise TerraprepError(f"{path} does not exist. Give the copy's folder or zip file.")
    with _BoundedReads(io.FileIO(path)) as file:
        try:
            archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise TerraprepError(
                f"{path} is neither a folder nor a whole zip file. If it is a download, fetch it "
                "again; if it is another kind of archive, unpack it first."
            ) from None
        # Names are only ever looked up here. Where an image goes is decided without them.
        members = {
            str(PurePosixPath(member.filename.replace("\\", "/").lstrip("/"))): member
            for member in archive.infolist()
            if not member.is_dir()
        }
        yield Copy(path.stem, _visible(members), lambda name: archive.open(members[name]))


class _BoundedReads(io.BufferedReader):
    """A file that refuses a huge read, which zipfile makes only for the list of members."""

    def read(self, size: int | None = -1) -> bytes:
        if (size or 0) > MAX_ZIP_INDEX_BYTES:
            raise TerraprepError(
                f"{self.name} lists too many members (over {MAX_ZIP_INDEX_BYTES >> 20} MiB of "
                "names). Unpack it, and give the folder."
            )
        return super().read(size)


def _walk(root: Path) -> Iterator[str]:
    """Yields each file's path once, even if several links lead to its folder."""
    entered = set()
    for folder in LocalSource(str(root)).walk():
        if reason := dict(folder.faults).get(folder.path):
            raise TerraprepError(f"{root / folder.path}: {reason}. Check its permissions.")
        if (real := os.path.realpath(root / folder.path)) not in entered:
            entered.add(real)
            yield from (folder.path + name for name in folder.names)


def _visible(names: Iterable[str]) -> list[PurePosixPath]:
    paths = map(PurePosixPath, sorted(names))
    return [p for p in paths if not any(part[0] == "." or part == "__MACOSX" for part in p.parts)]
