"""The interface that every kind of storage offers. Paths are relative, with forward slashes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple


class Files(ABC):
    """Readable files. One bad file raises `OSError`, and failed storage `TerraprepError`."""

    __slots__ = ()

    @abstractmethod
    def open(self, path: str) -> BinaryIO: ...

    @abstractmethod
    def size(self, path: str) -> int: ...

    def read(self, path: str, start: int, most: int) -> bytes:
        with self.open(path) as file:
            file.seek(start)
            return file.read(most)

    def require_reachable(self) -> None:  # noqa: B027
        """Raises if this host cannot see the storage at all, as when a disk is not mounted.

        Without this check, every frame would be listed as missing.
        """


@dataclass(slots=True)
class Folder:
    path: str  # Empty for the root, and otherwise ending in a slash.
    names: list[str]  # Of its files, sorted.
    version: Callable[[str], str]  # Gives, for a name, a text that changes when that file does.
    is_empty: bool = False
    faults: list[tuple[str, str]] = field(default_factory=list)  # Paths and reasons.


class File(NamedTuple):
    """A file in a source."""

    source: "Source"
    path: str
    beside: tuple[str, ...] = ()  # Names in its folder that start as its own does.

    @property
    def location(self) -> str:
        """Returns its absolute path, or its URL without any secrets."""
        return self.source.location(self.path)


class Source(Files):
    """Files that can also be listed: a local folder, or a URL."""

    __slots__ = ()

    @abstractmethod
    def location(self, path: str = "") -> str:
        """Returns an absolute path, or a URL without its secrets."""

    @abstractmethod
    def walk(self, should_enter: Callable[[str], bool] = bool) -> Iterator[Folder]:
        """Yields the folders whose names `should_enter` accepts, and skips hidden names."""

    @abstractmethod
    def version(self, path: str) -> str: ...

    def stream(self, path: str) -> BinaryIO:
        """Opens a large file that will be read once, from start to end."""
        return self.open(path)
