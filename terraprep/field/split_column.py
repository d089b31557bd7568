"""Reading the sides of a split from the column of `--split-by`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from terraprep.errors import TerraprepError
from terraprep.field.trial import Sides, SplitColumn, Trial
from terraprep.tables.cells import natural_order, spelling_key
from terraprep.tables.sheet import Cell, heading_key
from terraprep.wording import in_brief

_ROLES = {
    role: re.compile(rf"(is|in|for)?({words})(set|data|plots?|split)?\d*")
    for role, words in {
        "train": "train|training|trn|calibration",
        "test": "test|testing|tst",
        "holdout": "holdout|heldout|eval|evaluation",
        "validation": "val|vali|valid|validate|validating|validation|dev|devel|development|"
        "tune|tuning",
        "unused": "excluded?|ignored?|drop|dropped|discard(ed)?|skip|skipped|omit|omitted|unused",
    }.items()
}
_YES, _NO = {"true", "yes", "y", "t", "1"}, {"false", "no", "n", "f", "0"}


def split_values(trial: Trial, by: SplitColumn) -> dict[int, str]:
    """Returns the value of each plot that may be used and has one, in a spelling that compares."""
    return {plot: spelling_key(cell) for plot in trial.labels if (cell := by.cells[plot])}


def roles(by: SplitColumn, values: Mapping[int, str]) -> dict[str, str | None]:
    """Returns what each value says its plots are for, if it says. So does `1` under `is_test`."""
    found, heading = set(values.values()), _role(by.heading)
    if heading and found <= _YES | _NO:
        opposite = "test" if heading == "train" else "train"
        return {value: heading if value in _YES else opposite for value in found}
    return {value: _role(value) for value in found}


def marks_a_split(cells: Iterable[Cell]) -> bool:
    """Returns whether a column holds only marks such as `train` and `test`, among them `train`."""
    values = set(filter(None, cells))
    return len(values) > 1 and all(map(_role, values)) and "train" in map(_role, values)


def last_values(counts: Counter[str]) -> set[str]:
    """Returns the last value, and those before it as long as they make up no more than half."""
    chosen, size = set[str](), 0
    for value in sorted(counts, key=lambda v: (_role(v) != "train", natural_order(v)))[::-1]:
        size += counts[value]
        if chosen and 2 * size > counts.total():
            break
        chosen.add(value)
    return chosen


def sides_by_column(trial: Trial, by: SplitColumn) -> tuple[Sides, list[str]]:
    """Returns the sides that a column gives, and notes. A plot that is for neither has none."""
    values = split_values(trial, by)
    role_of = roles(by, values)
    tested = _tested(by, role_of, Counter(values.values()))
    # Once some plots are marked for training, no others are trained on.
    trained_role = "train" if "train" in role_of.values() else None
    sides = {
        plot: value not in tested
        for plot, value in values.items()
        if value in tested or role_of[value] == trained_role
    }
    _require_whole_groups(trial, sides)
    chosen = in_brief(sorted(tested, key=natural_order))
    notes = [f"The test split is the plots whose --split-by value is {chosen}."]
    if unused := [plot for plot in values if plot not in sides]:
        marks = in_brief(sorted({values[plot] for plot in unused}, key=natural_order))
        names = in_brief(trial.names[plot] for plot in unused)
        notes.append(
            f"{len(unused):,} plots are left out because their {by.heading} is {marks}, which is "
            f"neither trained on nor named by --test-on: {names}."
        )
    if blank := [trial.names[plot] for plot in trial.labels if plot not in values]:
        notes.append(f"Left out, for want of a --split-by value: plots {in_brief(blank)}.")
    return sides, notes


def _role(text: str) -> str | None:
    return next(
        (role for role, words in _ROLES.items() if words.fullmatch(heading_key(text))), None
    )


def _tested(by: SplitColumn, role_of: dict[str, str | None], counts: Counter[str]) -> set[str]:
    choices = in_brief(sorted(counts, key=natural_order))
    if tested := {spelling_key(value) for value in by.test_on}:
        if unknown := tested - counts.keys():
            raise TerraprepError(
                f"No plot has {in_brief(sorted(unknown))} in the --split-by column. Give --test-on "
                f"some of: {choices}."
            )
        return tested
    for role in ("test", "holdout"):
        if marked := {value for value in counts if role_of[value] == role}:
            return marked
    plain = Counter({value: count for value, count in counts.items() if not role_of[value]})
    if not plain or (len(plain) > 1 and "train" in role_of.values()):
        raise TerraprepError(
            f"No plot is marked as test in {by.heading}, which holds {choices or 'nothing'}. Name "
            "the values to test on with --test-on."
        )
    return last_values(plain)


def _require_whole_groups(trial: Trial, sides: Sides) -> None:
    first_of_group: dict[str, int] = {}
    for plot in sorted(sides.keys() & trial.groups.keys()):
        first = first_of_group.setdefault(trial.groups[plot], plot)
        if sides[first] != sides[plot]:
            raise TerraprepError(
                f"--split-by puts plots {trial.names[first]} and {trial.names[plot]} on different "
                "sides, and --group keeps them together. Drop --split-by, or pass --group plot."
            )
