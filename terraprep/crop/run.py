"""Cropping a source into a dataset folder, or on from where an earlier run stopped."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from terraprep.crop import to_do
from terraprep.crop.garbage import collecting_rarely
from terraprep.crop.job import (
    Job,
    PathLike,
    Sources,
    find_imagery,
    given_dates,
    open_sources,
    stored_recipe,
)
from terraprep.crop.memory import SeenArchive
from terraprep.crop.pool import execute
from terraprep.crop.recipe import Recipe
from terraprep.crop.result import ArchiveEnd, Fate, Outcome, origin
from terraprep.crop.store import Store
from terraprep.crop.succession import successors, withdraw_replaced
from terraprep.crop.summary import Summary, coverage_notes, require_crops, require_whole_archives
from terraprep.dataset.archive_days import as_note
from terraprep.dataset.claim import claim
from terraprep.dataset.files import SPLITS
from terraprep.dataset.skipped import Skip, printable
from terraprep.errors import TerraprepError, os_errors_explained
from terraprep.parallel import OnProgress, ignore_progress, worker_count
from terraprep.wording import in_brief

_COMMIT_EVERY_S = 60


@collecting_rarely()
def crop_frames(
    recipe: Recipe,
    source: Sources = None,
    out: PathLike = "data",
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Summary:
    """Crops the imagery under `source` into the dataset at `out`, adding to what is there."""
    folder = Path(out).expanduser()
    worker_count(workers)  # Refuses a wrong number before the source is listed.
    with os_errors_explained(folder):
        stored = stored_recipe(recipe, folder)  # Refuses before even the lock is written.
        sources = open_sources(recipe, source)
        with claim(folder):
            store = Store(folder, recipe)
            job = find_imagery(recipe, sources, given_dates(stored, folder), on_progress)
            files = {printable(file.path) for file in job.listing.archives + job.listing.rasters}
            store.skips.listed(job.listing.folders, files, job.listing.unusable)
            ends = _cut(job, store, workers, scheduler, on_progress)
            try:
                return _conclude(job, store, ends)
            finally:
                if not store.tables:
                    store.discard()


def _cut(
    job: Job, store: Store, workers: int | None, scheduler: str | None, on_progress: OnProgress
) -> list[ArchiveEnd]:
    captures = list(to_do.captures_to_do(store, job.listing.captures))
    archives = to_do.archives_to_do(store, job)
    replaced = successors(store, job)
    files = [*(job.archives[key] for key in archives), *(mosaic.file for mosaic in job.mosaics)]
    names = {*(capture.name[:10] for capture in captures), *(printable(f.path) for f in files)}
    store.expect(job.recipe, names)
    staging, plots, ends = store.journal.new_staging(), job.recipe.field.plots, []
    done, next_commit = 0, time.monotonic() + _COMMIT_EVERY_S
    try:
        work = job.work(staging, workers, captures, archives, partial(to_do.is_to_do, store))
        if work.most_tasks:
            on_progress(done, work.images)
        with execute(work, scheduler, staging) as batches:
            for batch in batches:
                store.record(batch, staging)
                if batch.archive and batch.end:
                    ends.append(batch.end)
                    _end_archive(store, batch.archive, batch.end)
                # In a split with no table, `load_dataset` would make up class numbers.
                splits = {plots[result.crop.plot].split for result in batch.results if result.crop}
                if store.begun and (time.monotonic() > next_commit or splits - store.tables.keys()):
                    store.commit()
                    next_commit = time.monotonic() + _COMMIT_EVERY_S
                done += len(batch.results)
                on_progress(done, work.images)
        if job.flights:
            job.flights.notes += withdraw_replaced(store, replaced)
    except BaseException:
        with suppress(OSError):  # On a full disk the journal keeps it for the next run.
            if store.begun:
                store.commit()
            store.journal.clear_staging()
        raise
    store.journal.clear_staging()
    if archives:
        on_progress(done, done)
    return ends


def _end_archive(store: Store, key: str, end: ArchiveEnd) -> None:
    faults = [Skip(end.path, end.fault)] if end.fault else []
    store.skips.examined(end.path, end.unusable + faults)
    store.memory.archives.setdefault(key, SeenArchive()).other_days = end.other_days
    if end.is_corrupt:
        store.withdraw(sorted(store.memory.archives[key].images), to_remake=True)
    if end.fault and (store.tables or store.begun):
        store.begin()
        store.commit()
    if end.fault:
        # Compression checks its sum only at the end, so what was cut from it is cut again.
        del store.memory.archives[key]


def _conclude(job: Job, store: Store, ends: list[ArchiveEnd]) -> Summary:
    listing, memory = job.listing, store.memory
    whole = {capture.name[:10] for capture in listing.captures}
    whole |= {printable(file.path) for file in listing.archives + listing.rasters}
    outcomes = Counter(_outcome(image, store) for image in set(_images(job, store)))
    other_days = listing.other_days.copy()
    for key in job.archives.keys() & memory.archives.keys():
        other_days.update(memory.archives[key].other_days or ())
    skipped = store.skips.lines()
    try:
        require_whole_archives(ends)
        frames = require_crops(outcomes, job, other_days, skipped)
    except TerraprepError:
        if store.begun and not any(end.fault for end in ends):
            store.finish(whole)
        elif store.tables or store.begun:  # The dataset keeps its record of what was damaged.
            store.commit()
        raise
    info = store.finish(whole)
    present = {split: set[int]() for split in SPLITS} | {
        split: set(table["label"].unique().to_pylist()) for split, table in store.tables.items()
    }
    return Summary(
        name=info.name,
        splits=info.counts,
        frames=frames,
        outside_dates=other_days.total(),
        new_crops=len(store.new_sizes),
        new_bytes=sum(store.new_sizes.values()),
        skipped=skipped,
        archive_days=info.archive_days,
        notes=coverage_notes(job, present) + _restaging_notes(store) + as_note(info.archive_days),
    )


def _images(job: Job, store: Store) -> Iterator[str]:
    """The ids of all that this source offers within the dates."""
    yield from (capture.image_id for capture in job.listing.captures)
    for key in job.archives.keys() & store.memory.archives.keys():
        yield from filter(job.recipe.wanted.has_day, store.memory.archives[key].images)
    for cuts in job.flights.cuts.values() if job.flights else ():
        yield from (cut.image_id for cut in cuts)


def _outcome(image_id: str, store: Store) -> Outcome:
    if seen := store.memory.images.get(image_id):
        return seen.outcome
    return Outcome(Fate.CROPPED if image_id in store.held else Fate.DAMAGED)


def _restaging_notes(store: Store) -> list[str]:
    notes = []
    if unfinished := store.memory.unfinished:
        notes.append(
            f"An earlier run stopped before it finished {in_brief(sorted(unfinished))}. "
            "Run again with those in --source."
        )
    if lost := store.lost_crops():
        notes.append(
            f"Crops that are missing or changed on disk, and that this source cannot remake: "
            f"{len(lost):,}. Run again with {in_brief(sorted(set(map(origin, lost))))} in --source."
        )
    return notes
