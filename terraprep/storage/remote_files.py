"""File objects over ranges of a remote file."""

import io
from collections import OrderedDict
from collections.abc import Callable, Generator
from typing import Any

from terraprep.errors import TerraprepError

Chunks = Generator[bytes, None, None]

_BLOCK_BYTES = 64 << 10  # A frame's whole header.
_BLOCKS_KEPT = 1024
_MOST_BLOCKS_AHEAD = 64


class _RemoteFile(io.RawIOBase):
    def __init__(self, size: int) -> None:
        self._size, self._at = size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = int(offset) + (0, self._at, self._size)[whence]
        return self._at

    def read(self, size: int = -1) -> bytes:
        stop = self._size if size < 0 else min(self._size, self._at + int(size))
        data = self._range(self._at, stop) if stop > self._at else b""
        self._at += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        data = self.read(len(target))
        target[: len(data)] = data
        return len(data)

    def _range(self, start: int, stop: int) -> bytes:
        raise NotImplementedError


class BlockFile(_RemoteFile):
    """A remote file for random access, which is fetched and cached in blocks.

    After a failure the file seems to end, and the error is raised on leaving its `with`. Raised at
    once, it would be hidden by TIFF readers, and GDAL would abort the process.
    """

    def __init__(self, size: int, fetch: Callable[[int, int], bytes]) -> None:
        super().__init__(size)
        self._fetch = fetch
        self._failure: TerraprepError | None = None
        self._blocks: OrderedDict[int, bytes] = OrderedDict()
        self._fetched_to, self._ahead = -1, 0

    def __exit__(self, *details: object) -> None:
        self.close()
        if self._failure:
            raise self._failure

    def _range(self, start: int, stop: int) -> bytes:
        first, last = start // _BLOCK_BYTES, (stop - 1) // _BLOCK_BYTES
        if absent := [number for number in range(first, last + 1) if number not in self._blocks]:
            if not self._failure:
                self._load(absent[0], absent[-1] + 1)
            if self._failure:
                return b""
        data = b"".join(self._blocks[number] for number in range(first, last + 1))
        while len(self._blocks) > _BLOCKS_KEPT:
            self._blocks.popitem(last=False)
        return data[start - first * _BLOCK_BYTES : stop - first * _BLOCK_BYTES]

    def _load(self, first: int, end: int) -> None:
        # Fetches further ahead each time, for as long as the reads are consecutive.
        goes_on = first == self._fetched_to
        self._ahead = min(2 * self._ahead + end - first, _MOST_BLOCKS_AHEAD) if goes_on else 0
        self._fetched_to = end + self._ahead
        start, stop = first * _BLOCK_BYTES, min(self._fetched_to * _BLOCK_BYTES, self._size)
        try:
            data = self._fetch(start, stop - start)
        except TerraprepError as error:
            self._failure = error
            return
        for number in range(self._fetched_to - first):
            self._blocks[first + number] = data[number * _BLOCK_BYTES : (number + 1) * _BLOCK_BYTES]


class StreamFile(_RemoteFile):
    """A remote file for reading in order, which resumes at the same byte after a failure."""

    def __init__(
        self,
        size: int,
        chunks: Callable[[int, int], Chunks],
        retrying: Callable[[Callable[[], bytes]], bytes],
    ) -> None:
        super().__init__(size)
        self._open, self._retrying = chunks, retrying
        self._chunks: Chunks | None = None
        self._chunk, self._chunk_end = b"", 0

    def close(self) -> None:
        if self._chunks:
            self._chunks.close()
        super().close()

    def _range(self, start: int, stop: int) -> bytes:
        if start < self._chunk_end - len(self._chunk):
            self._chunks, self._chunk, self._chunk_end = None, b"", start
        parts = []
        while start < stop:
            if start >= self._chunk_end:
                self._chunk = self._retrying(self._next_chunk)
                self._chunk_end += len(self._chunk)
                continue
            first = self._chunk_end - len(self._chunk)
            parts.append(memoryview(self._chunk)[start - first : stop - first])
            start += len(parts[-1])
        return b"".join(parts)

    def _next_chunk(self) -> bytes:
        chunks, self._chunks = self._chunks or self._open(self._chunk_end, self._size), None
        chunk = next(chunks, b"")
        if not chunk:
            raise ConnectionError("it ended early")
        self._chunks = chunks
        return chunk
