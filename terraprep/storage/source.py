"""The interface that every kind of storage offers. Paths are relative, with forward slashes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO


class Files(ABC):
    """A fault of one file raises `OSError`; one of the whole storage, `TerraprepError`."""

    __slots__ = ()

    @abstractmethod
    def open(self, path: str) -> BinaryIO: ...

    @abstractmethod
    def size(self, path: str) -> int: ...

    def read(self, path: str, start: int, most: int) -> bytes:
        with self.open(path) as file:
            file.seek(start)
            return file.read(most)


@dataclass(slots=True)
class Folder:
    path: str  # Empty for the root, and otherwise ending in a slash.
    names: list[str]  # Of its files, sorted.
    version: Callable[[str], str]  # Of a name. It changes when that file does.
    is_empty: bool = False
    faults: list[tuple[str, str]] = field(default_factory=list)  # Paths and reasons.


class Source(Files):
    __slots__ = ()

    @abstractmethod
    def location(self, path: str = "") -> str:
        """An absolute path, or a URL without its secrets."""

    @abstractmethod
    def walk(self, should_enter: Callable[[str], bool]) -> Iterator[Folder]:
        """`should_enter` is asked with each folder's name. Hidden names are passed over."""

    @abstractmethod
    def version(self, path: str) -> str: ...

    def stream(self, path: str) -> BinaryIO:
        """For reading a large file once, from start to end."""
        return self.open(path)

    def require_reachable(self) -> None:
        """Or every frame would be listed as missing, on a host where the disk is not mounted."""
