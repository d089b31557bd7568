"""Choosing which of a user's plots become train and test, and saying why others do not."""

from collections import Counter, defaultdict
from dataclasses import replace

from terraprep.errors import TerraprepError
from terraprep.field.balance import measure_balance
from terraprep.field.plot import Field, Split
from terraprep.field.split import drop_split_twins, split_apart
from terraprep.field.split_column import sides_by_column
from terraprep.field.trial import Sides, Trial
from terraprep.tables.cells import natural_order
from terraprep.wording import in_brief


def with_sides(field: Field, trial: Trial, sides: Sides, notes: list[str]) -> Field:
    """Returns the field with this split. Its balance is added to the design and to the notes."""
    splits: dict[int, Split] = {plot: "train" if side else "test" for plot, side in sides.items()}
    balance, more = measure_balance(trial, sides)
    return replace(
        field,
        plots=[replace(plot, split=splits.get(number)) for number, plot in enumerate(field.plots)],
        classes=tuple(sorted({trial.labels[plot] for plot in sides})),
        design=replace(field.design, balance=balance),
        split_notes=(*notes, *more),
    )


def choose_sides(trial: Trial) -> tuple[Sides, list[str]]:
    """Returns the plots' sides, and notes. Only classes with plots on both sides are kept."""
    notes: list[str] = []
    if trial.by is None:
        sides, offered = split_apart(trial) if trial.labels else {}, list(trial.labels)
    else:
        asked, notes = sides_by_column(trial, trial.by)
        sides, offered = drop_split_twins(trial, asked), list(asked)
    present = {(trial.labels[plot], side) for plot, side in sides.items()}
    classes = {label for label, side in present if (label, not side) in present}
    if buffers := [
        trial.names[plot] for plot in offered if plot not in sides and trial.labels[plot] in classes
    ]:
        notes.append(
            f"{len(buffers):,} plots are left out because they touch a plot of their class on the "
            f"other side of the split: {in_brief(buffers)}."
        )
    notes += _lost_classes(trial, classes)
    if not classes:
        advice = "Give --label a column whose values recur in separate plots, or check --group."
        raise TerraprepError("\n  ".join([f"No class can be split. {advice}", *notes]))
    return {plot: side for plot, side in sides.items() if trial.labels[plot] in classes}, notes


def _lost_classes(trial: Trial, kept: set[str]) -> list[str]:
    """Returns notes that name the classes that are left out, by their reason."""
    polygons = Counter(trial.labels.values())
    plots = Counter(trial.labels[rows[0]] for rows in trial.whole_plots)
    touch = {trial.labels[plot] for plot, _ in trial.twins}
    together = "touch or share a --group" if trial.groups else "touch, and so count as one"
    reasons = defaultdict(list)
    for label in sorted(polygons.keys() - kept, key=natural_order):
        if plots[label] == 1 and label not in touch:
            reasons["a single plot"].append(label)
        else:
            on_one_side = "are on one side of --split-by" if trial.by else together
            reasons[f"only plots that {on_one_side}"].append(label)
    return [
        f"Left out, since they cannot be tested across plots: {len(labels):,} "
        f"class{'es' if len(labels) > 1 else ''} with {reason} ({in_brief(labels)})."
        for reason, labels in reasons.items()
    ]
