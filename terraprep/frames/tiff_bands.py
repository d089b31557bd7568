"""Decoding no more of a TIFF than a window needs."""

import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from tifffile import COMPRESSION, DATATYPE, PHOTOMETRIC, PLANARCONFIG, PREDICTOR, TiffFile, TiffPage

from terraprep.geometry.camera import PixelWindow

_BAND_ROWS = 64  # Small enough that a band of floats is still in the CPU's cache when it is used.


def decode_bands(file: BinaryIO, window: PixelWindow) -> Iterator[NDArray[Any]]:
    """The window's rows, a few at a time, from the image's left edge to the window's right."""
    with TiffFile(file, name="frame.tif") as tiff:
        page = tiff.pages.first
        if _has_archive_layout(page):
            for top in range(window.top, window.bottom, _BAND_ROWS):
                yield _decode_rows(page, top, min(top + _BAND_ROWS, window.bottom), window.right)
            return
    file.seek(0)
    image = imagecodecs.tiff_decode(file.read())
    if page.planarconfig == PLANARCONFIG.SEPARATE:
        image = np.moveaxis(image, 0, -1)
    yield image[window.top : window.bottom, : window.right]


def _has_archive_layout(page: TiffPage) -> bool:
    return (
        not page.is_tiled
        and page.rowsperstrip == 1
        and page.planarconfig == PLANARCONFIG.CONTIG
        and page.predictor == PREDICTOR.NONE
        and page.compression in (COMPRESSION.NONE, COMPRESSION.LZW)
    )


def _decode_rows(page: TiffPage, top: int, bottom: int, width: int) -> NDArray[Any]:
    """LZW is nearly all of a crop's cost, and a row can only be decoded from its start.

    Given the same compressed rows in a TIFF that claims to be narrower, libtiff stops early.
    """
    offsets, sizes = np.array([page.dataoffsets[top:bottom], page.databytecounts[top:bottom]])
    start, stop = offsets.min(), (offsets + sizes).max()
    file = page.parent.filehandle
    file.seek(start)
    strips = file.read(stop - start)
    if len(strips) != stop - start:
        raise ValueError("it was cut short while it was being read")
    # Stopping early also skips libtiff's check of a row's length, which is what finds the hole
    # that a broken transfer leaves. No LZW encoder writes eight zero bytes in a row.
    is_packed_lzw = page.compression == COMPRESSION.LZW and sizes.sum() == len(strips)
    if is_packed_lzw and not np.frombuffer(strips, np.uint64, len(strips) // 8).all():
        raise ValueError("it has a hole of zeros")
    narrow = _header(page, width, offsets - start, sizes) + strips
    return imagecodecs.tiff_decode(narrow).reshape(bottom - top, width, 3)


def _header(page: TiffPage, width: int, offsets: NDArray[Any], sizes: NDArray[Any]) -> bytes:
    """Packed by hand, because tifffile's writer adds a tenth to the time of a crop."""
    order, rows = page.parent.byteorder, len(offsets)
    offsets_at = 8 + 2 + 10 * 12 + 4  # The file's header, then a directory of ten tags.
    sizes_at, pixels_at = offsets_at + 4 * rows, offsets_at + 8 * rows
    tags = [  # Code, count, and the value itself or, for several, where they are.
        (256, 1, width),
        (257, 1, rows),
        (258, 1, page.bitspersample),
        (259, 1, page.compression),
        (262, 1, PHOTOMETRIC.RGB),
        (273, rows, offsets_at if rows > 1 else pixels_at),
        (277, 1, 3),  # Samples a pixel.
        (278, 1, 1),  # Rows a strip.
        (279, rows, sizes_at if rows > 1 else sizes[0]),
        (339, 1, page.sampleformat),
    ]
    return b"".join(
        [
            struct.pack(f"{order}2sHIH", b"II" if order == "<" else b"MM", 42, 8, len(tags)),
            *(struct.pack(f"{order}HHII", code, DATATYPE.LONG, *rest) for code, *rest in tags),
            bytes(4),
            np.concatenate([offsets + pixels_at, sizes]).astype(f"{order}u4").tobytes(),
        ]
    )
