"""Finding the polygons of a map that are rows of one plot, from a column or from how they lie."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from statistics import median
from typing import NamedTuple

import numpy as np
import shapely

from terraprep.field.book import PLOT_HEADINGS
from terraprep.field.factors import is_genotype, is_place
from terraprep.field.links import Link, components, links_by_kind
from terraprep.geometry.abreast import abreast, widths
from terraprep.geometry.layout import Layout
from terraprep.tables.sheet import Sheet

_MOST_ROWS = 12
_WIDEST_ROW_M = 1.6
_SAMPLE = 50  # Of a column's values, whose polygons are checked for lying together.


class Rows(NamedTuple):
    """The links between rows of one plot, those between polygons that may be such, and notes."""

    certain: list[Link]
    possible: list[Link]
    notes: list[str]


def headed_plot_column(sheet: Sheet, labels: Mapping[int, str]) -> str | None:
    """Returns the column with a heading such as `plot` in which polygons share a number.

    Numbers that start again in each block are told apart by their labels, which differ.
    """
    for heading in filter(None, map(sheet.find, PLOT_HEADINGS)):
        cells = sheet.columns[heading]
        pairs = links_by_kind((row, cells[row]) for row in labels if cells[row])
        if 2 * sum(labels[a] == labels[b] for a, b in pairs) > len(pairs):
            return heading
    return None


def unheaded_plot_columns(
    sheet: Sheet, headings: Iterable[str], kinds: Mapping[int, Hashable], layout: Layout
) -> list[str]:
    """Returns the columns whose values each mark a few like polygons that lie together.

    `kinds` holds what the rows of a plot must share. The column with most values comes first.
    """
    found, count, tree = {}, len(set(kinds.values())), shapely.STRtree(layout.outlines)
    for heading in headings:
        cells, by_value = sheet.columns[heading], defaultdict(list)
        for row in kinds:
            if cells[row]:
                by_value[cells[row]].append(row)
        shared = [rows for rows in by_value.values() if len(rows) > 1]
        if is_place(heading) or is_genotype(heading) or len(by_value) <= count or not shared:
            continue
        plots = [rows for rows in shared if len({kinds[row] for row in rows}) == 1]
        sample = plots[:: len(plots) // _SAMPLE + 1]
        if len(plots) < max(2, 0.9 * len(shared)) or median(map(len, plots)) > _MOST_ROWS:
            continue
        hulls = (shapely.convex_hull(shapely.multipoints(layout.centres[rows])) for rows in sample)
        together = [
            set(tree.query(hull, "intersects").tolist()) <= set(rows)
            for rows, hull in zip(sample, hulls, strict=True)
        ]
        if sum(together) >= 0.9 * len(sample) and 4 * sum(map(len, plots)) > len(kinds):
            found[heading] = len(by_value)
    return sorted(found, key=lambda heading: -found[heading])


def rows_by_column(sheet: Sheet, heading: str, labels: Mapping[int, str]) -> Rows:
    """Links the polygons that share a label and a value in a column of plots."""
    cells = sheet.columns[heading]
    note = (
        f"Polygons that share a {heading} count as one in the split. To crop them as one, give "
        f"--plot-id {heading}."
    )
    links = links_by_kind((row, (cells[row], label)) for row, label in labels.items() if cells[row])
    return Rows(links, [], [note])


def rows_by_position(sheet: Sheet, kinds: Mapping[int, Hashable], layout: Layout) -> Rows:
    """Links like polygons that lie side by side, if they touch or the whole map is drawn so."""
    pairs = abreast(layout.outlines, layout.centres)
    pairs = [(a, b) for a, b in pairs if a in kinds and kinds[a] == kinds.get(b)]
    if not pairs:
        return Rows([], [], [])
    numbered = (sheet.columns[heading] for heading in map(sheet.find, PLOT_HEADINGS) if heading)
    is_numbered = any(len(set(cells)) == len(cells) for cells in numbered)
    # A map that numbers each polygon as a plot, or draws wide ones, is less likely one of rows.
    is_likely = not is_numbered and bool(np.median(widths(layout.outlines)) <= _WIDEST_ROW_M)
    if _is_drawn_by_row(components(kinds, pairs), kinds, is_likely):
        note = (
            "Polygons of one label that lie side by side are taken as the rows of one plot, and "
            "count as one in the split. Give --plot-id a column of plot numbers to say otherwise, "
            "or to crop them as one."
        )
        return Rows(pairs, [], [note])
    runs = components(kinds, set(pairs).intersection(layout.touching))
    touching = [(run[0], row) for run in runs if len(run) <= _MOST_ROWS for row in run[1:]]
    return Rows(touching, [] if is_numbered else pairs, [])


def _is_drawn_by_row(runs: list[list[int]], kinds: Mapping[int, Hashable], is_likely: bool) -> bool:
    """Returns whether far more runs of like polygons have a second than chance would give them."""
    counts, long = Counter(kinds.values()), [len(run) for run in runs if len(run) > 1]
    chances = [counts[kinds[run[0]]] / len(kinds) for run in runs]
    spread = math.sqrt(sum(chance * (1 - chance) for chance in chances))
    is_telling = len(long) - sum(chances) > max(3 * spread, (len(runs) - sum(chances)) / 4)
    is_every = len(long) == len(runs)
    is_telling |= is_every and math.prod(chances) < 0.02
    if median(long) > _MOST_ROWS:
        return False
    if is_likely:
        return is_telling or is_every
    return is_telling and len(runs) >= 1.25 * len(counts)  # Else each run is a treatment's strip.
