"""Keeping a second run out of a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from terraprep.dataset.atomic import clear_partials
from terraprep.errors import TerraprepError


@contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Holds a lock file, or raises `refusal`. The kernel frees it however the process ends."""
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise TerraprepError(refusal) from None
    try:
        clear_partials(path.parent)
        yield
    finally:
        lock.release()
