"""Keeping Python's cycle collector from walking a month's records again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """The records hold no cycles, so looking for some only costs time."""
    earlier = gc.get_threshold()
    gc.set_threshold(200_000, 50, 1000)
    try:
        yield
    finally:
        gc.set_threshold(*earlier)
