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
_RIDGE = 0.1  # Of a figure's variance, so that the slightest differences are not blown up.
_LEAST_IN_LINE = 4


class Looks(NamedTuple):
    """One row for each plot of the field."""

    components: Floats  # Zero for a plot that no flight shows.
    is_shown: NDArray[np.bool_]


def plot_looks(grid: Grid, figures: Sequence[NDArray[Any]]) -> Looks:
    """Returns the main components of all flights' figures, less what a plot's place explains."""
    count, lines = len(grid.places), _lines(grid)
    # Sorted, so that not even the rounding depends on the order in which flights come.
    flights = sorted((np.asarray(flight, float) for flight in figures), key=np.ndarray.tobytes)
    flights = [f for f in flights if np.isfinite(f).any(axis=1).sum() >= _LEAST_PLOTS]
    if not flights:
        return Looks(np.zeros((count, 1)), np.zeros(count, bool))
    residuals = np.zeros((len(flights), max(flight.shape[1] for flight in flights), count))
    for rows, flight in zip(residuals, flights, strict=True):
        rows[: flight.shape[1]] = _whitened(_less_lines(flight.T, lines))
    shown = np.array([np.isfinite(flight).any(axis=1) for flight in flights])
    # A plot's mean stands in where it is not shown, so that plots of different days compare.
    means = residuals.sum(axis=0) / np.maximum(shown.sum(axis=0), 1)
    np.copyto(residuals, means, where=~shown[:, None])
    is_shown = np.asarray(shown.any(axis=0))
    components = _components(residuals.reshape(-1, count))
    return Looks(_less_neighbours(components, is_shown, grid.links).T.copy(), is_shown)


def _lines(grid: Grid) -> Numbers:
    """Returns the number of each plot's range and column. Off the grid, it has its own."""
    count = len(grid.places)
    lines, used = np.tile(np.arange(count), (2, 1)), count
    for table in grid.tables:
        lines[:, table[table >= 0]] = np.add(np.nonzero(table >= 0), used)
        used += max(table.shape)
    return lines


def _less_lines(figures: Floats, lines: Numbers) -> Floats:
    """Returns each row of figures less its ranges' and columns' means, and 0 where unknown."""
    known = np.isfinite(figures)
    values = _standardised(np.where(known, figures, 0), known)
    effects, free = [], known.sum(axis=1) - 1.0
    for line in lines:
        sums, counts = (_sums(line, rows) for rows in (values, known))
        is_long = counts >= _LEAST_IN_LINE
        means = known * (is_long * sums / np.maximum(counts, 1))[:, line]
        spent = np.maximum(is_long.sum(axis=1) - 1, 0)
        values, free = values - means, free - spent
        effects.append((means, spent))
    noise = (values**2).sum(axis=1) / np.maximum(free, 1)
    # The share of the means that noise explains goes back, since it holds the genotypes too.
    for means, spent in effects:
        share = noise * spent / np.maximum((means**2).sum(axis=1), 1e-12)
        values = values + means * np.minimum(share, 1)[:, None]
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


def _whitened(rows: Floats) -> Floats:
    """Takes the correlations out of one flight's figures, so that what they share counts once."""
    variances, directions = np.linalg.eigh(rows @ rows.T / max((rows**2).sum() / len(rows), 1))
    return np.asarray(directions / np.sqrt(variances + _RIDGE) @ directions.T @ rows)


def _components(rows: Floats) -> Floats:
    """Returns the largest principal components."""
    return np.asarray(np.linalg.eigh(rows @ rows.T)[1][:, -_MOST_COMPONENTS:].T @ rows)
