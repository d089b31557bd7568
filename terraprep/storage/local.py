"""A folder or a file on a mounted disk."""

import os
import socket
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

from terraprep.errors import TerraprepError
from terraprep.storage.source import Folder, Source


@dataclass(frozen=True, slots=True)
class LocalSource(Source):
    root: str
    start: str = ""  # The one file, or the one folder with its slash, that is meant within `root`.

    def location(self, path: str = "") -> str:
        return os.path.join(self.root, path or self.start).rstrip("/") or "/"

    def open(self, path: str) -> BinaryIO:
        return open(f"{self.root}/{path}", "rb")

    def size(self, path: str) -> int:
        return os.path.getsize(f"{self.root}/{path}")

    def read(self, path: str, start: int, most: int) -> bytes:
        # Without O_NONBLOCK, opening a pipe would wait for ever.
        descriptor = os.open(f"{self.root}/{path}", os.O_RDONLY | os.O_NONBLOCK)
        try:
            return os.pread(descriptor, min(most, os.fstat(descriptor).st_size), start)
        finally:
            os.close(descriptor)

    def version(self, path: str) -> str:
        return _version(f"{self.root}/", path)

    def require_reachable(self) -> None:
        if not os.path.exists(self.location()):
            raise TerraprepError(
                f"{self.location()} is not there on {socket.gethostname()}. Every worker must see "
                "the source at the same path. Mount it, and run the same command again."
            )

    def walk(self, should_enter: Callable[[str], bool] = bool) -> Iterator[Folder]:
        if self.start and not self.start.endswith("/"):
            above, slash, name = self.start.rpartition("/")
            yield Folder(above + slash, [name], partial(_version, f"{self.root}/{above}/"))
            return
        pending, followed = [self.start], set[str]()
        while pending:
            folder, folders = self._list(pending.pop())
            # Sorted, so that which of two links to one folder is followed never varies.
            for entry in sorted(folders, key=lambda entry: entry.name, reverse=True):
                target = os.path.realpath(entry.path) if entry.is_symlink() else None
                if should_enter(entry.name) and target not in followed:
                    if target:
                        followed.add(target)
                    pending.append(f"{folder.path}{entry.name}/")
            yield folder

    def _list(self, path: str) -> tuple[Folder, list[os.DirEntry[str]]]:
        place = f"{self.root}/{path}"
        version = partial(_version, place)
        try:
            with os.scandir(place) as scan:
                entries = [entry for entry in scan if not entry.name.startswith(".")]
        except OSError as error:
            if path == self.start:
                raise TerraprepError(
                    f"{self.location()} cannot be read ({error.strerror}). Check its permissions."
                ) from None
            fault = (path, f"the folder cannot be read ({error.strerror})")
            return Folder(path, [], version, faults=[fault]), []
        names, folders, faults = [], [], []
        for entry in entries:
            if entry.is_symlink() and not os.path.exists(entry.path):
                names.append(entry.name)
                faults.append((path + entry.name, "the link leads nowhere"))
            elif entry.is_dir():
                folders.append(entry)
            else:
                names.append(entry.name)
        return Folder(path, sorted(names), version, not entries, faults), folders


def _version(folder: str, name: str) -> str:
    try:
        status = os.stat(folder + name)
    except OSError:
        return ""  # Whoever opens it meets the same error, and reports it.
    return f"{status.st_size}/{status.st_mtime_ns}"
