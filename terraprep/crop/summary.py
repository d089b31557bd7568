"""What a run found, and what its user should know about it."""

import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from terraprep.crop.store.tally import Tally
from terraprep.dataset.archive_days import ArchiveDay, as_note
from terraprep.dataset.flights import Flight
from terraprep.dataset.info import SplitCounts
from terraprep.dataset.label_check import LabelCheck, require_trusted
from terraprep.dataset.skipped import Skip
from terraprep.errors import NothingToCrop, TerraprepError
from terraprep.field.plot import Field, Plot
from terraprep.imagery.scene import Fate
from terraprep.imagery.search import Imagery
from terraprep.imagery.sensors import SENSORS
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
    """What a run did. `splits` is of the whole dataset or, in a dry run, of the source's crops."""

    name: str
    splits: dict[str, SplitCounts]
    frames: Counter[Fate]  # What became of the source's frames, and of each plot in a mosaic.
    outside_dates: int  # Captures.
    new_crops: int
    new_bytes: int
    skipped: list[Skip]
    archive_days: dict[str, ArchiveDay]
    flights: list[Flight]
    label_check: LabelCheck | None  # None in a dry run.
    notes: list[str]


def summarise(imagery: Imagery, tally: Tally, still_to_write: Path | None) -> Summary:
    """Returns the summary, or raises if an archive was broken or the source gave no crop.

    `still_to_write` is the folder that a dry run's crops would go to.
    """
    if tally.broken_streams:  # Unlike a damaged frame, a broken archive hides how much is missing.
        heading = (
            "Some archives could not be read to their end. Copy them again, or take them out of "
            "--source, and run the command again; the sound crops so far are kept."
        )
        faults = sorted(f"{path}: {reason}" for path, reason in tally.broken_streams)
        raise TerraprepError("\n  ".join([heading, *first_few(faults)]))
    fates = Counter(each.outcome.fate for each in tally.examined)
    if not fates[Fate.CROPPED]:
        raise _no_crop(imagery, tally, fates)
    require_trusted(
        tally.label_check,
        "The crops are kept, but until then publish and training refuse the dataset. A mended "
        "command needs a new --out.",
    )
    recipe = imagery.recipe
    notes = [*recipe.notes, *imagery.notes, *_coverage_notes(recipe.field, tally), *tally.notes]
    if still_to_write:
        notes += _space_notes(still_to_write, tally.new_bytes)
    return Summary(
        name=tally.name,
        splits=tally.splits,
        frames=fates,
        outside_dates=tally.other_days.total(),
        new_crops=tally.new_crops,
        new_bytes=tally.new_bytes,
        skipped=tally.skipped,
        archive_days=tally.archive_days,
        flights=tally.flights,
        label_check=tally.label_check,
        notes=notes + as_note(tally.archive_days),
    )


def _no_crop(imagery: Imagery, tally: Tally, fates: Counter[Fate]) -> TerraprepError:
    """Returns the error that says what was seen in place of any crop."""
    recipe, other_days = imagery.recipe, tally.other_days
    unselected = {plot for _, (fate, plot), *_ in tally.examined if fate is Fate.NOT_SELECTED}
    reasons = [f"{path}: {reason}" for path, reason in tally.skipped]
    examples = {
        Fate.NOT_SELECTED: [_shown(p) for n, p in enumerate(recipe.field.plots) if n in unselected],
        Fate.OUT_OF_VIEW: [f"{path}: {reason}" for path, reason in tally.skipped if "#" in path],
        Fate.DAMAGED: reasons,
    }
    lines = [f"No crop can be made from {imagery.places}."]
    if days := {each.scene.day for each in tally.examined if each.scene.day}:
        lines.append(f"From {min(days)} to {max(days)}:")
    units = {each.outcome.fate: SENSORS[each.scene.sensor].unit for each in tally.examined}
    for fate, count in sorted(fates.items(), key=lambda item: (-item[1], item[0])):
        unit = units[fate] if count == 1 else f"{units[fate]}s"
        lines.append(f"  {count:,} {unit} {fate}. {_REMEDIES[fate]}")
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
    return (NothingToCrop if 2 * sound > fates.total() else TerraprepError)("\n".join(lines))


def _coverage_notes(field: Field, tally: Tally) -> Iterator[str]:
    for split, labels in tally.labels.items():
        empty = [name for number, name in enumerate(field.classes) if number not in labels]
        if not labels:
            yield f"The {split} split has no images, so load_dataset will not show it."
        elif empty:
            yield (
                f"{len(empty)} of {len(field.classes)} classes have no images in {split}: "
                f"{in_brief(empty)}."
            )
    found = set[int | None]().union(*tally.labels.values())
    plots = (plot for plot, label in zip(field.plots, field.labels, strict=True) if label in found)
    if doubtful := sorted({str(plot.cultivar) for plot in plots if plot.doubtful}):
        yield (
            f"The records disagree on {in_brief(doubtful)}; those rows are flagged doubtful_label."
        )


def _space_notes(folder: Path, needed: int) -> list[str]:
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    free = shutil.disk_usage(existing).free
    note = f"The disk has only {free / 1e9:.1f} GB free. Choose another --out, or lower --size."
    return [note] if needed > free else []


def _shown(plot: Plot) -> str:
    place = f"Range {plot.range} Column {plot.column}" if plot.range else f"Plot {plot.name}"
    label = plot.label or "no label"
    return f"{place} ({label}, border)" if plot.border else f"{place} ({label})"
