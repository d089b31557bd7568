"""Shrinking and encoding a crop's pixels."""

from typing import cast

import cv2
import imagecodecs

from terraprep.imagery.scene import Pixels
from terraprep.recipe.options import JPEG_QUALITY

SUFFIXES = {"jpeg": ".jpg", "png": ".png"}
_GANTRY_M_PER_PX = 0.00075


def stored_size(width: int, height: int, size: int | None) -> tuple[int, int]:
    """Returns the width and height with the shorter side at most `size`. It never enlarges."""
    shorter = min(width, height)
    scale = min(size or shorter, shorter) / shorter
    return round(width * scale), round(height * scale)


def shrink(pixels: Pixels, width: int, height: int) -> Pixels:
    if pixels.shape[:2] == (height, width):
        return pixels
    return cast(Pixels, cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))


def encode(pixels: Pixels, format: str) -> bytes | bytearray:
    if format == "jpeg":
        return imagecodecs.jpeg8_encode(pixels, JPEG_QUALITY, subsampling="444")
    # Sensor noise leaves deflate no repeats to find, so searching for them only costs time.
    png = imagecodecs.PNG
    return imagecodecs.png_encode(
        pixels, level=1, strategy=png.STRATEGY.HUFFMAN_ONLY, filter=png.FILTER.UP
    )


def estimated_bytes(pixels: int, m_per_px: float, format: str) -> int:
    """Estimates a file's size, by a fit to Sorghum-100's and a drone's photographs.

    A coarser pixel holds more that is new, and so compresses less.
    """
    coarseness = max(1.0, m_per_px / _GANTRY_M_PER_PX)
    if format == "jpeg":
        return int(620 + pixels * 0.29 * coarseness**0.25)
    return int(pixels * 1.45 * coarseness**0.1)
