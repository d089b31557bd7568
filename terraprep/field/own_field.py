"""A field from a user's map, or a season relabelled by their field book."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from terraprep.dataset.schema import carried_names
from terraprep.errors import TerraprepError
from terraprep.field.book import PLOT_HEADINGS, join_book
from terraprep.field.cultivars import match_cultivars
from terraprep.field.merge import merge_rows, overlap_notes
from terraprep.field.plot import Design, Field, Plot
from terraprep.field.selection import choose_sides
from terraprep.field.split import Trial, chains
from terraprep.geometry.layout import Layout
from terraprep.tables.cells import lookalikes, one_spelling, spelling_key, typed
from terraprep.tables.reading import read_sheet
from terraprep.tables.sheet import Cell, Sheet, heading_key
from terraprep.wording import in_brief

_CULTIVAR_HEADINGS = ("cultivar", "genotype", "variety", "accession")


@dataclass(frozen=True, slots=True)
class Labelling:
    """The options that turn a table of plots into classes and a split."""

    label: str
    plot_id: str | None
    exclude: Sequence[str]
    group: str | None
    split_by: str | None
    test_on: Sequence[str]
    field_book: Path | None
    sheet: str | None
    join: Sequence[str]
    cultivars: Sequence[str] | None

    @property
    def headings(self) -> list[str | None]:
        joined = (name for pair in self.join for name in pair.split("="))
        return [self.label, self.plot_id, self.group, self.split_by, *joined]


def mapped_field(
    path: Path, crs: str | None, layer: str | None, how: Labelling
) -> tuple[Field, list[str]]:
    from terraprep.field.plot_map import read_map  # geopandas is slow to load.

    sheet, outlines = read_map(path, how.headings, crs, layer)
    sheet, notes = _with_book(sheet, how)
    plot_id = how.plot_id and sheet.require(how.plot_id, "--plot-id")
    decisive = filter(None, _decisive(sheet, how))
    sheet, layout = merge_rows(sheet, Layout.from_lonlat(outlines), plot_id, decisive)
    notes += overlap_notes(sheet, layout)
    ranges, columns = (_whole_numbers(sheet, heading) for heading in ("range", "column"))
    plots = [Plot(*place, None, None) for place in zip(sheet.places, ranges, columns, strict=True)]
    field, more = _labelled(plots, sheet, layout, how, built_in=())
    return field, notes + more


def relabelled_field(season: Field, how: Labelling) -> tuple[Field, list[str]]:
    columns: dict[str, list[Cell]] = {
        "plot": [plot.name for plot in season.plots],
        "range": [str(plot.range) for plot in season.plots],
        "column": [str(plot.column) for plot in season.plots],
        "cultivar": [plot.cultivar for plot in season.plots],
    }
    names = [plot.name for plot in season.plots]
    sheet, notes = _with_book(Sheet("The season", columns, names), how)
    label = _decisive(sheet, how)[0]
    if how.group is None and _spans_cultivars(season.plots, sheet, label):
        how = replace(how, group="cultivar")
        notes.append(f"{label} is the same within each cultivar, so each stays on one side.")
    field, more = _labelled(season.plots, sheet, season.layout, how, built_in=columns)
    return field, notes + more


def _with_book(sheet: Sheet, how: Labelling) -> tuple[Sheet, list[str]]:
    notes: list[str] = []
    if how.field_book:
        book = read_sheet(how.field_book, [*how.headings, *sheet.columns], how.sheet)
        sheet, notes = join_book(sheet, book, how.join, how.plot_id, how.label)
    named = {*_decisive(sheet, how)[:2], sheet.find(*_CULTIVAR_HEADINGS)}
    respelt = {heading: one_spelling(sheet.columns[heading]) for heading in filter(None, named)}
    return replace(sheet, columns=sheet.columns | respelt), notes


def _decisive(sheet: Sheet, how: Labelling) -> tuple[str, str | None, str | None]:
    """The label's, the group's and the split's columns. Plots are their own groups anyway."""
    names = sheet.columns.get(sheet.find("plot") or "", [])
    is_by_plot = heading_key(how.group or "") == "plot" and len(set(names)) == len(names)
    group = None if is_by_plot else how.group
    return (
        sheet.require(how.label, "--label"),
        group and sheet.require(group, "--group"),
        how.split_by and sheet.require(how.split_by, "--split-by"),
    )


def _spans_cultivars(plots: Sequence[Plot], sheet: Sheet, label: str) -> bool:
    """Whether the label is a property of cultivars, and more than another name for them."""
    labels = defaultdict(set)
    for plot, cultivar, value in zip(
        plots, sheet.columns["cultivar"], sheet.columns[label], strict=True
    ):
        if value and not plot.border:
            labels[cultivar].add(value)
    is_constant = all(len(values) == 1 for values in labels.values())
    return is_constant and len(set().union(*labels.values())) < len(labels)


