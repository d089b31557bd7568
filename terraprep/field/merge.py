"""Merging a map's rows into plots, each with one name and one outline."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from terraprep.errors import TerraprepError
from terraprep.field.book import PLOT_HEADINGS
from terraprep.geometry.layout import Layout, joined
from terraprep.tables.sheet import Cell, Sheet
from terraprep.wording import in_brief

_MOST_SHARED = 0.5
_WORTH_A_NOTE = 0.001


def merge_rows(
    sheet: Sheet, layout: Layout, plot_id: str | None, decisive: Iterable[str]
) -> tuple[Sheet, Layout]:
    """Merges each plot's rows, which must agree on `decisive`. `places` become plot names."""
    if plot_id is None:
        return Sheet(sheet.name, sheet.columns, _default_names(sheet)), layout
    rows: dict[str, list[int]] = defaultdict(list)
    for row, name in enumerate(sheet.columns[plot_id]):
        if name is None:
            raise TerraprepError(
                f"{sheet.name}, {sheet.places[row]}, has no {plot_id}. Fill it in, or drop "
                "--plot-id."
            )
        rows[name].append(row)
    for heading in decisive:
        for name, parts in rows.items():
            if len(found := {sheet.columns[heading][row] or "" for row in parts}) > 1:
                raise TerraprepError(
                    f"In {sheet.name}, the polygons of {plot_id} {name} differ in {heading}: "
                    f"{in_brief(map(repr, sorted(found)))}. Correct them, or choose another "
                    "--plot-id."
                )
    columns = {
        heading: [_agreed(cells, parts) for parts in rows.values()]
        for heading, cells in sheet.columns.items()
    }
    if len(rows) < len(sheet.places):
        outlines = np.array([joined(layout.outlines[parts]) for parts in rows.values()])
        layout = Layout.from_lonlat(layout.ground.to_lonlat(outlines))
    return Sheet(sheet.name, columns, list(rows)), layout


def overlap_notes(sheet: Sheet, layout: Layout) -> list[str]:
    """Returns a note if plots overlap, and refuses two that share more than half their ground."""
    overlaps = [overlap for overlap in layout.overlaps if overlap.share >= _WORTH_A_NOTE]
    if not overlaps:
        return []
    plot, other, share = max(overlaps, key=lambda overlap: overlap.share)
    worst = f"plots {sheet.places[plot]} and {sheet.places[other]} overlap by {share:.0%}"
    if share > _MOST_SHARED:
        raise TerraprepError(
            f"In {sheet.name}, {worst}, which is more than half. Delete a polygon that is there "
            "twice or that outlines a whole block, or join the two with --plot-id."
        )
    return [
        f"{len(overlaps):,} pairs of plots overlap; at worst, {worst}. The shared ground is in "
        "neither plot's crops."
    ]


def _default_names(sheet: Sheet) -> list[str]:
    for heading in (*PLOT_HEADINGS, "id"):
        names = list(filter(None, sheet.columns.get(sheet.find(heading) or "", [])))
        if len(set(names)) == len(sheet.places):
            return names
    return [str(number) for number in range(1, len(sheet.places) + 1)]


def _agreed(cells: list[Cell], rows: list[int]) -> Cell:
    return cells[rows[0]] if all(cells[row] == cells[rows[0]] for row in rows) else None
