"""Finding each plot's neighbours, range and column from the outlines alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from terraprep.geometry.ground import Points, Shapes
from terraprep.geometry.layout import Layout
from terraprep.geometry.turned import plot_axes

Numbers = NDArray[np.intp]  # Of plots, groups or lines. -1 is none.

_SAMPLED_PLOTS = 15
_WIDEST_ALLEY_M = 6
_BLOCK_GAP = 2.2  # In pitches, so that one missing range does not part two blocks.
_LINE_GAP = 0.4  # In pitches, as is the next.
_WIDEST_LINE = 0.7
_LEAST_FILLED = 0.3


@dataclass(frozen=True, eq=False)
class Grid:
    """How a field's plots lie to each other. Axis 0 runs along a range, and axis 1 up a column."""

    steps: Points  # From a plot to the next on each axis, in metres east and north.
    places: Points  # Of the plots' middles, in steps.
    links: tuple[Numbers, Numbers]  # For each axis, rows of a plot and the next one.
    is_usual: NDArray[np.bool_]  # False for a plot of another size, such as a strip of border.

    @classmethod
    def of(cls, layout: Layout) -> "Grid":
        """Returns the grid of a layout's commonest direction and size of plot."""
        areas = shapely.area(layout.outlines)
        is_usual = np.abs(np.log2(areas / np.sort(areas)[len(areas) // 2])) < 1.2
        axes, size = _axes_and_size(layout.outlines[is_usual])
        steps, links = axes * size[:, None], []
        places = layout.centres @ np.linalg.inv(steps)
        for axis in (0, 1):
            pairs = _next_plots(places, axis, 2 + _WIDEST_ALLEY_M / size[axis])
            apart = layout.centres[pairs[:, 1]] - layout.centres[pairs[:, 0]]
            if len(pairs):
                lengths = np.hypot(*apart.T)
                pitch = np.sort(lengths)[(len(lengths) - 1) // 2]
                # A mean of steps, unlike a plot's own side, stays true over a long range.
                steps[axis] = apart[np.abs(lengths / pitch - 1) < 0.3].mean(axis=0)
                pairs = pairs[lengths < _BLOCK_GAP * pitch]
            links.append(pairs)
        return cls(steps, layout.centres @ np.linalg.inv(steps), (links[0], links[1]), is_usual)

    @cached_property
    def whole(self) -> list[Numbers]:
        """Returns the field as one table of plots, or no table if they do not line up."""
        return self._tabled([np.flatnonzero(self.is_usual)])

    @cached_property
    def blocks(self) -> list[Numbers]:
        """Returns a table of plots for each block that stands apart and lines up within itself."""
        plots = np.flatnonzero(self.is_usual)
        block = connected(len(self.places), np.concatenate(self.links))[plots]
        order = np.argsort(block, kind="stable")
        return self._tabled(np.split(plots[order], np.flatnonzero(np.diff(block[order])) + 1))

    @property
    def tables(self) -> list[Numbers]:
        """Returns the whole field's table, or else those of its blocks."""
        return self.whole or self.blocks

    def slides(self, count: int) -> Iterator[Numbers]:
        """Yields where each plot goes when its table is rolled round by a random distance."""
        random = np.random.default_rng(0)
        distances = [random.permutation(np.arange(1, table.size)) for table in self.tables]
        for turn in range(min(count, max(map(len, distances)))):
            found = np.full(len(self.places), -1)
            for table, each in zip(self.tables, distances, strict=True):
                rolled = np.roll(table, divmod(each[turn % len(each)], table.shape[1]), (0, 1))
                found[table[table >= 0]] = rolled[table >= 0]
            yield found

    def plots_at(self, move: tuple[int, int]) -> Numbers:
        """Returns the plot that lies so many steps from each one."""
        found = np.full(len(self.places), -1)
        plots, others = self._tree.query(_boxes(self.places + move, -0.35, 0.35))
        found[plots] = others
        # Where plots of two sizes meet, several can lead to one.
        found[np.bincount(found + 1)[found + 1] > 1] = -1
        return found

    @cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree(shapely.points(self.places))

    def _tabled(self, blocks: list[Numbers]) -> list[Numbers]:
        tables = (_table(plots, self.places[plots]) for plots in blocks if len(plots) >= 4)
        return [table for table in tables if table is not None]


def connected(count: int, pairs: Numbers) -> Numbers:
    """Returns, for each of `count` items, the least one to which a chain of pairs joins it."""
    least = np.arange(count)
    while True:
        one, other = least[pairs].T
        if (one == other).all():
            return least
        np.minimum.at(least, np.maximum(one, other), np.minimum(one, other))
        while (least[least] != least).any():
            least = least[least]


def _axes_and_size(outlines: Shapes) -> tuple[Points, Points]:
    some = outlines[np.linspace(0, len(outlines) - 1, _SAMPLED_PLOTS).astype(int)]
    turns = np.array([plot_axes(outline) for outline in some])
    axes = turns[np.abs(turns[:, 1] @ turns[:, 1].T).sum(axis=1).argmax()]
    bounds = shapely.bounds(shapely.transform(some, lambda points: points @ axes.T))
    return axes, np.median(bounds[:, 2:] - bounds[:, :2], axis=0)


def _boxes(places: Points, low: Points | float, high: Points | float) -> Shapes:
    return np.asarray(shapely.box(*(places + low).T, *(places + high).T))


def _next_plots(places: Points, axis: int, reach: float) -> Numbers:
    """Returns rows of a plot and the nearest one ahead of it. Lengths are in plots' sizes."""
    low, high = np.full(2, -0.45), np.full(2, 0.45)
    low[axis], high[axis] = 0.5, reach
    plots, ahead = shapely.STRtree(shapely.points(places)).query(_boxes(places, low, high))
    order = np.lexsort((places[ahead, axis], plots))
    nearest = order[np.unique(plots[order], return_index=True)[1]]
    return np.column_stack([plots[nearest], ahead[nearest]])


def _table(plots: Numbers, places: Points) -> Numbers | None:
    """Returns the plots by range and column, or None if they are not in straight lines."""
    lines = []
    for along in places.T:
        ordered = np.sort(along)
        ends = np.flatnonzero(np.diff(ordered) > _LINE_GAP)
        firsts, lasts = ordered[np.append(0, ends + 1)], ordered[np.append(ends, -1)]
        if (lasts - firsts).max() > _WIDEST_LINE:
            return None
        lines.append(np.searchsorted(lasts, along))
    columns, ranges = lines
    shape = ranges.max() + 1, columns.max() + 1
    if len(plots) < _LEAST_FILLED * shape[0] * shape[1]:
        return None
    table = np.full(shape, -1)
    table[ranges, columns] = plots
    return table if np.count_nonzero(table >= 0) == len(plots) else None
