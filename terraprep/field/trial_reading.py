"""Reading a trial's design from its columns and its layout: its plots, groups and treatments."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from terraprep.field.factors import genotype_column, is_genotype, treatment_columns
from terraprep.field.labels import is_known
from terraprep.field.plot import Plot
from terraprep.field.same_plot import (
    Rows,
    headed_plot_column,
    rows_by_column,
    rows_by_position,
    unheaded_plot_columns,
)
from terraprep.field.split_column import marks_a_split
from terraprep.field.trial import SplitColumn, Trial
from terraprep.geometry.layout import Layout
from terraprep.tables.cells import lookalike_key
from terraprep.tables.sheet import Sheet

if TYPE_CHECKING:
    from terraprep.recipe.options import Options


class Decisive(NamedTuple):
    """The headings that the options name."""

    label: str
    group: str | None
    split_by: str | None


def read_trial(
    plots: Sequence[Plot],
    offered: Collection[int],
    sheet: Sheet,
    layout: Layout,
    named: Decisive,
    options: "Options",
) -> tuple[Trial, str | None, list[str]]:
    """Returns the trial of the `offered` plots, the column that groups them, and notes."""
    # All the plots are evidence of the design, whichever of them --cultivars selects.
    every = {
        n: p.label for n, p in enumerate(plots) if p.label and is_known(p.label) and not p.border
    }
    others = [heading for heading in sheet.columns if heading not in named]
    numbering = list(filter(None, [headed_plot_column(sheet, every)]))
    if not options.plot_id:
        kinds = {n: (label, plots[n].cultivar) for n, label in every.items()}
        numbering += unheaded_plot_columns(sheet, others, kinds, layout)
    others = [heading for heading in others if heading not in numbering]
    group, notes = named.group, []
    if options.group is None and (group := genotype_column(sheet, every, others)):
        notes.append(
            f"{named.label} is a property of each {group}, so each stays on one side, as with "
            f"--group {group}. --group plot turns that off."
        )
    cells = sheet.columns[group] if group else [None] * len(plots)
    groups = {n: lookalike_key(cell) for n in every if (cell := cells[n])}
    rows = rows_by_column(sheet, numbering[0], every) if numbering else Rows([], [], [])
    if not options.plot_id and 4 * len(rows.certain) < len(every):
        grouped = {n: (label, plots[n].cultivar, groups.get(n)) for n, label in every.items()}
        more = rows_by_position(sheet, grouped, layout)
        rows = Rows(rows.certain + more.certain, more.possible, rows.notes + more.notes)
    labels = {n: every[n] for n in offered}
    if group and is_genotype(group):  # Its other names are then on one side too, as they should be.
        others = [heading for heading in others if not is_genotype(heading)]
    by, marking = named.split_by, [h for h in others if marks_a_split(sheet.columns[h])]
    if marking and not by:
        notes.append(f"The split is a new one. To follow your own, add --split-by {marking[0]}.")
    rest = {h: sheet.columns[h] for h in others if h != group and h not in marking}
    trial = Trial(
        names=sheet.places,
        label_heading=named.label,
        labels=labels,
        groups={n: groups[n] for n in labels if n in groups},
        centres=layout.centres,
        touching=layout.touching,
        rows=rows.certain,
        maybe_rows=rows.possible,
        treatments=treatment_columns(rest, labels, layout.centres),
        by=SplitColumn(by, sheet.columns[by], options.test_on) if by else None,
    )
    return trial, group, notes + rows.notes
