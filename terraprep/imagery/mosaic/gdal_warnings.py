"""Treating GDAL's warnings about corrupt data as errors.

A JPEG decoder, for one, only warns of damage, and goes on with pixels that it makes up.
"""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rasterio.errors import RasterioIOError

_CORRUPTION = re.compile("corrupt|premature|truncat|discard|decod|not enough|libjpeg|jpeglib", re.I)
_reading = threading.local()


class _Collector(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if _CORRUPTION.search(message := record.getMessage()):
            _reading.complaint = message


# rasterio logs each of GDAL's warnings, in the thread that caused it.
for _name in ("rasterio._env", "rasterio._err"):
    logging.getLogger(_name).addHandler(_Collector(logging.WARNING))


@contextmanager
def corruption_as_error() -> Iterator[None]:
    """Raises if GDAL warns, in this thread, that what the block reads is corrupt."""
    _reading.complaint = None
    yield
    if _reading.complaint:
        raise RasterioIOError(_reading.complaint)
