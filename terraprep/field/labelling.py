"""Labelling and splitting plots by the columns of a user's map or field book."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from terraprep.dataset.schema import carried_names
from terraprep.errors import TerraprepError
from terraprep.field.book import join_book
from terraprep.field.cultivars import match_cultivars
from terraprep.field.design import SPLIT_RULES, Design
from terraprep.field.factors import CULTIVAR_HEADINGS
from terraprep.field.labels import (
    is_known,
    lookalikes_among,
    merge_lookalikes,
    refuse_lookalikes,
    refuse_other_than_classes,
)
from terraprep.field.merge import merge_rows, overlap_notes
from terraprep.field.plot import Field, NoSplit, Plot
from terraprep.field.selection import choose_sides, with_sides
from terraprep.field.trial_reading import Decisive, read_trial
from terraprep.geometry.layout import Layout
from terraprep.tables.cells import infer_type, spelling_key, unify_spellings
from terraprep.tables.reading import read_sheet
from terraprep.tables.sheet import Cell, Sheet, heading_key
from terraprep.wording import in_brief

if TYPE_CHECKING:
    from terraprep.field.site import Site
    from terraprep.recipe.options import Options


def mapped_field(path: Path, site: "Site", options: "Options") -> tuple[Field, list[str]]:
    """Returns the field in a user's map, and notes on what was left out or assumed."""
    from terraprep.field.plot_map import read_map  # geopandas is slow to load.
    from terraprep.geometry.datums import crs_to_remember

    sheet, outlines = read_map(path, _named_columns(options), options.crs, options.layer)
    site = replace(site, map_crs=crs_to_remember(sheet.crs) if sheet.crs else None)
    sheet, notes = _with_book(sheet, options)
    notes = [*sheet.notes, *notes]
    plot_id = options.plot_id and sheet.require(options.plot_id, "--plot-id")
    decisive = filter(None, _decisive(sheet, options))
    sheet, layout = merge_rows(sheet, Layout.from_lonlat(outlines), plot_id, decisive)
    notes += overlap_notes(sheet, layout)
    ranges, columns = (_whole_numbers(sheet, heading) for heading in ("range", "column"))
    plots = [Plot(*place, None, None) for place in zip(sheet.places, ranges, columns, strict=True)]
    return _labelled(plots, sheet, layout, site, options, notes, built_in=())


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
    plots, layout, site = season.plots, season.layout, season.site
    return _labelled(plots, sheet, layout, site, options, notes, built_in=columns)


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
    label, group, _ = _decisive(sheet, options)
    named = {label, group, sheet.find(*CULTIVAR_HEADINGS)}
    respelt = {heading: unify_spellings(sheet.columns[heading]) for heading in filter(None, named)}
    if options.lookalikes == "merge":
        respelt[label] = merge_lookalikes(respelt[label])
    return replace(sheet, columns=sheet.columns | respelt), notes


def _decisive(sheet: Sheet, options: "Options") -> Decisive:
    """Returns the columns of the label, the group and the split. `--group plot` groups nothing."""
    names = sheet.columns.get(sheet.find("plot") or "", [])
    is_by_plot = heading_key(options.group or "") == "plot" and len(set(names)) == len(names)
    group = None if is_by_plot else options.group
    return Decisive(
        sheet.require(options.label, "--label"),
        group and sheet.require(group, "--group"),
        options.split_by and sheet.require(options.split_by, "--split-by"),
    )


def _labelled(
    bare: Sequence[Plot],
    sheet: Sheet,
    layout: Layout,
    site: "Site",
    options: "Options",
    notes: list[str],
    built_in: Collection[str],
) -> tuple[Field, list[str]]:
    """Returns the plots with their labels and a new split, and `notes` with more."""
    label, group, split_by = named = _decisive(sheet, options)
    labels, cultivar = sheet.columns[label], sheet.find(*CULTIVAR_HEADINGS) or label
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
    offered, left_out = _offered(plots, options, label, sheet.columns[group] if group else None)
    trial, group, assumed = read_trial(plots, offered, sheet, layout, named, options)
    stored |= ours
    design = Design(
        stored.get(label, label),  # An empty column is not stored.
        stored.get(group or ""),
        stored.get(split_by or ""),
        {name: kind for name, (kind, _) in carried.items()},
        split_rules=SPLIT_RULES,
    )
    assumed = [*left_out, *assumed]
    field = Field(plots, layout, (), design, site, trial, tuple(assumed))
    if alike := lookalikes_among(labels, set(trial.labels.values())):
        listed = in_brief(" / ".join(names) for names in alike)
        notes = [*notes, f"These labels look alike, and are different classes: {listed}."]
    try:
        refuse_other_than_classes(trial)
        if not options.lookalikes:
            refuse_lookalikes(label, alike)
        sides, more = choose_sides(trial)
    except TerraprepError as error:
        raise NoSplit("\n  ".join([str(error), *assumed]), field, notes) from None
    field = with_sides(field, trial, sides, [*assumed, *more])
    return field, [*notes, *field.split_notes]


def _offered(
    plots: list[Plot], options: "Options", label: str, groups: list[Cell] | None
) -> tuple[list[int], list[str]]:
    """Returns the plots that the options select and that have a label, and notes."""
    names = chosen_cultivars(options)
    wanted = None if names is None else match_cultivars(names, plots)
    offered = [
        n for n, p in enumerate(plots) if not p.border and (wanted is None or p.cultivar in wanted)
    ]
    known = (n for n in offered if (name := plots[n].label) and is_known(name))
    labels = {n for n in known if not groups or groups[n]}
    notes = []
    if blank := [plots[n].name for n in offered if n not in labels]:
        lacking = f"{label} or no {options.group}" if groups else label
        notes.append(
            f"{len(blank):,} plots have no {lacking}, and are left out: {in_brief(blank)}."
        )
    return sorted(labels), notes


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
