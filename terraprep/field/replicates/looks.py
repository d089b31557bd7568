"""How each plot looks once the light of each flight and the field's trends are taken out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from terraprep.field.replicates.grid import Grid, Numbers

Floats = NDArray[np.float64]

_LEAST_PLOTS = 4
_MOST_COMPONENTS = 24
_CLIP = 3.0  # Standard deviations. A bare or flooded plot must not outweigh the rest.
_RIDGE = 0.1  # Of the mean variance. It keeps rounding errors from becoming components.
_LEAST_IN_LINE = 4


class Looks(NamedTuple):
    """One row for each plot of the field."""

    components: Floats  # Zero for a plot that no flight shows.
    shown: NDArray[np.bool_]  # By flight.


def plot_looks(grid: Grid, figures: Sequence[NDArray[Any]]) -> Looks:
    """Returns the main components of all flights' figures, less what a plot's place explains."""
    count = len(grid.places)
    lines = _lines(grid)
    # Sorted, so that not even the rounding depends on the order in which flights come.
    flights = sorted((np.asarray(flight, float) for flight in figures), key=np.ndarray.tobytes)
    residuals, shown = [np.empty((0, count))], [np.empty((0, count), bool)]
    for flight in flights:
        is_shown = np.isfinite(flight).any(axis=1)
        if is_shown.sum() >= _LEAST_PLOTS:
            residuals.append(_less_lines(flight.T, lines))
            shown.append(is_shown[None])
    by_flight, components = np.concatenate(shown), _components(np.concatenate(residuals))
    return Looks(_less_neighbours(components, by_flight.any(axis=0), grid.links).T, by_flight.T)


def _lines(grid: Grid) -> Numbers:
    """Returns the number of each plot's range and column. Off the grid, it has its own."""
    count = len(grid.places)
    lines, used = np.tile(np.arange(count), (2, 1)), count
    for table in grid.whole or grid.blocks:
        lines[:, table[table >= 0]] = np.add(np.nonzero(table >= 0), used)
        used += max(table.shape)
    return lines


def _less_lines(figures: Floats, lines: Numbers) -> Floats:
    """Returns each row of figures less its ranges' and columns' means, and 0 where unknown."""
    known = np.isfinite(figures)
    values = _standardised(np.where(known, figures, 0), known)
    for line in lines:
        sums, counts = (_sums(line, rows)[:, line] for rows in (values, known))
        values = values - known * (counts >= _LEAST_IN_LINE) * sums / np.maximum(counts, 1)
    values = _standardised(values, known)
    return _standardised(values.clip(-_CLIP, _CLIP), known)


def _less_neighbours(rows: Floats, is_shown: NDArray[np.bool_], links: Sequence[Numbers]) -> Floats:
    """Returns each row less its regression on the neighbours' values, which is the local soil."""
    means = []
    for pairs in links:
        pairs = pairs[is_shown[pairs].all(axis=1)]
        plots, others = np.concatenate([pairs, pairs[:, ::-1]]).T
        counts = np.bincount(plots, minlength=len(is_shown))
        means.append(_sums(plots, rows[:, others], len(is_shown)) / np.maximum(counts, 1))
    around = np.stack(means, axis=1)
    slopes = np.linalg.pinv(around @ around.mT, hermitian=True) @ around @ rows[..., None]
    return np.asarray(rows - (slopes.clip(0, 1) * around).sum(axis=1))


def _sums(bins: Numbers, rows: NDArray[Any], least: int = 0) -> Floats:
    return np.array([np.bincount(bins, row, least) for row in rows])


def _standardised(values: Floats, known: NDArray[np.bool_]) -> Floats:
    """Gives each row a mean of 0 and a deviation of 1. One that varies only by rounding is 0."""
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    means = values.sum(axis=1, keepdims=True) / counts
    centred = (values - means) * known
    spread = np.sqrt((centred**2).sum(axis=1, keepdims=True) / counts)
    return np.asarray(centred / np.where(spread > 1e-6 * (1 + np.abs(means)), spread, np.inf))


def _components(residuals: Floats) -> Floats:
    """Returns the principal components, with the largest scaled down."""
    variances, directions = np.linalg.eigh(residuals @ residuals.T)
    kept = np.flatnonzero(variances > 1e-6)[-_MOST_COMPONENTS:]
    if not len(kept):
        return np.zeros((1, len(residuals.T)))
    scales = (variances[kept] + _RIDGE * variances[kept].mean()) ** -0.5
    return np.asarray((directions[:, kept] * scales).T @ residuals)