def _labelled(
    bare: Sequence[Plot], sheet: Sheet, layout: Layout, how: Labelling, built_in: Collection[str]
) -> tuple[Field, list[str]]:
    label, group, split_by = _decisive(sheet, how)
    labels, cultivar = sheet.columns[label], sheet.find(*_CULTIVAR_HEADINGS) or label
    excluded = _excluded(how.exclude, labels)
    # A user's `cultivar` is ours already, as a season's own columns are.
    ours = {
        h: heading_key(h) for h in sheet.columns if h in built_in or heading_key(h) == "cultivar"
    }
    stored = carried_names([h for h in sheet.columns if h not in ours and any(sheet.columns[h])])
    carried = {
        name: ("string", sheet.columns[heading])
        if heading in (label, group, how.plot_id and sheet.find(how.plot_id))
        else typed(sheet.columns[heading])
        for heading, name in stored.items()
    }
    plots = [
        replace(
            plot,
            cultivar=sheet.columns[cultivar][number],
            label=labels[number],
            border=plot.border or labels[number] in excluded,
            split=None,
            carried={name: values[number] for name, (_, values) in carried.items()},
        )
        for number, plot in enumerate(bare)
    ]
    trial, notes = _trial(plots, layout, how, label, sheet.columns[group] if group else None)
    if namesakes := _namesakes(sheet, labels):
        heading, pairs = namesakes
        trial = replace(trial, touching=[*trial.touching, *pairs])
        notes.append(
            f"Polygons that share a {heading} count as one in the split. To crop them as one, "
            f"give --plot-id {heading}."
        )
    by = sheet.columns[split_by] if split_by else None
    sides, more = choose_sides(trial, sheet.places, by, how.test_on)
    for number, in_train in sides.items():
        plots[number] = replace(plots[number], split="train" if in_train else "test")
    stored |= ours
    design = Design(
        stored[label],
        stored.get(group or ""),
        stored.get(split_by or ""),
        {name: kind for name, (kind, _) in carried.items()},
    )
    classes = tuple(sorted({trial.labels[number] for number in sides}))
    return Field(plots, layout, classes, design), notes + more


def _namesakes(sheet: Sheet, labels: list[Cell]) -> tuple[str, list[tuple[int, int]]] | None:
    """Polygons with one plot number. Numbers that start again in each block differ in label."""
    for heading in filter(None, map(sheet.find, PLOT_HEADINGS)):
        named = ((row, name) for row, name in enumerate(sheet.columns[heading]) if name)
        pairs = [(a, b) for a, b in chains(named) if a != b]
        if 2 * sum(labels[a] == labels[b] for a, b in pairs) > len(pairs):
            return heading, pairs
    return None


def _trial(
    plots: list[Plot], layout: Layout, how: Labelling, label: str, groups: list[Cell] | None
) -> tuple[Trial, list[str]]:
    wanted = None if how.cultivars is None else match_cultivars(how.cultivars, plots)
    offered = [
        n for n, p in enumerate(plots) if not p.border and (wanted is None or p.cultivar in wanted)
    ]
    labels = {n: name for n in offered if (name := plots[n].label) and (not groups or groups[n])}
    notes = []
    if blank := [plots[n].name for n in offered if n not in labels]:
        lacking = f"{label} or no {how.group}" if groups else label
        notes.append(
            f"{len(blank):,} plots have no {lacking}, and are left out: {in_brief(blank)}."
        )
    used = set(labels.values())
    if alike := [a for a in lookalikes(p.label for p in plots if p.label) if used.intersection(a)]:
        notes.append(
            "These labels differ only in case or spelling, and are taken to be different: "
            f"{in_brief(' / '.join(names) for names in alike)}. Correct any that are one."
        )
    keys = {n: spelling_key(groups[n] or "") for n in labels} if groups else {}
    return Trial(labels, keys, layout.centres, layout.touching), notes


def _excluded(typed_labels: Sequence[str], labels: Sequence[Cell]) -> set[str]:
    known, excluded = set(filter(None, labels)), set()
    for name in typed_labels:
        alike = {label for label in known if spelling_key(label) == spelling_key(name)}
        if not alike:
            raise TerraprepError(
                f"--exclude is {name!r}, and no plot has that label. The labels are "
                f"{in_brief(sorted(known))}. Repeat --exclude for each one."
            )
        excluded |= {name} if name in alike else alike
    return excluded


def _whole_numbers(sheet: Sheet, heading: str) -> list[int | None]:
    cells = sheet.columns.get(sheet.find(heading) or "") or [None] * len(sheet.places)
    return [int(cell) if cell and cell.isdecimal() and len(cell) < 9 else None for cell in cells]
