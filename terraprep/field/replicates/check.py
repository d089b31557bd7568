"""Deciding whether the labels fit the pictures, another layout fits far better, or neither."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from terraprep.field.plot import Field, Plot
from terraprep.field.replicates.grid import Grid, Numbers
from terraprep.field.replicates.likeness import Likeness
from terraprep.field.replicates.looks import plot_looks
from terraprep.field.replicates.mistakes import Mistake, usual_mistakes

_FITS_P = 0.01
_OBJECTS_P = 0.001  # For all the other layouts together.
_CLEAR_LEAD = 2.0  # Standard deviations.
_FAR_BETTER = 1.5  # Times the score.
_FEW_SHUFFLES = 400
_MANY_SHUFFLES = 100_000
_MOST_SHUFFLED_VALUES = 100_000_000  # About half a second.
_CANNOT_TELL = "the images cannot tell"


@dataclass(frozen=True, slots=True)
class Finding:
    """What the replicates say of a layout. Scores are standard deviations above chance."""

    verdict: Literal["fits", "not checked", "objects"]
    score: float | None = None
    p_value: float | None = None
    plots: int = 0  # That the images show, and that have a replicate.
    groups: int = 0  # Of such plots.
    grouped_by: Literal["genotype", "label"] | None = None
    layouts_tried: int = 0  # Besides the given one.
    reason: str | None = None  # Why it is not checked.
    mistake: str | None = None
    better_score: float | None = None
    better_p_value: float | None = None  # Corrected for the layouts tried.
    remedy: str | None = None
    shift_m: tuple[float, float] | None = None  # East and north, to add to the offset.
    supported_shift_m: tuple[float, float] | None = None  # The same, but zero for a map in place.


def check_replicates(
    field: Field, figures: Sequence[NDArray[Any]], try_other_layouts: bool = True
) -> Finding:
    """Measures whether replicates look alike, and whether a usual mistake would explain more.

    Each array is one flight or day, with a row of figures for each plot of the field. The row of
    a plot that it does not show is NaN.
    """
    grouped_by, groups = _replicate_groups(field.plots)
    if grouped_by is None:
        return Finding("not checked", reason="no genotype or label has two plots")
    grid = Grid.of(field.layout)
    looks, links = plot_looks(grid, figures), np.concatenate(grid.links)
    given = Likeness.of(looks, groups, links)
    if given is None:
        return Finding("not checked", grouped_by=grouped_by, reason=_CANNOT_TELL)
    is_entry = np.array([bool(p.cultivar or p.label) and not p.border for p in field.plots])
    mistakes = usual_mistakes(grid, is_entry) if try_other_layouts else []

    def likeness(mistake: Mistake) -> Likeness | None:
        moved, is_placed = np.full(len(groups), -1), mistake.belongs_on >= 0
        moved[mistake.belongs_on[is_placed]] = groups[is_placed]
        return Likeness.of(looks, moved, links)

    scores = {m: found.score for m in mistakes if (found := likeness(m))}
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    p_value = given.p_value(_FEW_SHUFFLES)
    finding = Finding(
        "not checked", round(given.score, 2), _rounded(p_value), given.plots, len(given.sizes),
        grouped_by, len(scores), _CANNOT_TELL,
    )  # fmt: skip
    if ranked and (best := likeness(ranked[0])) and best.score >= given.score + _CLEAR_LEAD:
        better_p = _corrected_p(best, len(scores))
        if better_p > _OBJECTS_P or best.score < _FAR_BETTER * given.score:
            return finding
        return replace(
            finding,
            verdict="objects",
            reason=None,
            mistake=ranked[0].name,
            remedy=ranked[0].remedy,
            shift_m=ranked[0].shift_m,
            better_score=round(best.score, 2),
            better_p_value=_rounded(better_p),
        )
    if p_value > _FITS_P:
        return finding
    return replace(finding, verdict="fits", reason=None)


def _replicate_groups(
    plots: Sequence[Plot],
) -> tuple[Literal["genotype", "label"] | None, Numbers]:
    """Numbers the plots by genotype, or by label if more labels than genotypes are replicated."""

    def replicated(names: list[str | None]) -> int:
        return sum(count > 1 for count in Counter(filter(None, names)).values())

    genotypes = [None if plot.border else plot.cultivar for plot in plots]
    labels = [None if plot.border else plot.label for plot in plots]
    names = max(genotypes, labels, key=replicated)
    numbers: dict[str, int] = {}
    groups = np.array([numbers.setdefault(name, len(numbers)) if name else -1 for name in names])
    if not replicated(names):
        return None, groups
    return "label" if names == labels else "genotype", groups


def _corrected_p(likeness: Likeness, layouts: int) -> float:
    """Returns the p-value times the number of layouts, with many shuffles only if it is small."""
    rough = layouts * likeness.p_value(_FEW_SHUFFLES)
    shuffles = min(_MANY_SHUFFLES, _MOST_SHUFFLED_VALUES // likeness.units.size)
    if rough > 20 * _OBJECTS_P or shuffles <= _FEW_SHUFFLES:
        return rough
    return layouts * likeness.p_value(shuffles)


def _rounded(p_value: float) -> float:
    return float(f"{p_value:.2g}")
