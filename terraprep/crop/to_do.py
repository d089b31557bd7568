"""What a run still has to do, given what the dataset holds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from terraprep.crop.job import Job
from terraprep.crop.memory import SeenArchive
from terraprep.crop.result import Fate
from terraprep.crop.store import Store
from terraprep.imagery.gantry.listing import Capture
from terraprep.imagery.gantry.raw import RawFrame


def is_to_do(store: Store, image_id: str, signature: int) -> bool:
    """Whether the image is new or changed, or its crop is gone."""
    seen = store.memory.images.get(image_id)
    return seen is None or seen.signature != signature or _is_lost(store, image_id)


def captures_to_do(store: Store, captures: Sequence[Capture]) -> Iterator[Capture]:
    for capture in captures:
        image = capture.image_id
        if not capture.has_image:
            seen = store.memory.images.get(image)
            if store.has(image) or (seen and seen.signature is not None):
                continue  # Its image was deleted to free space, which is not damage.
        if not is_to_do(store, image, capture.signature):
            continue
        if not (store.has(image) and store.held[image].from_raw):
            yield capture
        elif raw := [frame for frame in capture.frames if isinstance(frame, RawFrame)]:
            yield replace(capture, frames=list(raw))


def archives_to_do(store: Store, job: Job) -> dict[str, frozenset[str]]:
    """Each archive to read, with the images of it that are done."""
    to_do = {}
    for key in job.archives:
        seen = store.memory.archives.get(key, SeenArchive())
        done = frozenset(image for image in seen.images if not _is_lost(store, image))
        has_more = seen.other_days is None or any(map(job.recipe.wanted.has_day, seen.other_days))
        if has_more or done != seen.images:
            to_do[key] = done
    return to_do


def _is_lost(store: Store, image_id: str) -> bool:
    seen = store.memory.images.get(image_id)
    return bool(seen and seen.outcome.fate is Fate.CROPPED and not store.has(image_id))
