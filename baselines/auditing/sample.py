"""Choosing the plots to compare, and a few images of each on a few dates."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from terraprep.dataset import TerraprepError, spread
from terraprep.dataset.reader import Reader
from terraprep.dataset.schema import Row

_MOST_PERIODS = 8
_PERIOD_DAYS = 4  # The gantry can take days to cover the field, and plants change in a week.
_IMAGES_PER_PERIOD = 3
_IMAGES_PER_PLANT = 8
_POOR_LIGHT = {"underexposed", "overexposed"}


@dataclass(frozen=True, slots=True)
class Unit:
    """One thing that the audit compares: a plot or, in a collection of photographs, a plant."""

    name: str
    label: str
    split: str
    images: dict[str, list[Row]]  # By period. Only images of one period are compared.

    def rows(self) -> list[Row]:
        return [row for rows in self.images.values() for row in rows]


@dataclass(frozen=True, slots=True)
class Sample:
    """The units to compare, with the images chosen for each."""

    noun: str
    units: list[Unit]
    periods: list[str]
    refined_by: str | None = None  # A column that divides each class into its true replicates.

    def class_sizes(self) -> Counter[str]:
        return Counter(unit.label for unit in self.units)


def sample_of(reader: Reader) -> Sample:
    labelled = [
        (split, row)
        for split, rows in reader.rows.items()
        for row in rows
        if row["label"] is not None
    ]
    column = "plot" if any(row["plot"] for _, row in labelled) else "observation"
    labelled = [(split, row) for split, row in labelled if row.get(column)]
    if not labelled:
        raise TerraprepError(
            f"{reader.info.name} does not say which plot or plant its labelled images show, so "
            "they have no replicates. Give --data a dataset that does."
        )
    starts = _period_starts({row["date"] for _, row in labelled if row["date"]})
    refined_by = (
        _refining_column(reader, [row for _, row in labelled]) if column == "plot" else None
    )
    units: dict[tuple[str, str], Unit] = {}
    seen_in: dict[str, set[str]] = defaultdict(set)
    for split, row in labelled:
        # A plant is photographed on a day of its own, so like parts are compared instead.
        period = starts.get(row["date"], row["source"]) if column == "plot" else row["content"]
        label = reader.info.classes[row["label"]] + (f" ({row[refined_by]})" if refined_by else "")
        unit = units.setdefault((row[column], label), Unit(row[column], label, split, {}))
        if unit.split == split:
            unit.images.setdefault(period or "", []).append(row)
            seen_in[period or ""].add(unit.name)
    periods = _covering_periods(seen_in) if column == "plot" else sorted(seen_in)
    most = _IMAGES_PER_PERIOD if column == "plot" else _IMAGES_PER_PLANT
    sampled = [
        replace(u, images={p: _best_images(u.images[p], most) for p in periods if p in u.images})
        for _, u in sorted(units.items())
    ]
    noun, sizes = "plot" if column == "plot" else "plant", Counter(unit.label for unit in sampled)
    if len(sizes) < 2 or max(sizes.values()) < 2:
        raise TerraprepError(
            f"An audit needs two classes, and a class with two labelled {noun}s. "
            f"{reader.info.name} has {len(sampled):,} in {len(sizes):,} classes. Add replicates."
        )
    return Sample(noun, sampled, periods, refined_by)


def _refining_column(reader: Reader, rows: list[Row]) -> str | None:
    """Returns the genotype column, if it divides the classes into smaller sets of replicates.

    Plots of one marker or treatment look alike only where they share a genotype.
    """
    for column in filter(None, ("cultivar", reader.info.column_for("group_column"))):
        sizes = Counter({row["plot"]: (row["label"], row[column]) for row in rows}.values())
        is_finer = len(sizes) > len({label for label, _ in sizes})
        if is_finer and 2 * sum(size for size in sizes.values() if size > 1) > sizes.total():
            return column
    return None


def _period_starts(days: set[date]) -> dict[date, str]:
    starts: dict[date, str] = {}
    first = date.min
    for day in sorted(days):
        if (day - first).days >= _PERIOD_DAYS:
            first = day
        starts[day] = str(first)
    return starts


def _covering_periods(seen_in: dict[str, set[str]]) -> list[str]:
    """Returns well-covered periods across the season, and any that a plot needs to be seen."""
    widest = max(map(len, seen_in.values()))
    chosen = spread([p for p in sorted(seen_in) if 2 * len(seen_in[p]) >= widest], _MOST_PERIODS)
    seen = set[str]().union(*(seen_in[period] for period in chosen))
    for period in sorted(seen_in, key=lambda period: (-len(seen_in[period]), period)):
        if not seen_in[period] <= seen:
            chosen.append(period)
            seen |= seen_in[period]
    return sorted(chosen)


def _best_images(rows: Sequence[Row], most: int) -> list[Row]:
    """Returns up to `most` images, avoiding slivers and bad light while there are others."""
    lit = [row for row in rows if _POOR_LIGHT.isdisjoint(row["flags"] or ())] or rows
    largest = max(row["width"] * row["height"] for row in lit)
    return spread([row for row in lit if 2 * row["width"] * row["height"] >= largest], most)
