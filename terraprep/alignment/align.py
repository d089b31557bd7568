"""Measuring how far a map is from the imagery, and the offset that mends it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from terraprep.alignment.align_picture import draw_panel, draw_panels
from terraprep.alignment.drawing import require_picture_path, save
from terraprep.alignment.estimate import Finding, estimate, with_best_lean
from terraprep.errors import TerraprepError, os_errors_explained
from terraprep.field.replicates.check import check_replicates
from terraprep.geometry.ground import Points
from terraprep.imagery.inputs import Earlier
from terraprep.imagery.preview import figures, samples
from terraprep.imagery.search import Imagery, Sources, find_imagery, open_sources
from terraprep.parallel import OnProgress, ignore_progress, worker_count
from terraprep.recipe.options import PathLike
from terraprep.recipe.recipe import Recipe
from terraprep.sampling import spread

AXES = ("across the plots", "along the plots")
_MOST_PANELS = 6
_AGREE_WITHIN_M = 0.15


@dataclass(frozen=True, slots=True)
class Sighting:
    """What one flight, or one day's frames, showed. Shifts are from the recipe's map."""

    name: str
    patches: int
    across: Finding
    along: Finding


@dataclass(frozen=True, slots=True)
class Alignment:
    offset: tuple[float, float] | None  # For the recipe, in place of its own. None is no answer.
    distance_m: float | None  # From the map as the recipe has it.
    sightings: list[Sighting]
    notes: list[str]


def align_map(
    recipe: Recipe,
    source: Sources = None,
    out: PathLike = "align.png",
    *,
    workers: int | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Alignment:
    """Measures a sample of the imagery, and draws what it saw at `out`."""
    path, sightings, panels = Path(out).expanduser(), [], []
    require_picture_path(path)
    with os_errors_explained(path):
        imagery = find_imagery(recipe, open_sources(recipe, source), Earlier(), on_progress)
        for name, lattice, patches in samples(imagery, worker_count(workers), on_progress):
            if any(patch.is_perspective for patch in patches):
                patches = with_best_lean(patches, lattice.pitch)
            findings = estimate(patches, lattice)
            sightings.append(Sighting(name, len(patches), *findings))
            panels.append(draw_panel(name, patches, lattice, findings))
        if not sightings:
            raise TerraprepError(
                f"No sound frame under {imagery.places} is over a plot. Check the field and "
                "--source."
            )
        shifts, notes, repeats = _agreed(sightings)
        move = np.nan_to_num(shifts) @ lattice.axes
        whole_plots, more = _whole_plots(imagery, move, repeats)
        alignment = Alignment(None, None, sightings, notes + more)
        if whole_plots or not np.isnan(shifts).all():
            move += whole_plots or 0
            east, north = (np.add(recipe.options.offset or 0, move).round(2) + 0.0).tolist()
            alignment = Alignment((east, north), float(np.hypot(*move)), sightings, alignment.notes)
        save(draw_panels(spread(panels, _MOST_PANELS), verdict(alignment)), path)
    return alignment


def verdict(alignment: Alignment) -> str:
    """Says in a sentence or two how far off the map is, and which --offset mends it."""
    if alignment.offset is None:
        return "No answer. Give imagery of a day with green rows and bare ground between them."
    east, north = alignment.offset
    seen = [(s.across.shift_m, s.along.shift_m) for s in alignment.sightings]
    axes = [name for axis, name in enumerate(AXES) if any(s[axis] is not None for s in seen)]
    only = f" {axes[0]}, the only way that could be measured" if len(axes) == 1 else ""
    distance = f"{alignment.distance_m:.2f} m from the plants{only}"
    return f"The map is {distance}. Use: --offset {east},{north}"


def _agreed(sightings: list[Sighting]) -> tuple[Points, list[str], list[str]]:
    """Returns the agreed shift across and along (NaN if none), notes, and the spacings."""
    findings = [(sighting.across, sighting.along) for sighting in sightings]
    shifts = np.array([[finding.shift_m for finding in pair] for pair in findings], float)
    agreed, notes, repeats, differ = np.full(2, np.nan), [], [], False
    for axis, name in enumerate(AXES):
        found = [pair[axis] for pair in findings if pair[axis].shift_m is not None]
        if not found:
            doubts = "; ".join(dict.fromkeys(pair[axis].doubt for pair in findings))
            notes.append(f"No answer {name}, so the map is not moved that way: {doubts}.")
            continue
        agreed[axis] = np.nanmedian(shifts[:, axis])
        spacing_m = np.median([finding.spacing_m for finding in found])
        repeats.append(f"{spacing_m:.2f} m {name}")
        apart_m = np.nanmax(shifts[:, axis]) - np.nanmin(shifts[:, axis])
        if apart_m > min(_AGREE_WITHIN_M, spacing_m / 4):
            differ = True
            notes.append(
                f"The images differ by {apart_m:.2f} m {name}, and no one offset suits them all. "
                "Georeference them to each other, or leave out those that stray."
            )
    if differ:  # The place between two would suit neither, so the most typical one is taken.
        typical = shifts[np.nan_to_num(np.abs(shifts - agreed), nan=1e3).sum(axis=1).argmin()]
        agreed = np.where(np.isnan(typical), agreed, typical)
    return agreed, notes, repeats


def _whole_plots(
    imagery: Imagery, move_m: Points, repeats: list[str]
) -> tuple[tuple[float, float] | None, list[str]]:
    """Returns any further move by whole plots, which only the replicates can show, and notes."""
    flights = figures(imagery, move_m)
    finding = check_replicates(imagery.recipe.field, flights) if flights else None
    if finding and finding.shift_m:
        scores = f"{finding.better_score:.1f} with it and {finding.score:.1f} without"
        note = f"The offset includes whole plots, because {finding.mistake}."
        return finding.shift_m, [f"{note} Replicates score {scores}."]
    if finding and finding.verdict == "objects":
        return None, [f"No offset mends the labels, because {finding.mistake}. {finding.remedy}"]
    if finding and finding.supported_shift_m:
        return None, ["At this offset replicates look alike, so it is not off by whole plots."]
    note = (
        "Offsets of whole rows or plots look alike, and this is the smallest: the plants repeat "
        f"every {' and '.join(repeats)}. Check the field's edge with `overlay`."
    )
    return None, [note] if repeats else []
