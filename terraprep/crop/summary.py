"""What a run found, and what its user should know about it."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from terraprep.crop.job import Job
from terraprep.crop.result import ArchiveEnd, Fate, Outcome
from terraprep.dataset.archive_days import ArchiveDay
from terraprep.dataset.info import SplitCounts
from terraprep.dataset.skipped import Skip
from terraprep.errors import NothingToCrop, TerraprepError
from terraprep.field.plot import Plot
from terraprep.wording import first_few, in_brief

_REMEDIES = {
    Fate.NOT_SELECTED: "Select them with --cultivars; border plots are never classes.",
    Fate.OFF_MAP: "Check --season or --plots, and that these are scans of the field.",
    Fate.SHARED_GROUND: "Redraw the plots that overlap.",
    Fate.OUT_OF_VIEW: "Lower --margin, or give imagery that covers whole plots.",
    Fate.NOT_A_FRAME: "Give --source whole RGB frames, not plot clips or another sensor's files.",
    Fate.DAMAGED: "Copy them again, or check --camera.",
}


@dataclass(frozen=True, slots=True)
class Summary:
    """`splits` describes the whole dataset; in a dry run, the crops that the source would give."""

    name: str
    splits: dict[str, SplitCounts]
    frames: Counter[Fate]  # What became of the source's frames, and of each plot in a mosaic.
    outside_dates: int  # Captures.
    new_crops: int
    new_bytes: int
    skipped: list[Skip]
    archive_days: dict[str, ArchiveDay]
    notes: list[str]


def require_whole_archives(ends: Iterable[ArchiveEnd]) -> None:
    """Unlike a damaged frame, a broken archive hides how much is missing."""
    if faults := sorted(f"{end.path}: {end.fault}" for end in ends if end.fault):
        heading = (
            "Some archives could not be read to their end. Copy them again, or take them out of "
            "--source, and run the command again; the sound crops so far are kept."
        )
        raise TerraprepError("\n  ".join([heading, *first_few(faults)]))


def require_crops(
    outcomes: Counter[Outcome], job: Job, other_days: Counter[str], skipped: Sequence[Skip]
) -> Counter[Fate]:
    """How many frames met each fate. Raises, with what was seen, if none was cropped."""
    fates: Counter[Fate] = Counter()
    for outcome, count in outcomes.items():
        fates[outcome.fate] += count
    if fates[Fate.CROPPED]:
        return fates
    recipe, captures = job.recipe, job.listing.captures
    numbers = {plot for fate, plot in outcomes if fate is Fate.NOT_SELECTED and plot is not None}
    reasons = [f"{path}: {reason}" for path, reason in skipped]
    examples = {
        Fate.NOT_SELECTED: [_shown(recipe.field.plots[number]) for number in sorted(numbers)],
        Fate.OUT_OF_VIEW: reasons if job.mosaics else [],
        Fate.DAMAGED: reasons,
    }
    lines = [f"No crop can be made from {job.places}."]
    if captures:
        lines.append(f"From {captures[0].name[:10]} to {captures[-1].name[:10]}:")
    for fate, count in fates.most_common():
        noun = ("plot" if job.mosaics else "frame") + "s" * (count > 1)
        lines.append(f"  {count:,} {noun} {fate}. {_REMEDIES[fate]}")
        lines += (f"    {example}" for example in first_few(examples.get(fate, [])))
    if other_days:
        lines.append(
            f"Outside --from {recipe.first_day} --to {recipe.last_day}: {other_days.total():,} "
            f"captures, from {min(other_days)} to {max(other_days)}."
        )
    elif not fates:
        lines += ["Its archives hold no gantry frames, and mosaics are not read from archives."]
        lines += first_few(reasons)
    sound = sum(count for fate, count in fates.items() if fate.is_sound)
    raise (NothingToCrop if 2 * sound > fates.total() else TerraprepError)("\n".join(lines))


def coverage_notes(job: Job, present: Mapping[str, Collection[int | None]]) -> list[str]:
    """`present` holds, for each split, the numbers of the classes that have images."""
    field = job.recipe.field
    notes = [*job.recipe.notes, *(job.flights.notes if job.flights else ())]
    for split, labels in present.items():
        empty = [name for number, name in enumerate(field.classes) if number not in labels]
        if not labels:
            notes.append(f"The {split} split has no images, so load_dataset will not show it.")
        elif empty:
            notes.append(
                f"{len(empty)} of {len(field.classes)} classes have no images in {split}: "
                f"{in_brief(empty)}."
            )
    found = set[int | None]().union(*present.values())
    plots = (plot for plot, label in zip(field.plots, field.labels, strict=True) if label in found)
    if doubtful := sorted({str(plot.cultivar) for plot in plots if plot.doubtful}):
        notes.append(
            f"The records disagree on {in_brief(doubtful)}; those rows are flagged doubtful_label."
        )
    return notes


def _shown(plot: Plot) -> str:
    place = f"Range {plot.range} Column {plot.column}" if plot.range else f"Plot {plot.name}"
    return f"{place} ({plot.label or 'no label'}{', border' * plot.border})"
