"""A few figures of how one plot looks, for the replicate check."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from terraprep.imagery.scene import Mask, Pixels

FIGURES = ("brightness", "greenness", "redness", "green_cover", "contrast", "patchiness")

_MOST_SAMPLES = 4096
_MOST_MISSING = 0.5
# Brightness, excess green, and red less blue. Unlike the bands, these hardly repeat each other.
_MIXES = np.array([[1 / 3, 1 / 3, 1 / 3], [-1, 2, -1], [1, 0, -1]], np.float32)
_GREEN = 0.1  # Excess green over brightness, at which a pixel counts as a plant.


def plot_figures(rgb: Pixels, missing: Mask | None) -> NDArray[np.float64]:
    """Returns the `FIGURES` of a plot's 8-bit pixels, all NaN if most of them are missing."""
    step = max(1, math.ceil(math.sqrt(rgb.shape[0] * rgb.shape[1] / _MOST_SAMPLES)))
    sample = rgb[::step, ::step]
    pixels = sample.reshape(-1, 3) if missing is None else sample[~missing[::step, ::step]]
    if pixels.size <= (1 - _MOST_MISSING) * sample.size:
        return np.full(len(FIGURES), np.nan)
    mixed = cv2.transform(pixels.astype(np.float32)[None], _MIXES)
    means, deviations = (found.ravel() for found in cv2.meanStdDev(mixed))
    cover = np.count_nonzero(mixed[0, :, 1] > _GREEN * mixed[0, :, 0]) / len(pixels)
    light = means[0] + 1  # Colours are shares of it, so that a cloud's shadow changes them little.
    return np.array([means[0], *means[1:] / light, cover, *deviations[:2] / light])
