"""From a window's pixels to an image file's bytes."""

from typing import cast

import cv2
import imagecodecs

from terraprep.frames.frame import Pixels

JPEG_QUALITY = 95
SUFFIXES = {"jpeg": ".jpg", "png": ".png"}


def stored_size(width: int, height: int, size: int | None) -> tuple[int, int]:
    """With the shorter side at most `size`. Never enlarges."""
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


def estimated_bytes(pixels: int, shrunk_by: float, format: str) -> int:
    """From bytes a pixel measured on Sorghum-100 photographs; shrinking packs more into each."""
    return round(pixels * (0.29 * shrunk_by**0.25 if format == "jpeg" else 1.45))
