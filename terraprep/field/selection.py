"""Choosing which of a user's plots become train and test, and saying why others do not."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from terraprep.errors import TerraprepError
from terraprep.field.split import Sides, Trial, drop_split_twins, split_apart
from terraprep.tables.cells import natural_order, spelling_key
from terraprep.tables.sheet import Cell
from terraprep.wording import in_brief

_TRAIN_WORDS, _TEST_WORDS = {"train", "training"}, {"test", "testing"}


def choose_sides(
    trial: Trial, names: Sequence[str], by: Sequence[Cell] | None, test_on: Sequence[str]
) -> tuple[Sides, list[str]]:
    """Returns the plots' sides, and notes. Only classes with plots on both sides are kept.

    `by` holds each plot's `--split-by` value.
    """
    notes: list[str] = []
    if by is None:
        sides, offered = split_apart(trial), list(trial.labels)
    else:
        asked, notes = _by_column(trial, names, by, test_on)
        sides, offered = drop_split_twins(trial, asked), list(asked)
    present = {(trial.labels[plot], side) for plot, side in sides.items()}
    classes = {label for label, side in present if (label, not side) in present}
    if buffers := [names[p] for p in offered if p not in sides and trial.labels[p] in classes]:
        notes.append(
            f"{len(buffers):,} plots are left out because they touch a plot of their class on the "
            f"other side of the split: {in_brief(buffers)}."
        )
    plots = Counter(trial.labels.values())
    kept_together = "touch or share a --group" if trial.groups else "touch, and so count as one"
    reasons = defaultdict(list)
    for label in sorted(plots.keys() - classes, key=natural_order):
        if plots[label] == 1:
            reasons["a single plot"].append(label)
        else:
            on_one_side = "are on one side of --split-by" if by else kept_together
            reasons[f"only plots that {on_one_side}"].append(label)
    notes += (
        f"Left out, since they cannot be tested across plots: {len(labels):,} "
        f"class{'es' if len(labels) > 1 else ''} with {reason} ({in_brief(labels)})."
        for reason, labels in reasons.items()
    )
    if not classes:
        advice = "Give --label a column whose values recur in separate plots, or check --group."
        raise TerraprepError("\n  ".join([f"No class can be split. {advice}", *notes]))
    return {plot: side for plot, side in sides.items() if trial.labels[plot] in classes}, notes


def _by_column(
    trial: Trial, names: Sequence[str], by: Sequence[Cell], test_on: Sequence[str]
) -> tuple[Sides, list[str]]:
    values = {plot: spelling_key(cell) for plot in trial.labels if (cell := by[plot])}
    counts = Counter(values.values())
    ordered = sorted(counts, key=lambda value: (value not in _TRAIN_WORDS, natural_order(value)))
    tested = {spelling_key(value) for value in test_on} or _TEST_WORDS & counts.keys()
    if unknown := tested - counts.keys():
        raise TerraprepError(
            f"No plot has {in_brief(sorted(unknown))} in the --split-by column. Give --test-on "
            f"some of: {in_brief(ordered)}."
        )
    if not tested:  # The last values, as long as they make up no more than half.
        for value in reversed(ordered):
            if tested and 2 * sum(counts[each] for each in (*tested, value)) > len(values):
                break
            tested.add(value)
    sides = {plot: value not in tested for plot, value in values.items()}
    first_of_group: dict[str, int] = {}
    for plot in sorted(sides.keys() & trial.groups.keys()):
        first = first_of_group.setdefault(trial.groups[plot], plot)
        if sides[first] != sides[plot]:
            raise TerraprepError(
                f"--split-by puts plots {names[first]} and {names[plot]} on different sides, and "
                "--group keeps them together. Drop --split-by, or pass --group plot."
            )
    chosen = in_brief(value for value in ordered if value in tested)
    notes = [f"The test split is the plots whose --split-by value is {chosen}."]
    if blank := [names[plot] for plot in trial.labels if plot not in values]:
        notes.append(f"Left out, for want of a --split-by value: plots {in_brief(blank)}.")
    return sides, notes
