"""Dividing any field's plots into train and test."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from terraprep.geometry.ground import Points

Sides = dict[int, bool]  # Whether each plot is for training. A plot left out is absent.

_BEARINGS = np.radians(np.arange(0, 360, 15))  # North first, which settles ties.
_DIRECTIONS = np.array([np.sin(_BEARINGS), np.cos(_BEARINGS)])
_BALANCE_SLACK = 0.1  # The imbalance, as a share of a class, that is accepted for a wider gap.
_LOPSIDED = 0.3


@dataclass(frozen=True, slots=True)
class Trial:
    """What the split needs to know of a field's plots, which are given by number."""

    labels: dict[int, str]  # Of the plots that may be used.
    groups: dict[int, str]
    centres: Points
    touching: Sequence[tuple[int, int]]

    @property
    def twins(self) -> list[tuple[int, int]]:
        """Returns the pairs that touch and share a label: most likely rows of one plot."""
        labels = self.labels
        return [(a, b) for a, b in self.touching if a in labels and labels[a] == labels.get(b)]


def split_apart(trial: Trial) -> Sides:
    """Puts about half of each class on each side, with the sides far apart in the field."""
    mates = links_by_kind(trial.groups.items())
    sides = _split_units(trial, _components(trial.labels, [*trial.twins, *mates]))
    # With few labels, twins chain most groups into one unit. Some twins are then split or dropped.
    lopsided = {
        label for label, share in _smaller_shares(trial, sides).items() if share < _LOPSIDED
    }
    if not (trial.groups and lopsided):
        return sides
    loose = [(a, b) for a, b in trial.twins if trial.labels[a] not in lopsided]
    units = _components(trial.labels, [*loose, *mates])
    return drop_split_twins(trial, _reunite_twins(trial, units, _split_units(trial, units)))


def drop_split_twins(trial: Trial, sides: Sides) -> Sides:
    """Leaves out plots until no twins lie on different sides."""
    across: dict[int, set[int]] = defaultdict(set)
    for a, b in trial.twins:
        if a in sides and b in sides and sides[a] != sides[b]:
            across[a].add(b)
            across[b].add(a)
    kept = dict(sides)
    counts = Counter((trial.labels[plot], side) for plot, side in sides.items())
    for plot in sorted(across, key=lambda plot: (-len(across[plot]), plot)):
        for twin in sorted(across[plot]):
            if plot in kept and twin in kept:
                label = trial.labels[plot]
                out = max(plot, twin, key=lambda p: (len(across[p]), counts[label, kept[p]], -p))
                counts[label, kept.pop(out)] -= 1
    return kept


def _split_units(trial: Trial, units: list[list[int]]) -> Sides:
    """Gives each unit of plots one side. Classes that share a unit are split as one problem."""
    kinds = ((number, trial.labels[plot]) for number, unit in enumerate(units) for plot in unit)
    sides: Sides = {}
    for numbers in _components(range(len(units)), links_by_kind(kinds)):
        related = [units[number] for number in numbers]
        labels = sorted({trial.labels[plot] for unit in related for plot in unit})
        place = {label: number for number, label in enumerate(labels)}
        counts = np.zeros((len(related), len(labels)), int)
        for number, unit in enumerate(related):
            np.add.at(counts[number], [place[trial.labels[plot]] for plot in unit], 1)
        centres = np.array([trial.centres[unit].mean(axis=0) for unit in related])
        in_train = _balanced(counts, _widest_cut(counts.sum(axis=1), centres))
        for unit, side in zip(related, in_train.tolist(), strict=True):
            sides |= dict.fromkeys(unit, side)
    return sides


def _widest_cut(sizes: NDArray[np.int_], centres: Points) -> NDArray[np.bool_]:
    """Returns which units lie beyond the straight line that best parts them into halves."""
    if len(sizes) == 1:
        return np.ones(1, bool)
    along = (centres @ _DIRECTIONS).round(3)
    order = np.argsort(-along, axis=0, kind="stable")
    along = np.take_along_axis(along, order, axis=0)
    taken, total = sizes[order].cumsum(axis=0)[:-1], sizes.sum()
    surplus = np.where(2 * taken >= total, 2 * taken - total, np.inf)  # Training gets the odd one.
    allowed = surplus <= surplus.min() + _BALANCE_SLACK * total
    ahead = (along * sizes[order]).cumsum(axis=0)
    between_means = ahead[:-1] / taken - (ahead[-1] - ahead[:-1]) / (total - taken)
    gap = along[:-1] - along[1:]
    # Of a cut and its mirror image, the one that trains on the north, as Sorghum-100 does.
    score = gap + 0.1 * between_means + 1e-4 * (_DIRECTIONS[1] > 0)
    direction, cut = divmod(int(np.where(allowed, score, -np.inf).T.argmax()), len(gap))
    return np.isin(np.arange(len(sizes)), order[: cut + 1, direction])


def _balanced(counts: NDArray[np.int_], in_train: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Moves units between the sides to balance classes that a straight line could not halve."""
    totals = counts.sum(axis=0)

    def cost(trained: NDArray[np.int_]) -> NDArray[np.float64]:
        excess = np.abs(2 * trained - totals) - np.maximum(1, 2 * _BALANCE_SLACK * totals)
        costs: NDArray[np.float64] = ((excess.clip(0) / totals) ** 2).sum(axis=-1)
        return costs

    while True:
        trained = counts[in_train].sum(axis=0)
        after = cost(trained + np.where(in_train[:, None], -counts, counts))
        if after.min() >= cost(trained):
            return in_train
        in_train[after.argmin()] ^= True


def _reunite_twins(trial: Trial, units: list[list[int]], sides: Sides) -> Sides:
    """Moves a unit to the side where most of its twins are, while its classes stay balanced."""
    twins = defaultdict(list)
    for a, b in trial.twins:
        twins[a].append(b)
        twins[b].append(a)
    sides, totals = dict(sides), Counter(trial.labels.values())
    counts = Counter((trial.labels[plot], side) for plot, side in sides.items())
    moved = True
    while moved:
        moved = False
        for unit in units:
            side, members = sides[unit[0]], set(unit)
            around = [sides[twin] for plot in unit for twin in twins[plot] if twin not in members]
            own = Counter(trial.labels[plot] for plot in unit)
            can_spare = all(
                counts[label, side] - count >= (0.5 - _BALANCE_SLACK / 2) * totals[label]
                for label, count in own.items()
            )
            if can_spare and around.count(side) < around.count(not side):
                for label, count in own.items():
                    counts[label, side] -= count
                    counts[label, not side] += count
                sides |= dict.fromkeys(unit, not side)
                moved = True
    return sides


def _smaller_shares(trial: Trial, sides: Sides) -> dict[str, float]:
    counts = Counter((trial.labels[plot], side) for plot, side in sides.items())
    return {
        label: min(counts[label, True], counts[label, False]) / total
        for label, total in Counter(trial.labels.values()).items()
    }


def links_by_kind(kinds: Iterable[tuple[int, Hashable]]) -> list[tuple[int, int]]:
    """Links each item to the first of its kind."""
    first: dict[Hashable, int] = {}
    return [(first.setdefault(kind, item), item) for item, kind in kinds]


def _components(items: Iterable[int], links: Iterable[tuple[int, int]]) -> list[list[int]]:
    members = {item: [item] for item in items}
    for a, b in links:
        if members[a] is not members[b]:
            smaller, larger = sorted((members[a], members[b]), key=len)
            larger += smaller
            members |= dict.fromkeys(smaller, larger)
    return sorted(map(sorted, {id(each): each for each in members.values()}.values()))
