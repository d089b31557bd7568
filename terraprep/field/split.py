"""Dividing any field's plots into train and test."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np

from terraprep.field.balance import is_lopsided, train_shares
from terraprep.field.halving import Strata, halve
from terraprep.field.links import Link, components, links_by_kind
from terraprep.field.trial import Sides, Trial
from terraprep.tables.sheet import Cell

_Stratum = tuple[str, str | None, Cell]  # A label, with or without a treatment and its level.

_MOST_TREATMENTS = 4  # A book may have hundreds of columns that could be one.
_LEAST_OF_A_CLASS, _LEAST_OF_A_LEVEL = 0.45, 1 / 3  # What a side keeps when twins are reunited.


def split_apart(trial: Trial) -> Sides:
    """Puts about half of each class on each side, with the sides far apart in the field."""
    sides = _split(trial, loose=())
    # With few labels, neighbours chain most of a class into one unit, which must then be cut.
    before = train_shares(trial.labels, sides)
    tied = {trial.labels[plot] for plot, _ in trial.ties}
    loose = {label for label in tied if is_lopsided(before[label])}
    while loose:
        cut = _split(trial, loose)
        after = train_shares(trial.labels, cut)
        helped = {k for k in loose if abs(after.get(k, 0) - 0.5) < abs(before[k] - 0.5)}
        if helped == loose:
            return cut
        loose = helped
    return sides


def drop_split_twins(trial: Trial, sides: Sides) -> Sides:
    """Leaves out plots until no twins, and no rows of one plot, lie on different sides."""
    kept = dict(sides)
    counts = Counter((trial.labels[plot], side) for plot, side in sides.items())
    for rows in trial.whole_plots:
        label, found = trial.labels[rows[0]], Counter(kept[row] for row in rows if row in kept)
        if len(found) > 1:
            side = min(found, key=lambda side: (found[side], -counts[label, side]))
            for row in (row for row in rows if kept.get(row) == side):
                counts[label, kept.pop(row)] -= 1
    across: dict[int, set[int]] = defaultdict(set)
    for a, b in trial.twins:
        if a in kept and b in kept and kept[a] != kept[b]:
            across[a].add(b)
            across[b].add(a)

    def dispensable(plot: int) -> tuple[bool, int, int, int]:
        own, other = (counts[trial.labels[plot], side] for side in (kept[plot], not kept[plot]))
        is_needed = own <= other and is_lopsided((own - 1) / (own + other - 1))
        return not is_needed, len(across[plot]), own, -plot

    for plot in sorted(across, key=lambda plot: (-len(across[plot]), plot)):
        for twin in sorted(across[plot]):
            if plot in kept and twin in kept:
                out = max(plot, twin, key=dispensable)
                counts[trial.labels[out], kept.pop(out)] -= 1
    return kept


def _split(trial: Trial, loose: Collection[str]) -> Sides:
    """Splits with neighbours of one label together, apart from those of the `loose` labels."""
    labels, ties = trial.labels, trial.ties
    units = trial.units([(a, b) for a, b in ties if labels[a] not in loose])
    treatments = list(islice(trial.treatments.items(), _MOST_TREATMENTS))
    strata = [
        Counter[_Stratum]((labels[plot], None, None) for plot in unit)
        + Counter((labels[plot], name, cells[plot]) for name, cells in treatments for plot in unit)
        for unit in units
    ]
    sides = _split_units(trial, units, strata)
    return drop_split_twins(trial, _reunited(ties, units, strata, sides)) if loose else sides


def _split_units(trial: Trial, units: list[list[int]], strata: list[Counter[_Stratum]]) -> Sides:
    """Gives each unit of plots one side. Classes that share a unit are split as one problem."""
    kinds = ((number, trial.labels[plot]) for number, unit in enumerate(units) for plot in unit)
    sizes = np.array([len(unit) for unit in units])
    places = trial.centres[[plot for unit in units for plot in unit]]
    centres = np.add.reduceat(places, sizes.cumsum() - sizes) / sizes[:, None]
    sides: Sides = {}
    for numbers in components(range(len(units)), links_by_kind(kinds)):
        in_train = [True]
        if len(numbers) > 1:
            table = _as_table([strata[number] for number in numbers])
            in_train = halve(table, sizes[numbers], centres[numbers]).tolist()
        for number, side in zip(numbers, in_train, strict=True):
            sides |= dict.fromkeys(units[number], side)
    return sides


def _as_table(units: list[Counter[_Stratum]]) -> Strata:
    totals, numbers = Counter[_Stratum](), dict[_Stratum, int]()
    for unit in units:
        totals.update(unit)
    entries = []
    for place, unit in enumerate(units):
        for key, count in unit.items():
            number, of_class = numbers.setdefault(key, len(numbers)), totals[key[0], None, None]
            entries.append((place, number, count, totals[key], of_class, key[1] is None))
    place, stratum, count, total, class_total, is_class = np.array(entries).T
    return Strata(place, stratum, count, 1.0 * total, 1.0 * class_total, is_class > 0)


def _reunited(
    ties: Sequence[Link], units: list[list[int]], strata: list[Counter[_Stratum]], sides: Sides
) -> Sides:
    """Moves a unit to the side where most of its ties are, while its strata stay balanced."""
    tied = defaultdict(list)
    for a, b in ties:
        tied[a].append(b)
        tied[b].append(a)
    sides, counts = dict(sides), {True: Counter[_Stratum](), False: Counter[_Stratum]()}
    for unit, own in zip(units, strata, strict=True):
        counts[sides[unit[0]]].update(own)
    least = {
        key: total * (_LEAST_OF_A_CLASS if key[1] is None else _LEAST_OF_A_LEVEL)
        for key, total in (counts[True] + counts[False]).items()
    }
    moved = True
    while moved:
        moved = False
        for unit, own in zip(units, strata, strict=True):
            side, members = sides[unit[0]], set(unit)
            around = [sides[other] for plot in unit for other in tied[plot] if other not in members]
            if around.count(side) < around.count(not side) and all(
                counts[side][key] - count >= least[key] for key, count in own.items()
            ):
                counts[side].subtract(own)
                counts[not side].update(own)
                sides |= dict.fromkeys(unit, not side)
                moved = True
    return sides
