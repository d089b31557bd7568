"""Labelling and splitting plots by the columns of a user's map or field book."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from terraprep.dataset.schema import carried_names
from terraprep.errors import TerraprepError
from terraprep.field.book import PLOT_HEADINGS, join_book
from terraprep.field.cultivars import match_cultivars
from terraprep.field.design import Design
from terraprep.field.merge import merge_rows, overlap_notes
from terraprep.field.plot import Field, Plot
from terraprep.field.selection import choose_sides
from terraprep.field.split import Trial, links_by_kind
from terraprep.geometry.layout import Layout
from terraprep.tables.cells import infer_type, lookalikes, spelling_key, unify_spellings
from terraprep.tables.reading import read_sheet
from terraprep.tables.sheet import Cell, Sheet, heading_key
from terraprep.wording import in_brief

if TYPE_CHECKING:
    from terraprep.field.site import Site
    from terraprep.recipe.options import Options

_CULTIVAR_HEADINGS = ("cultivar", "genotype", "variety", "accession")


def mapped_field(path: Path, site: "Site", options: "Options") -> tuple[Field, list[str]]:
    """Returns the field in a user's map, and notes on what was left out or assumed."""
    from terraprep.field.plot_map import read_map  # geopandas is slow to load.

    sheet, outlines = read_map(path, _named_columns(options), options.crs, options.layer)
    sheet, notes = _with_book(sheet, options)
    plot_id = options.plot_id and sheet.require(options.plot_id, "--plot-id")
    decisive = filter(None, _decisive(sheet, options))
    sheet, layout = merge_rows(sheet, Layout.from_lonlat(outlines), plot_id, decisive)
    notes += overlap_notes(sheet, layout)
    ranges, columns = (_whole_numbers(sheet, heading) for heading in ("range", "column"))
    plots = [Plot(*place, None, None) for place in zip(sheet.places, ranges, columns, strict=True)]
    field, more = _labelled(plots, sheet, layout, site, options, built_in=())
    return field, notes + more


def relabelled_field(season: Field, options: "Options") -> tuple[Field, list[str]]:
    """Returns a season's plots with other labels or another split, and notes."""
    columns: dict[str, list[Cell]] = {
        "plot": [plot.name for plot in season.plots],
        "range": [str(plot.range) for plot in season.plots],
        "column": [str(plot.column) for plot in season.plots],
        "cultivar": [plot.cultivar for plot in season.plots],
    }
    names = [plot.name for plot in season.plots]
    sheet, notes = _with_book(Sheet("The season", columns, names), options)
    label = _decisive(sheet, options)[0]
    if options.group is None and _spans_cultivars(season.plots, sheet, label):
        options = options.changed(group="cultivar")
        notes.append(f"{label} is the same within each cultivar, so each stays on one side.")
    field, more = _labelled(
        season.plots, sheet, season.layout, season.site, options, built_in=columns
    )
    return field, notes + more


def chosen_cultivars(options: "Options") -> tuple[str, ...] | None:
    """Returns the names given to --cultivars, or None for all of them."""
    names = options.cultivars
    return None if names is None or [name.lower() for name in names] == ["all"] else names


def _named_columns(options: "Options") -> list[str | None]:
    joined = (name for pair in options.join for name in pair.split("="))
    return [options.label, options.plot_id, options.group, options.split_by, *joined]


def _with_book(sheet: Sheet, options: "Options") -> tuple[Sheet, list[str]]:
    notes: list[str] = []
    if options.field_book:
        book = read_sheet(
            options.field_book, [*_named_columns(options), *sheet.columns], options.sheet
        )
        sheet, notes = join_book(sheet, book, options.join, options.plot_id, options.label)
    named = {*_decisive(sheet, options)[:2], sheet.find(*_CULTIVAR_HEADINGS)}
    respelt = {heading: unify_spellings(sheet.columns[heading]) for heading in filter(None, named)}
    return replace(sheet, columns=sheet.columns | respelt), notes


