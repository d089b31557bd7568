"""Ranking plots by how much more they look like another class than like their own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from baselines.auditing.likeness import Likeness
from baselines.auditing.sample import Sample, Unit

WEAK_AGREEMENT = 0.25  # Under this, looks tell too little for any plot to be flagged.
_UNITS_AT_ONCE = 512
_DEVIATIONS = 3.5 * 1.4826  # 3.5 standard deviations, in median absolute deviations.
_ALWAYS_FLAGGED = 0.2  # The limit is capped, since many errors would widen the deviation.


@dataclass(frozen=True, slots=True)
class Comparison:
    """How a unit looks beside its own class and beside the other class that is nearest."""

    unit: Unit
    score: float  # How much more it looks like another class than like its own.
    replicate: Unit  # The most alike of its own class.
    lookalike: Unit  # The most alike of the class that it resembles.


@dataclass(frozen=True, slots=True)
class Ranking:
    comparisons: list[Comparison]  # The most suspect first.

    @property
    def agreeing(self) -> int:
        """Returns how many units look most like their own class."""
        return sum(each.score < 0 for each in self.comparisons)

    @property
    def agreement(self) -> float:
        """Returns how well looks agree with labels, from 0 (as by chance) to 1 (all agree)."""
        chance = 1 / max(2, len({each.unit.label for each in self.comparisons}))
        return (self.agreeing / len(self.comparisons) - chance) / (1 - chance)

    def flagged(self) -> list[Comparison]:
        """Returns the comparisons whose scores stand out, or none if agreement is weak."""
        if self.agreement < WEAK_AGREEMENT:
            return []
        scores = np.array([each.score for each in self.comparisons])
        middle = np.median(scores)
        limit = middle + _DEVIATIONS * np.median(np.abs(scores - middle))
        limit = np.clip(limit, 0, _ALWAYS_FLAGGED)
        return [each for each in self.comparisons if each.score > limit]


def rank(sample: Sample, likeness: Likeness) -> Ranking:
    """Ranks the units that share a period with a replicate and with another class."""
    return Ranking(sorted(_comparisons(sample.units, likeness), key=lambda each: -each.score))


def _comparisons(units: list[Unit], likeness: Likeness) -> Iterator[Comparison]:
    labels = np.unique([unit.label for unit in units], return_inverse=True)[1]
    classes = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]

    def most_alike(label: int | np.integer, to_units: np.ndarray) -> Unit:
        members = classes[label]
        return units[int(members[np.nanargmax(to_units[members])])]

    for start in range(0, len(units), _UNITS_AT_ONCE):
        alike = likeness.to_all(start, min(len(units), start + _UNITS_AT_ONCE))
        resemblances = np.stack([_nearer_half(alike[:, members]) for members in classes], 1)
        for n, (to_units, to_classes) in enumerate(zip(alike, resemblances, strict=True), start):
            own, to_classes[labels[n]] = to_classes[labels[n]], np.nan
            if not (np.isnan(own) or np.isnan(to_classes).all()):
                other = np.nanargmax(to_classes)
                replicate, lookalike = most_alike(labels[n], to_units), most_alike(other, to_units)
                yield Comparison(units[n], float(to_classes[other] - own), replicate, lookalike)


def _nearer_half(alike: np.ndarray) -> np.ndarray:
    """Returns each row's mean over the most alike half of a class, as the rest may be wrong too."""
    halves = (np.count_nonzero(~np.isnan(alike), axis=1) + 1) // 2
    sums = np.nancumsum(-np.sort(-alike, axis=1), axis=1)[np.arange(len(alike)), halves - 1]
    return np.asarray(sums / np.where(halves, halves, np.nan))
