"""Keeping the split of a dataset that was made under earlier rules.

Such a dataset records neither --cultivars nor --test-on. So its split is not made again and
compared: it is checked for being one that this run's options could have asked for.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from terraprep.dataset.schema import Row
from terraprep.field.design import Design
from terraprep.field.factors import is_constant_within
from terraprep.field.labels import is_known
from terraprep.field.links import components, links_by_kind
from terraprep.field.plot import Field
from terraprep.field.selection import with_sides
from terraprep.field.split_column import last_values, roles, split_values
from terraprep.field.trial import Sides, SplitColumn, Trial
from terraprep.tables.cells import spelling_key
from terraprep.wording import in_brief


def with_stored_split(
    field: Field, design: Design, rows: Sequence[Row], *, was_group_given: bool, is_season: bool
) -> Field | None:
    """Returns the field with the split of a dataset's `plots.parquet`, or None if it cannot be.

    The caller compares the plots' outlines and columns, by the field's checksum.
    """
    trial, asked, stored = field.trial, field.design.group_column, design.group_column
    sides = {number: row["split"] == "train" for number, row in enumerate(rows) if row["split"]}
    if not trial or set(sides.values()) != {True, False}:
        return None
    # Earlier rules took a placeholder such as `?` for a class.
    labels = ((n, plot.label) for n, plot in enumerate(field.plots) if n in sides)
    unknown = {n: label for n, label in labels if label and not is_known(label)}
    trial = replace(trial, labels=trial.labels | unknown)
    if sides.keys() - trial.labels.keys():
        return None
    if stored != asked:
        # Of the groupings that no option names, only a season's by cultivar was made then.
        cultivars = [plot.cultivar for plot in field.plots]
        by_cultivar = is_season and is_constant_within(cultivars, trial.labels)
        if was_group_given or stored != ("cultivar" if by_cultivar else None):
            return None
    grouped = trial if stored else replace(trial, groups={})
    given = _given_sides(grouped, trial.by, sides) if trial.by else None
    if (trial.by and not given) or _lacks_plots(grouped, sides, given):
        return None
    kept = replace(field.design, group_column=stored, split_rules=design.split_rules)
    return with_sides(replace(field, design=kept), trial, sides, _notes(trial, sides, asked))


def _given_sides(trial: Trial, by: SplitColumn, sides: Sides) -> Sides | None:
    """Returns the sides that the column gave all its plots, or None for another --test-on."""
    values = split_values(trial, by)
    counts = Counter(values.values())
    tested = set(map(spelling_key, by.test_on)) or counts.keys() & {"test", "testing"}
    tested = tested or last_values(counts)
    given = {plot: value not in tested for plot, value in values.items()}
    return given if sides.items() <= given.items() else None


def _lacks_plots(trial: Trial, sides: Sides, given: Sides | None) -> bool:
    """Returns whether the stored split lacks plots that it had no reason to leave out."""
    # A plot could give way to a like neighbour that its column or its group put on the other side.
    apart: Mapping[int, object] = given or trial.groups
    tied: list[Sequence[int]] = [*trial.twins, *trial.whole_plots]
    spare = {plot for each in tied if len(set(map(apart.get, each))) > 1 for plot in each}
    classes, missing = {trial.labels[plot] for plot in sides}, defaultdict(list)
    for plot in (given or trial.labels).keys() - sides.keys() - spare:
        missing[trial.labels[plot]].append(plot)
    if missing.keys() & classes:
        return True
    if given:
        return any(len({given[plot] for plot in plots}) > 1 for plots in missing.values())
    # A class whose plots share units with other classes may have ended up on one side.
    own = [unit for unit in trial.units(trial.twins) if len({trial.labels[p] for p in unit}) == 1]
    units = Counter(trial.labels[unit[0]] for unit in own)
    return any(units[label] > 1 for label in missing)


def _notes(trial: Trial, sides: Sides, group: str | None) -> list[str]:
    """Returns notes on where the stored split falls short of the one that would be made now."""
    notes = ["The dataset keeps the split that it was made with. A new --out gets a new split."]
    if left_out := [trial.names[plot] for plot in trial.labels if plot not in sides]:
        notes.append(f"The stored split leaves out {len(left_out):,} plots: {in_brief(left_out)}.")
    groups = components(trial.groups, links_by_kind(trial.groups.items()))
    for sets, name in (
        (trial.whole_plots, "plots of several rows"),
        (groups, f"values of {group}"),
    ):
        if count := sum(len({sides[plot] for plot in each if plot in sides}) > 1 for each in sets):
            notes.append(
                f"The stored split has {count:,} {name} on both sides, which overstates accuracy."
            )
    if trial.by:
        values = split_values(trial, trial.by)
        role_of = roles(trial.by, values)
        trained = {values[plot] for plot, in_train in sides.items() if in_train}
        if marked := sorted(value for value in trained if role_of[value] not in (None, "train")):
            notes.append(
                f"The stored split trains on plots whose {trial.by.heading} is {in_brief(marked)}."
            )
    return notes
