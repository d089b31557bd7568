"""Keeping Python's cycle collector from walking a month's records again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Stops the searches for cycles among old objects, since the records hold none.

    Young ones are still collected: each parsed TIFF header is a cycle of a quarter of a megabyte.
    """
    earlier = gc.get_threshold()
    gc.set_threshold(10_000, 100, 1000)
    try:
        yield
    finally:
        gc.set_threshold(*earlier)
