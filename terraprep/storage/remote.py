"""A folder or a file at a URL, through fsspec.

Every file asked for was listed, so a failure is never a damaged frame: a retry cures it, or it ends
the run.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, BinaryIO

import fsspec

from terraprep.errors import TerraprepError
from terraprep.retry import Reply, retrying
from terraprep.storage.remote_files import BlockFile, Chunks, StreamFile
from terraprep.storage.source import Folder, Source

Entries = list[dict[str, Any]]  # fsspec's, with `name` relative to the root.

WAITS_S = (0.2, 0.5, 1, 2, 4, 8)
_LISTED_AT_ONCE = 16
_MOST_DEPTH = 40  # A server follows a link that loops without end.
_CHUNK_BYTES = 16 << 20
_DAY = re.compile(r"(?:.*/)?\d{4}-\d\d-\d\d/")
_VERSION_KEYS = ("size", "ETag", "Last-Modified", "mtime", "updated")


@dataclass(frozen=True)
class RemoteSource(Source):
    root: str  # Ends in a slash.
    start: str = ""
    query: str = ""  # With its question mark. It may hold a signature.

    @cached_property
    def fs(self) -> Any:
        protocol = self.root.partition("://")[0]
        try:
            return fsspec.filesystem(protocol)
        except ImportError as error:
            advice = 'Run: pip install ".[s3]"' if protocol == "s3" else str(error)
            raise TerraprepError(f"{protocol}:// needs another package. {advice}") from None
        except (TypeError, ValueError):
            raise TerraprepError(
                f"{protocol}:// is not a kind of URL that can be read. Use http, https or s3."
            ) from None

    def __getstate__(self) -> dict[str, str]:
        return {"root": self.root, "start": self.start, "query": self.query}

    def url(self, path: str) -> str:
        return self.root + path

    def location(self, path: str = "") -> str:
        return re.sub(r"//[^/]*@", "//", self.root) + (path or self.start)

    def size(self, path: str) -> int:
        return self.retrying(path, lambda: int(self.fs.info(self.url(path))["size"]))

    def version(self, path: str) -> str:
        return _version(self.retrying(path, lambda: self.fs.info(self.url(path))))

    def read(self, path: str, start: int, most: int) -> bytes:
        return self.retrying(path, lambda: b"".join(self.chunks(path, start, start + most)))

    def open(self, path: str) -> BinaryIO:
        return BlockFile(self.size(path), partial(self.read, path))  # type: ignore[return-value]

    def stream(self, path: str) -> BinaryIO:
        chunks, retry = partial(self.chunks, path), partial(self.retrying, path)
        return StreamFile(self.size(path), chunks, retry)  # type: ignore[return-value]

    def chunks(self, path: str, start: int, stop: int) -> Chunks:
        """Yields the file's bytes from `start` to `stop`, without retrying."""
        for first in range(start, stop, _CHUNK_BYTES):
            end = min(first + _CHUNK_BYTES, stop)
            try:
                yield self.fs.cat_file(self.url(path), start=first, end=end)
            except OSError as error:
                if "InvalidRange" not in str(error.__cause__):  # S3's reply for an empty file.
                    raise
                return

    def entries(self, folder: str) -> Entries:
        url = self.url(folder)
        self.fs.invalidate_cache(url)
        prefix = fsspec.core.strip_protocol(self.root).rstrip("/") + "/"
        if _DAY.fullmatch(folder):  # It has thousands of folders, and `find` lists 1,000 a request.
            listed = self.fs.find(url, detail=True).values()
        else:
            listed = self.fs.ls(url, detail=True)
        return [entry | {"name": entry["name"].removeprefix(prefix)} for entry in listed]

    def walk(self, should_enter: Callable[[str], bool] = bool) -> Iterator[Folder]:
        if self.start and not self.start.endswith("/"):
            folder, slash, name = self.start.rpartition("/")
            yield Folder(folder + slash, [name], {name: self.version(self.start)}.__getitem__)
            return

        def is_wanted(folders: list[str]) -> bool:
            return all(not name.startswith(".") and should_enter(name) for name in folders if name)

        def listed(folder: str) -> Entries:
            return self.retrying(folder, partial(self.entries, folder))

        level = [self.start]
        threads = ThreadPoolExecutor(_LISTED_AT_ONCE)
        try:
            while level:
                listings, level = zip(level, threads.map(listed, level), strict=True), []
                for folder, entries in listings:
                    files: dict[str, dict[str, str]] = defaultdict(dict, {folder: {}})
                    for entry in sorted(entries, key=lambda entry: entry["name"]):
                        is_folder = entry["type"] == "directory"
                        within = entry["name"].removeprefix(folder).rstrip("/")
                        if is_folder:
                            within += "/"
                        *folders, name = within.split("/")
                        path = folder + within.removesuffix(name)
                        if entry["name"] + "/" == folder or not is_wanted(folders):
                            continue
                        if is_folder and any(folders) and path.count("/") < _MOST_DEPTH:
                            level.append(path)
                        elif name and not name.startswith("."):
                            files[path][name] = _version(entry)
                    for path, versions in files.items():
                        yield Folder(path, sorted(versions), versions.__getitem__, not entries)
        finally:
            threads.shutdown(cancel_futures=True)

    def retrying(self, path: str, request: Callable[[], Reply]) -> Reply:
        """Makes a request for `path`, again if need be, and explains a failure that lasts."""
        try:
            return retrying(request, WAITS_S, _is_temporary)
        except TerraprepError:
            raise
        except Exception as error:  # Each protocol's client has errors of its own.
            reason, _ = _diagnose(error)
        raise TerraprepError(
            f"{self.location(path)} cannot be read ({reason}). Check the address, your access and "
            "the connection, and run the same command again. The crops so far are kept."
        )


def _is_temporary(error: Exception) -> bool:
    return not isinstance(error, TerraprepError) and _diagnose(error)[1]


def _diagnose(error: BaseException) -> tuple[str, bool]:
    """Returns a reason that gives no URL away, and whether another try may succeed."""
    if isinstance(error, FileNotFoundError) and not isinstance(error.__cause__, FileNotFoundError):
        # fsspec reports any failure to learn an HTTP file's size as a missing file.
        cause = error.__cause__
        if cause and "aiohttp" in type(cause).__module__:
            return _diagnose(cause)
    if isinstance(status := getattr(error, "status", None), int):
        return f"HTTP {status}", status >= 500 or status in (408, 429)
    if isinstance(error, FileNotFoundError):
        return "it is not there", isinstance(error.__cause__, TimeoutError)
    if isinstance(error, PermissionError) or "Credentials" in type(error).__name__:
        return "access is refused; for a public bucket, set FSSPEC_S3_ANON=true", False
    return type(error).__name__, True


def _version(entry: dict[str, Any]) -> str:
    return "/".join(str(entry.get(key)) for key in _VERSION_KEYS)