def _decisive(sheet: Sheet, options: "Options") -> tuple[str, str | None, str | None]:
    """Returns the columns of the label, the group and the split. `--group plot` groups nothing."""
    names = sheet.columns.get(sheet.find("plot") or "", [])
    is_by_plot = heading_key(options.group or "") == "plot" and len(set(names)) == len(names)
    group = None if is_by_plot else options.group
    return (
        sheet.require(options.label, "--label"),
        group and sheet.require(group, "--group"),
        options.split_by and sheet.require(options.split_by, "--split-by"),
    )


def _spans_cultivars(plots: Sequence[Plot], sheet: Sheet, label: str) -> bool:
    """Returns whether the label is a property of cultivars, and more than another name for them."""
    labels = defaultdict(set)
    for plot, cultivar, value in zip(
        plots, sheet.columns["cultivar"], sheet.columns[label], strict=True
    ):
        if value and not plot.border:
            labels[cultivar].add(value)
    is_constant = all(len(values) == 1 for values in labels.values())
    return is_constant and len(set().union(*labels.values())) < len(labels)


def _labelled(
    bare: Sequence[Plot],
    sheet: Sheet,
    layout: Layout,
    site: "Site",
    options: "Options",
    built_in: Collection[str],
) -> tuple[Field, list[str]]:
    label, group, split_by = _decisive(sheet, options)
    labels, cultivar = sheet.columns[label], sheet.find(*_CULTIVAR_HEADINGS) or label
    excluded = _excluded(options.exclude, labels)
    # A user's `cultivar` is ours already, as a season's own columns are.
    ours = {
        h: heading_key(h) for h in sheet.columns if h in built_in or heading_key(h) == "cultivar"
    }
    stored = carried_names([h for h in sheet.columns if h not in ours and any(sheet.columns[h])])
    carried = {
        name: ("string", sheet.columns[heading])
        if heading in (label, group, options.plot_id and sheet.find(options.plot_id))
        else infer_type(sheet.columns[heading])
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
    trial, notes = _trial(plots, layout, options, label, sheet.columns[group] if group else None)
    if namesakes := _namesakes(sheet, labels):
        heading, pairs = namesakes
        trial = replace(trial, touching=[*trial.touching, *pairs])
        notes.append(
            f"Polygons that share a {heading} count as one in the split. To crop them as one, "
            f"give --plot-id {heading}."
        )
    by = sheet.columns[split_by] if split_by else None
    sides, more = choose_sides(trial, sheet.places, by, options.test_on)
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
    return Field(plots, layout, classes, design, site), notes + more


def _namesakes(sheet: Sheet, labels: list[Cell]) -> tuple[str, list[tuple[int, int]]] | None:
    """Returns a column of plot numbers, and the pairs of polygons that share a number in it.

    Numbers that start again in each block are told apart by their labels, which differ.
    """
    for heading in filter(None, map(sheet.find, PLOT_HEADINGS)):
        named = ((row, name) for row, name in enumerate(sheet.columns[heading]) if name)
        pairs = [(a, b) for a, b in links_by_kind(named) if a != b]
        if 2 * sum(labels[a] == labels[b] for a, b in pairs) > len(pairs):
            return heading, pairs
    return None


def _trial(
    plots: list[Plot], layout: Layout, options: "Options", label: str, groups: list[Cell] | None
) -> tuple[Trial, list[str]]:
    names = chosen_cultivars(options)
    wanted = None if names is None else match_cultivars(names, plots)
    offered = [
        n for n, p in enumerate(plots) if not p.border and (wanted is None or p.cultivar in wanted)
    ]
    labels = {n: name for n in offered if (name := plots[n].label) and (not groups or groups[n])}
    notes = []
    if blank := [plots[n].name for n in offered if n not in labels]:
        lacking = f"{label} or no {options.group}" if groups else label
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
