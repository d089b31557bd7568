"""Reading a window of a TIFF from only the strips or tiles that it touches."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from tifffile import COMPRESSION, FILLORDER, PLANARCONFIG, PREDICTOR, TiffPage

from terraprep.geometry.camera import PixelWindow
from terraprep.imagery.scene import Pixels

Read = Callable[[int, int], bytes]  # Takes the first byte, and the most bytes to return.
Integers = NDArray[np.int64]

_REQUEST_BYTES = 4 << 20  # Few requests for a server, and small enough for the CPU's cache.
_MOST_SEGMENT_BYTES = 256 << 20  # A whole frame of floats is 98 MB.
_SKIPPED_BYTES = 16 << 10  # A gap up to this size costs less to read than another request does.


class NotBytes(Exception):
    """A float in the window is not a whole number from 0 to 255."""


def read_window(page: TiffPage, read: Read, window: PixelWindow) -> Pixels:
    """Returns the window's RGB pixels. Damage raises ValueError, or an error of the codec."""
    rgb = np.empty((window.height, window.width, 3), np.uint8)
    decode = _decode_with_lzw if _has_archive_layout(page) else _decode_with_tifffile
    decode(page, read, window, rgb)
    return rgb


def _has_archive_layout(page: TiffPage) -> bool:
    return (
        page.compression == COMPRESSION.LZW
        and not page.is_tiled
        and page.rowsperstrip == 1
        and page.planarconfig == PLANARCONFIG.CONTIG
        and page.predictor == PREDICTOR.NONE
        and page.fillorder == FILLORDER.MSB2LSB
        and page.parent.byteorder == "<"
    )


def _decode_with_lzw(page: TiffPage, read: Read, window: PixelWindow, rgb: Pixels) -> None:
    # Numba is slow to load, and raw frames do not need it.
    from terraprep.imagery.gantry import lzw

    strips = np.arange(window.top, window.bottom)
    for data, rows, starts, sizes in _fetch(page, read, strips, lzw.READ_AHEAD):
        outcome = lzw.decode_rows(
            data,
            starts,
            sizes,
            rows - window.top,
            row_samples=3 * page.imagewidth,
            is_float=page.dtype == np.float32,
            first_sample=3 * window.left,
            into=rgb.reshape(window.height, -1),
        )
        if outcome == lzw.NOT_BYTES:
            raise NotBytes
        if outcome != lzw.SOUND:
            is_hole = outcome == lzw.HOLE
            raise ValueError("it has a hole of zeros" if is_hole else "a strip is corrupt")


def _decode_with_tifffile(page: TiffPage, read: Read, window: PixelWindow, rgb: Pixels) -> None:
    touched = {}
    for segment in range(len(page.dataoffsets)):
        _, (band, _, top, left, _), (_, height, width, bands) = page.decode(None, segment)
        rows = range(max(top, window.top), min(top + height, window.bottom))
        columns = range(max(left, window.left), min(left + width, window.right))
        if rows and columns:
            touched[segment] = (
                (_from(top, rows), _from(left, columns)),
                rgb[_from(window.top, rows), _from(window.left, columns), band : band + bands],
            )
    if sum(target.size for _, target in touched.values()) != rgb.size:
        raise ValueError("its strips or tiles do not make up the image")
    for data, segments, starts, sizes in _fetch(page, read, np.array(list(touched))):
        for segment, start, size in zip(segments.tolist(), starts, sizes, strict=True):
            decoded = page.decode(data[start : start + size], segment, jpegtables=page.jpegtables)
            part, target = touched[segment]
            values = np.asarray(decoded[0])[0][part]
            with np.errstate(invalid="ignore"):
                np.copyto(target, values, casting="unsafe")
            if values.dtype != np.uint8 and not np.array_equal(target, values):
                raise NotBytes


def _from(origin: int, span: range) -> slice:
    return slice(span.start - origin, span.stop - origin)


def _fetch(
    page: TiffPage, read: Read, segments: Integers, padding: int = 0
) -> Iterator[tuple[bytes, Integers, Integers, Integers]]:
    """Reads strips or tiles in the file's order, with one request for each run of neighbours.

    TERRA-REF's writer left earlier copies of the strips in its files, which are never read. Each
    item is a run's bytes and `padding` more, and its segments with their starts and sizes.
    """
    offsets = np.array(page.dataoffsets, np.int64)
    segments = segments[np.argsort(offsets[segments], kind="stable")]
    offsets, sizes = offsets[segments], np.array(page.databytecounts, np.int64)[segments]
    if offsets[0] < 0 or sizes.min() < 0 or sizes.max() > _MOST_SEGMENT_BYTES:
        raise ValueError("a strip has an impossible place or size")
    ends = offsets + sizes
    is_far = offsets[1:] - ends[:-1] > _SKIPPED_BYTES
    is_full = np.diff((offsets - offsets[0]) // _REQUEST_BYTES) > 0
    for run in np.split(np.arange(len(segments)), np.flatnonzero(is_far | is_full) + 1):
        first = int(offsets[run[0]])
        length = int(ends[run].max()) - first
        data = read(first, length + padding)
        if len(data) < length:
            raise ValueError("it was cut short while it was being read")
        yield data.ljust(length + padding), segments[run], offsets[run] - first, sizes[run]
