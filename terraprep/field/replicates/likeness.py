"""How much more alike one layout's replicates look than shuffled labels would make them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from terraprep.field.replicates.grid import Grid, Numbers, connected
from terraprep.field.replicates.looks import Floats, Looks

_LEAST_UNITS = 4
_BATCH_VALUES = 200_000  # Stays in the processor's cache.


@dataclass(frozen=True, slots=True, eq=False)
class Likeness:
    """The summed cosines between replicates, where each patch of one genotype counts once."""

    units: Floats  # Each patch's look, with a length of 1. Those that have replicates come first.
    sizes: Numbers  # Of the replicated groups, in that order, smallest first.
    plots: int  # In those groups.
    mean: float  # Over all shuffles, as is the next.
    deviation: float
    score: float

    @classmethod
    def of(cls, looks: Looks, groups: Numbers, grid: Grid) -> "Likeness | None":
        """Scores the layout that puts these groups on the plots, if a shuffle would change it."""
        groups, links = np.where(looks.is_shown, groups, -1), np.concatenate(grid.links)
        one, other = groups[links].T
        # Neighbours with one label were seldom randomised apart, and share their soil.
        patches = connected(len(groups), links[(one == other) & (one >= 0)])
        plots = np.flatnonzero(groups >= 0)
        firsts = plots[patches[plots] == plots]
        sizes = np.bincount(groups[firsts])
        if len(firsts) < _LEAST_UNITS or not 2 <= sizes.max() < len(firsts):
            return None
        size_of = sizes[groups[plots]]
        plots = plots[np.lexsort((patches[plots], groups[plots], size_of, size_of == 1))]
        starts = np.flatnonzero(patches[plots] == plots)
        values = looks.components[plots]
        units = np.add.reduceat(values - values.mean(axis=0), starts)
        units /= np.maximum(np.linalg.norm(units, axis=1, keepdims=True), 1e-12)
        sizes = np.sort(sizes[sizes > 1])
        mean, variance = _moments(units, sizes)
        if variance < 1e-9:
            return None
        deviation = math.sqrt(variance)
        score = (float(_cosines(units, sizes)) - mean) / deviation
        return cls(units, sizes, int((size_of > 1).sum()), mean, deviation, score)

    def p_value(self, shuffles: int) -> float:
        """Returns the chance that shuffled labels score as well.

        It is the share of shuffles that do, or the tail of a gamma distribution with their skew
        if that is more, since the tail reaches further than any number of shuffles can.
        """
        random, scores = np.random.default_rng(0), []
        batch = min(shuffles, max(1, _BATCH_VALUES // self.units.size))
        places = np.tile(np.arange(len(self.units)), (batch, 1))
        for _ in range(shuffles // batch):
            drawn = random.permuted(places, axis=1)[:, : self.sizes.sum()]
            scores.append(_cosines(self.units.take(drawn.T, axis=0), self.sizes))
        chance = (np.concatenate(scores) - self.mean) / self.deviation
        centred = chance - chance.mean()
        skew = float(np.mean(centred**3) / max(centred.std() ** 3, 1e-12))
        return max(float(np.mean(chance >= self.score - 1e-9)), _gamma_tail(self.score, skew))


def _cosines(units: NDArray[Any], sizes: Numbers) -> Floats:
    """Sums, over the units, the mean product with their replicates. Middle axes are kept."""
    total, start = np.zeros(units.shape[1:-1]), 0
    for size, count in enumerate(np.bincount(sizes).tolist()):
        if count:
            members = units[start : start + size * count]
            sums = members.reshape(count, size, *units.shape[1:]).sum(axis=1)
            total += (_squares(sums) - _squares(members)) / (size - 1)
            start += size * count
    return total


def _squares(values: NDArray[Any]) -> Any:
    return np.einsum("i...j,i...j->...", values, values)


def _moments(units: Floats, sizes: Numbers) -> tuple[float, float]:
    """Returns the exact mean and variance of `_cosines` over all shuffles (Mantel's formulas)."""
    n, replicated = len(units), float(sizes.sum())
    own = (units**2).sum(axis=1)
    rows = units @ units.sum(axis=0) - own

    def spreads(total: float, of_rows: float, of_cells: float) -> tuple[float, float]:
        """Divides a table's sum of squares into its rows' part and the rest."""
        between = of_rows - total**2 / n
        return between, of_cells - total**2 / (n * (n - 1)) - 2 * between / (n - 2)

    weights = spreads(replicated, replicated, (sizes / (sizes - 1)).sum())
    cosines = spreads(rows.sum(), rows @ rows, ((units.T @ units) ** 2).sum() - own @ own)
    variance = 4 * weights[0] * cosines[0] / ((n - 2) ** 2 * (n - 1))
    variance += 2 * weights[1] * cosines[1] / (n * (n - 3))
    return float(replicated * rows.sum() / (n * (n - 1))), float(variance)


def _gamma_tail(score: float, skew: float) -> float:
    """Returns the upper tail by Wilson and Hilferty's cube root. A skew to the left counts as 0."""
    skew = max(skew, 1e-3)
    normal = 6 / skew * (math.cbrt(1 + skew * score / 2) - 1) + skew / 6
    return math.erfc(normal / math.sqrt(2)) / 2
