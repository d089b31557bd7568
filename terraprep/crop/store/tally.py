"""How a run ended, as the store tells it to the summary."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from terraprep.crop.store.ledger import Ledger
from terraprep.crop.store.resume_index import Examined
from terraprep.dataset.archive_days import ArchiveDay
from terraprep.dataset.flights import Flight
from terraprep.dataset.info import SplitCounts
from terraprep.dataset.label_check import LabelCheck
from terraprep.dataset.skipped import Skip
from terraprep.imagery.search import Imagery
from terraprep.wording import in_brief


@dataclass(frozen=True, slots=True)
class Tally:
    """How a run ended. In a dry run, `splits`, `labels` and the days cover only its source."""

    name: str
    splits: dict[str, SplitCounts]
    labels: dict[str, set[int]]  # The classes that have images in each split.
    examined: list[Examined]  # One for each image that the source offers.
    other_days: Counter[str]
    new_crops: int
    new_bytes: int
    skipped: list[Skip]
    broken_streams: list[Skip]
    archive_days: dict[str, ArchiveDay]
    flights: list[Flight]
    label_check: LabelCheck | None
    notes: list[str]


def offered_images(ledger: Ledger, imagery: Imagery) -> tuple[set[str], Counter[str]]:
    """Returns the source's images within the dates, and its captures on the other days."""
    images, other_days = set[str](), imagery.other_days.copy()
    has_day = imagery.recipe.wanted.has_day
    for each in imagery.inputs:
        images.update(each.images)
        if each.is_stream and (record := ledger.index.inputs.get(each.key)):
            images.update(i for i in record.images if has_day(str(ledger.scene_of(i).day)))
            other_days.update(record.other_days)
    return images, other_days


def restaging_notes(ledger: Ledger) -> Iterator[str]:
    """Yields notes on the inputs that another run must be given again."""
    if unfinished := ledger.index.unfinished:
        yield (
            f"An earlier run stopped before it finished {in_brief(sorted(unfinished))}. "
            "Run again with those in --source."
        )
    if lost := ledger.lost_crops():
        names = {scene.day or scene.name for scene in map(ledger.scene_of, lost)}
        yield (
            "Crops that are missing or changed on disk, and that this source cannot remake: "
            f"{len(lost):,}. Run again with {in_brief(sorted(names))} in --source."
        )
