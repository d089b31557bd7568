"""Reading a tar archive from start to end. No member is ever written anywhere by its name."""

import posixpath
import tarfile
from collections.abc import Callable, Generator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO, Self, cast

from isal import igzip, isal_zlib

from terraprep.storage.source import Source

MAX_MEMBERS = 2_000_000  # A scan has about 40,000.
MAX_HEADER_BYTES = 1 << 16

_MOST_PADDING_BYTES = 2 << 20
_INFLATE_ERROR = cast(type[Exception], isal_zlib.error)
_READ_ERRORS = (tarfile.TarError, EOFError, OSError, RecursionError, ValueError, _INFLATE_ERROR)
_LONG_HEADERS = (b"x", b"X", b"g", b"L", b"K")


class BrokenArchive(Exception):
    """An archive cannot be read to its end. The argument is the reason."""


class CorruptArchive(BrokenArchive):
    """An archive is so damaged that the members already read from it may be wrong too."""


@dataclass(frozen=True, slots=True)
class Member:
    path: str
    size: int
    same_as: str | None  # For a hard link, the earlier member that has its bytes.
    read: Callable[[], bytes]  # Works only until the next member is taken.


def members(source: Source, path: str) -> Generator[Member, None, None]:
    """Yields an archive's files. Unlike tarfile, it raises if that is cut short or corrupt."""
    zero_blocks, is_compressed = 0, not path.lower().endswith(".tar")
    guarded = partial(_guarded, is_compressed)

    class Header(tarfile.TarInfo):
        @classmethod
        def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
            nonlocal zero_blocks
            try:
                header = super().fromtarfile(archive)
            except tarfile.HeaderError as error:
                # A whole archive ends in blocks of zeros. Any other bad header is damage.
                kind = type(error).__name__
                if kind == "EOFHeaderError":
                    zero_blocks += 1
                    if zero_blocks * tarfile.BLOCKSIZE > _MOST_PADDING_BYTES:
                        raise CorruptArchive(
                            "it has a hole of zeros, as a broken transfer leaves"
                        ) from None
                elif not (zero_blocks and kind == "EmptyHeaderError"):
                    raise tarfile.ReadError(f"{error}") from None
                raise
            zero_blocks = 0
            return header

        def _proc_member(self, archive: tarfile.TarFile) -> Any:
            if self.type in _LONG_HEADERS and self.size > MAX_HEADER_BYTES:
                raise tarfile.ReadError(f"a header is over {MAX_HEADER_BYTES:,} bytes")
            return super()._proc_member(archive)  # type: ignore[misc]

    with ExitStack() as stack:
        file: Any = stack.enter_context(guarded(partial(source.stream, path)))
        if is_compressed:
            file = stack.enter_context(igzip.IGzipFile(fileobj=file))  # type: ignore[no-untyped-call]
        archive = guarded(partial(tarfile.TarFile, fileobj=file, tarinfo=Header, ignore_zeros=True))
        for _ in range(MAX_MEMBERS + 1):
            header = guarded(archive.next)
            if header is None:
                return
            archive.members.clear()
            if header.isreg() or header.islnk():
                same_as = _normal_path(header.linkname) if header.islnk() else None
                read = partial(guarded, partial(_read, archive, header))
                yield Member(_normal_path(header.name), header.size, same_as, read)
    raise BrokenArchive(f"it has over {MAX_MEMBERS:,} members; pack each scan on its own")


def _read(archive: Any, header: tarfile.TarInfo) -> bytes:
    file: BinaryIO = archive.extractfile(header)
    return file.read(header.size)


def _guarded(is_compressed: bool, step: Callable[[], Any]) -> Any:
    """Runs one step of reading, and turns its failure into a `BrokenArchive`."""
    try:
        return step()
    except _READ_ERRORS as error:
        reason = getattr(error, "strerror", None) or error
        # A flipped bit in a compressed stream spoils what follows, and shows only later.
        is_sound_so_far = isinstance(error, EOFError) or getattr(error, "errno", None)
        kind = CorruptArchive if is_compressed and not is_sound_so_far else BrokenArchive
        raise kind(f"it is cut short, corrupt or unreadable ({reason})") from None


def _normal_path(name: str) -> str:
    return posixpath.normpath(f"/{name}").lstrip("/")
