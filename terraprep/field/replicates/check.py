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
from terraprep.field.replicates.looks import Looks, plot_looks
from terraprep.field.replicates.mistakes import Mistake, usual_mistakes

_FITS_P = 0.002
_OBJECTS_P = 0.0003  # For all the other layouts together. Soil is never wholly taken out.
_WORTH_MORE_P = 0.01
_CLEAR_LEAD = 2.0  # Standard deviations, as is the next.
_TIE = 1.0
_FAR_BETTER = 1.5  # Times the score.
_SLIDES = 64
_FEW_SHUFFLES = 400
_MANY_SHUFFLES = 100_000
_MOST_SHUFFLED_VALUES = 100_000_000  # So that a large field gets fewer.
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
    looks = plot_looks(grid, figures)
    given = Likeness.of(looks, groups, grid)
    if given is None:
        return Finding("not checked", grouped_by=grouped_by, reason=_CANNOT_TELL)
    is_entry = np.array([bool(p.cultivar or p.label) and not p.border for p in field.plots])
    scores = {
        mistake: found.score
        for mistake in (usual_mistakes(grid, is_entry) if try_other_layouts else [])
        if (found := Likeness.of(looks, _moved(groups, mistake.belongs_on), grid))
    }
    p_value = given.p_value(_FEW_SHUFFLES)
    finding = Finding(
        verdict="not checked",
        score=round(given.score, 2),
        p_value=_rounded(p_value),
        plots=given.plots,
        groups=len(given.sizes),
        grouped_by=grouped_by,
        layouts_tried=len(scores),
        reason=_CANNOT_TELL,
    )
    best_score = max(scores.values(), default=-np.inf)
    if p_value <= _FITS_P and best_score < given.score + _TIE:
        shifted = [score for mistake, score in scores.items() if mistake.shift_m]
        in_place = (0.0, 0.0) if shifted and given.score >= max(shifted) + _CLEAR_LEAD else None
        return replace(finding, verdict="fits", reason=None, supported_shift_m=in_place)
    if best_score < max(_FAR_BETTER * given.score, given.score + _CLEAR_LEAD):
        return finding
    ranked = sorted(scores, key=lambda mistake: -round(scores[mistake], 6))
    mended = _moved(groups, ranked[0].belongs_on)
    best = Likeness.of(looks, mended, grid)
    if best is None or len(scores) * best.p_value(_FEW_SHUFFLES) > _WORTH_MORE_P:
        return finding
    better_p = len(scores) * _strict_p(best, _slid_scores(looks, mended, grid))
    if better_p > _OBJECTS_P:
        hint = f"the images look as if {ranked[0].name}, but that could be chance"
        return replace(finding, reason=hint)
    finding = replace(finding, better_score=round(best_score, 2), better_p_value=_rounded(better_p))
    return _objection(finding, [m for m in ranked if scores[m] > best_score - _TIE])


def _objection(finding: Finding, mistakes: Sequence[Mistake]) -> Finding:
    """Names the best mistake, or all that tie, since to mend the wrong one would hide the fault."""
    remedies = list(dict.fromkeys(mistake.remedy for mistake in mistakes))
    shift_m = mistakes[0].shift_m if len(remedies) == 1 else None
    if len(remedies) > 1:
        opening = "These fit the images alike, so choose by the sowing records:"
    elif shift_m:
        opening = "To move the map,"
    else:
        opening = "In the field book or the map,"
    return replace(
        finding,
        verdict="objects",
        reason=None,
        mistake=", or ".join(dict.fromkeys(mistake.name for mistake in mistakes)),
        remedy=f"{opening} {'; or '.join(remedies)}.",
        shift_m=shift_m,
        supported_shift_m=shift_m,
    )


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


def _moved(groups: Numbers, destinations: Numbers) -> Numbers:
    moved, is_placed = np.full(len(groups), -1), destinations >= 0
    moved[destinations[is_placed]] = groups[is_placed]
    return moved


def _slid_scores(looks: Looks, groups: Numbers, grid: Grid) -> list[float]:
    slid = (Likeness.of(looks, _moved(groups, places), grid) for places in grid.slides(_SLIDES))
    return [found.score for found in slid if found]


def _strict_p(likeness: Likeness, slid_scores: list[float]) -> float:
    """Returns a p-value from many shuffles, which allows for a regular design.

    Such a design can match a pattern in the field, and shuffles break it up. Sliding the whole
    layout keeps both, and so shows how widely scores really vary by chance.
    """
    if not slid_scores:
        return 1
    spread = max(1, float(np.sqrt(np.mean(np.square(slid_scores)))))
    shuffles = np.clip(_MOST_SHUFFLED_VALUES // likeness.units.size, _FEW_SHUFFLES, _MANY_SHUFFLES)
    return replace(likeness, score=likeness.score / spread).p_value(int(shuffles))


def _rounded(p_value: float) -> float:
    return float(f"{p_value:.2g}")
