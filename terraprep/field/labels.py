"""Telling the classes in a label column from slips, placeholders and measurements."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from terraprep.errors import TerraprepError
from terraprep.field.factors import measured_plots
from terraprep.field.trial import Trial
from terraprep.tables.cells import lookalikes
from terraprep.tables.sheet import Cell
from terraprep.wording import in_brief

_UNKNOWN = re.compile(r"[.?]+|na|<NA>|(?i:n[./]a\.?)")  # `Na` is sodium.
# These stand for no value, or else for no treatment or a null allele.
_MAYBE_UNKNOWN = re.compile(r"[-\u2013\u2014]+|NULL|-99+")
_LOCUS = re.compile(r"(\w+)/(\1)|([a-z]+\d+|[a-z])(\3)", re.IGNORECASE)  # `Aa`, `Dw3/dw3`.


def is_known(label: str) -> bool:
    """Returns whether a label is more than a placeholder such as `?`."""
    return not _UNKNOWN.fullmatch(label)


def merge_lookalikes(cells: Sequence[Cell]) -> list[Cell]:
    """Gives labels that differ only in case or spelling the commonest of their spellings."""
    counts = Counter(filter(None, cells))
    chosen = {
        name: max(alike, key=counts.__getitem__) for alike in lookalikes(counts) for name in alike
    }
    return [cell and chosen.get(cell, cell) for cell in cells]


def lookalikes_among(labels: Sequence[Cell], used: Collection[str]) -> list[list[str]]:
    """Returns the sets of labels that look alike and of which some are `used`."""
    return [each for each in lookalikes(filter(None, labels)) if any(n in used for n in each)]


def refuse_lookalikes(heading: str, alike: list[list[str]]) -> None:
    """Refuses labels that may be one class or two. Markers such as `Aa` and `AA` are two."""
    if doubtful := [" / ".join(names) for names in alike if not _are_markers(names)]:
        raise TerraprepError(
            f"Values of {heading} differ only in case or spelling: {in_brief(doubtful)}. Add "
            "--lookalikes merge if they are one class, or --lookalikes keep if they are different."
        )


def refuse_other_than_classes(trial: Trial) -> None:
    """Refuses labels that are measurements, or that may stand for no value."""
    label, values = trial.label_heading, [trial.labels[rows[0]] for rows in trial.whole_plots]
    if own := measured_plots(label, values):
        raise TerraprepError(
            f"--label {label} holds measurements, not classes: {own:,} of {len(values):,} plots "
            "have a number of their own. Give --label a column of classes, such as these numbers "
            "sorted into a few bins. If they are the numbers of genotypes, head the column "
            "genotype."
        )
    has_plus = any("+" in value for value in values)
    for value, count in Counter(values).items():
        if count > 1 and _MAYBE_UNKNOWN.fullmatch(value) and not has_plus:
            raise TerraprepError(
                f"The {label} of {count:,} plots is {value!r}. If that means that it is not known, "
                f"add --exclude={value}. If it is a class, give it a name, such as none."
            )


def _are_markers(names: list[str]) -> bool:
    """Returns whether names are different pairs of alleles. `Aa` and `aA` are the same pair."""
    genotypes = {
        tuple(frozenset(filter(None, pair)) for pair in _LOCUS.findall(name))
        for name in names
        if not _LOCUS.sub("", name).strip(" _;")
    }
    return len(genotypes) == len(names)
