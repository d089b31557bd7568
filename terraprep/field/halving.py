"""Parting units of plots into two sides that are far apart, and that halve every stratum."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from terraprep.geometry.ground import Points

Counts = NDArray[np.int_]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]

_BEARINGS = np.radians(np.arange(0, 360, 15))  # North first, which settles ties.
_DIRECTIONS = np.array([np.sin(_BEARINGS), np.cos(_BEARINGS)])
_CUT_SLACK = 0.1  # The imbalance, as a share of the plots, that is accepted for a wider gap.
_CLASS_SLACK, _TREATMENT_SLACK = 0.2, 1 / 3  # The sides may differ by this share at no cost.
_PATIENCE = 24  # Moves that bring no gain, after which the search turns back.


@dataclass(frozen=True, slots=True)
class Strata:
    """How many plots of each stratum each unit has, with one entry for each such pair.

    A stratum is a class, or the part of a class that had one level of a treatment.
    """

    unit: Counts
    stratum: Counts
    count: Counts
    total: Floats  # These three are of the entry's stratum.
    class_total: Floats
    is_class: Flags

    def trained(self, in_train: Flags) -> Floats:
        """Returns how many plots of each entry's stratum are trained on."""
        counts = np.bincount(self.stratum, self.count * in_train[self.unit])
        return counts[self.stratum].astype(float)

    def costs(self, trained: Floats) -> Floats:
        """Returns how bad each entry's stratum is: a lost class, a lopsided one, then the rest."""
        gap = np.abs(2 * trained - self.total)
        slack = np.where(self.is_class, _CLASS_SLACK, _TREATMENT_SLACK) * self.total
        uneven = (np.maximum(gap - np.maximum(1, slack), 0) / self.total) ** 2
        of_class = 10 * uneven + 100 * (5 * gap >= 2 * self.total) + 1000 * (gap == self.total)
        costs: Floats = np.where(self.is_class, of_class, uneven * self.total / self.class_total)
        return costs

    def cost(self, in_train: Flags) -> float:
        return round(float(self.costs(self.trained(in_train)) @ (self.count / self.total)), 9)

    def changes(self, in_train: Flags) -> Floats:
        """Returns what it would add to the cost to move each unit alone to the other side."""
        trained = self.trained(in_train)
        moved = trained + np.where(in_train[self.unit], -self.count, self.count)
        added = self.costs(moved) - self.costs(trained)
        return np.bincount(self.unit, added).astype(float).round(9)


def halve(strata: Strata, sizes: Counts, centres: Points) -> Flags:
    """Returns which units are trained on: those beyond a line, but for any that balance moves."""
    along = (centres @ _DIRECTIONS).round(3)
    order = np.argsort(-along, axis=0, kind="stable")
    scores = _cut_scores(sizes[order], np.take_along_axis(along, order, axis=0))
    ranks, cuts, tried = np.argsort(order, axis=0), scores.argmax(axis=0), {}
    for direction in np.argsort(-scores.max(axis=0), kind="stable").tolist():
        in_train: Flags = ranks[:, direction] <= cuts[direction]
        tried[direction] = strata.cost(in_train)
        if not tried[direction] or len(sizes) == 2:
            return in_train
    direction = min(tried, key=lambda direction: tried[direction])
    beyond = cuts[direction] + 0.5 - ranks[:, direction]
    in_train = _balanced(strata, beyond > 0, np.argsort(np.abs(beyond), kind="stable"))
    return in_train if 2 * sizes[in_train].sum() >= sizes.sum() else ~in_train


def _cut_scores(sizes: Counts, along: Floats) -> Floats:
    """Scores each place to cut in each direction, given the units in the order of each."""
    taken, total = sizes.cumsum(axis=0)[:-1], sizes[:, 0].sum()
    surplus = np.where(2 * taken >= total, 2 * taken - total, np.inf)  # Training gets the odd one.
    allowed = surplus <= surplus.min() + _CUT_SLACK * total
    ahead = (along * sizes).cumsum(axis=0)
    between_means = ahead[:-1] / taken - (ahead[-1] - ahead[:-1]) / (total - taken)
    gap = along[:-1] - along[1:]
    # Of a cut and its mirror image, the one that trains on the north, as Sorghum-100 does.
    score = gap + 0.1 * between_means + 1e-4 * (_DIRECTIONS[1] > 0)
    return np.where(allowed, score, -np.inf)


def _balanced(strata: Strata, in_train: Flags, nearest_first: Counts) -> Flags:
    """Moves units across the line while that lowers the cost, the nearest among equals first."""
    cost, at_once = strata.cost(in_train), len(in_train) // 16
    while cost and at_once > 1:  # One at a time would be too slow for thousands.
        changes = strata.changes(in_train)[nearest_first]
        moved = in_train.copy()
        moved[nearest_first[np.argsort(changes, kind="stable")[:at_once]]] ^= True
        if (after := strata.cost(moved)) < cost:
            in_train, cost = moved, after
        else:
            at_once //= 2
    while cost:
        moved, after = _best_of_a_pass(strata, in_train, nearest_first)
        if after >= cost:
            break
        in_train, cost = moved, after
    return in_train


def _best_of_a_pass(strata: Strata, start: Flags, nearest_first: Counts) -> tuple[Flags, float]:
    """Moves each unit at most once, also uphill so as to find swaps, as Kernighan and Lin do."""
    best, least, in_train, fruitless = start, strata.cost(start), start, 0
    while least and fruitless < _PATIENCE and (in_train == start).any():
        changes = np.where(in_train == start, strata.changes(in_train), np.inf)
        in_train = in_train.copy()
        in_train[nearest_first[changes[nearest_first].argmin()]] ^= True
        fruitless += 1
        if (cost := strata.cost(in_train)) < least:
            best, least, fruitless = in_train, cost, 0
    return best, least
