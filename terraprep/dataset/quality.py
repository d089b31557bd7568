"""Measuring exposure, sharpness and green cover on a sample of a crop's pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

_GRID_PX = 128
_SHARPNESS_STRIPS = 16


def measure(pixels: NDArray[np.uint8]) -> dict[str, float]:
    """Returns the values of a crop's quality columns."""
    sample = cv2.resize(pixels, (_GRID_PX, _GRID_PX), interpolation=cv2.INTER_NEAREST)
    grey = cv2.cvtColor(sample, cv2.COLOR_RGB2GRAY)
    red, green, blue = (band.astype(np.int16) for band in cv2.split(sample))
    is_green = (green > red) & (green > blue) & (2 * green - red - blue > 10)
    figures = {
        "exposure": cv2.mean(grey)[0],
        "dark_fraction": np.count_nonzero(grey < 20) / grey.size,
        "sharpness": _sharpness(pixels),
        "green_cover": np.count_nonzero(is_green) / grey.size,
    }
    return {name: round(float(figure), 4) for name, figure in figures.items()}


def exposure_flags(figures: dict[str, float]) -> list[str]:
    """Returns the flags raised by TERRA-REF's three tests for a badly exposed frame."""
    tests = {
        "underexposed": figures["exposure"] < 30,
        "overexposed": figures["exposure"] > 195,
        "deep_shadow": figures["dark_fraction"] > 0.1,
    }
    return [flag for flag, raised in tests.items() if raised]


def _sharpness(pixels: NDArray[np.uint8]) -> float:
    """Measures sharpness on full-resolution strips of three rows, since a grid hides blur."""
    middles = np.linspace(0, len(pixels) - 1, _SHARPNESS_STRIPS + 2, dtype=int)[1:-1]
    rows = (middles[:, None] + (-1, 0, 1)).clip(0, len(pixels) - 1).ravel()
    laplacian = cv2.Laplacian(cv2.extractChannel(pixels[rows], 1), cv2.CV_16S)[1::3]
    return float(laplacian.var())
