"""The usual ways in which labels land on the wrong plots, and how each is mended."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from terraprep.field.replicates.grid import Grid, Numbers

_SHIFTS = [(1, 0), (0, 1), (2, 0), (0, 2), (1, 1), (1, -1)]  # And their opposites.
_COMPASS = (
    "north",
    "north-east",
    "east",
    "south-east",
    "south",
    "south-west",
    "west",
    "north-west",
)

Walk = Callable[[Numbers], Numbers]  # Lists a table's cells in the order of one numbering.


@dataclass(frozen=True, slots=True, eq=False)
class Mistake:
    """Another layout of the labels, which is the true one if this mistake was made."""

    name: str  # A clause, as is the next.
    remedy: str
    belongs_on: Numbers  # For each plot, the one on whose ground its label belongs.
    shift_m: tuple[float, float] | None = None


def usual_mistakes(grid: Grid, is_entry: NDArray[np.bool_]) -> list[Mistake]:
    """Returns each different layout that a usual mistake would explain, or none with no grid."""
    if 2 * sum(np.count_nonzero(table >= 0) for table in grid.tables) < len(is_entry):
        return []
    found: list[Mistake] = []
    for tables, where in ((grid.whole, ""), (grid.blocks, "in each block, ")):
        if tables:
            found += _misnumberings(grid, tables, where, is_entry)
    found += [_shift(grid, (way * a, way * b)) for a, b in _SHIFTS for way in (1, -1)]
    distinct: dict[bytes, Mistake] = {}
    for mistake in found:
        ground = mistake.belongs_on[is_entry]
        if (ground >= 0).any() and (ground != np.flatnonzero(is_entry)).any():
            distinct.setdefault(ground.tobytes(), mistake)
    return list(distinct.values())


def _shift(grid: Grid, move: tuple[int, int]) -> Mistake:
    metres = np.array(move) @ grid.steps
    east, north = (metres.round(2) + 0.0).tolist()
    parts = [
        f"{('one', 'two')[abs(count) - 1]} {line}{'s' if abs(count) > 1 else ''} "
        f"too far {_direction(-count * step)}"
        for count, line, step in zip(move, ("column", "range"), grid.steps, strict=True)
        if count
    ]
    return Mistake(
        f"the map lies {' and '.join(parts)}",
        f"add {east},{north} to --offset",
        grid.plots_at(move),
        (east, north),
    )


def _misnumberings(
    grid: Grid, tables: list[Numbers], where: str, is_entry: NDArray[np.bool_]
) -> Iterator[Mistake]:
    # A gap, a border plot or one with no label may have had a number in the book, or not.
    numbered = [(t >= 0) & is_entry[t] for t in tables]
    trimmed = [_trimmed(t, n) for t, n in zip(tables, numbered, strict=True) if n.any()]
    ways = [[(table, np.ones(table.size, bool)) for table in tables]]
    if not all(cells.all() for cells in numbered):
        ways.append([(table, np.ones(table.size, bool)) for table in trimmed])
        ways.append([(table, ((table >= 0) & is_entry[table]).ravel()) for table in trimmed])
    for name, remedy, given, true in _numberings(grid):
        for way in ways:
            belongs_on = np.arange(len(is_entry))
            for table, has_number in way:
                cells = np.arange(table.size).reshape(table.shape)
                orders = given(cells).ravel(), true(cells).ravel()
                plots, ground = (table.ravel()[order[has_number[order]]] for order in orders)
                belongs_on[plots[plots >= 0]] = ground[plots >= 0]
            yield Mistake(where + name, where + remedy, belongs_on)


def _numberings(grid: Grid) -> Iterator[tuple[str, str, Walk, Walk]]:
    """Yields each mistake's name and remedy, with the given numbering and the true one."""
    east, north = map(_direction, grid.steps)
    west, south = map(_direction, -grid.steps)
    yield (
        "the columns are counted from the wrong side",
        f"reverse the order of the plots in every range, {west} for {east}",
        np.asarray,
        np.fliplr,
    )
    yield (
        "the ranges are counted from the wrong end",
        f"reverse the order of the ranges, {south} for {north}",
        np.asarray,
        np.flipud,
    )
    yield (
        "the plots are counted from the opposite corner",
        "reverse the order of both the ranges and the columns",
        np.asarray,
        np.flip,
    )
    for line, side, walk in (("range", south, np.asarray), ("column", west, np.transpose)):
        for first, ordinal in ((1, "second"), (0, "first")):
            yield (
                f"serpentine and raster order are confused, so every other {line} runs backwards",
                f"reverse the order of the plots in every other {line}, starting with the "
                f"{ordinal} from the {side}",
                walk,
                _serpentine(walk, first),
            )
    corners: list[tuple[str, Walk, Walk]] = [
        (f"{south} range's {west}", np.asarray, np.transpose),
        (f"{south} range's {east}", np.fliplr, lambda cells: np.fliplr(cells).T),
    ]
    for corner, by_range, by_column in corners:
        for now, then, given, true in (
            ("range", "column", by_range, by_column),
            ("column", "range", by_column, by_range),
        ):
            yield (
                "the ranges and the columns are swapped",
                f"list the labels {now} by {now} from the {corner} end, and lay them out "
                f"{then} by {then} from the same corner",
                given,
                true,
            )


def _serpentine(walk: Walk, first: int) -> Walk:
    def turning(cells: Numbers) -> Numbers:
        lines = walk(cells).copy()
        lines[first::2] = lines[first::2, ::-1]
        return lines

    return turning


def _trimmed(table: Numbers, numbered: NDArray[np.bool_]) -> Numbers:
    return table[np.ix_(numbered.any(axis=1), numbered.any(axis=0))]


def _direction(metres: NDArray[np.float64]) -> str:
    return _COMPASS[round(math.atan2(*metres) / (math.pi / 4)) % 8]
