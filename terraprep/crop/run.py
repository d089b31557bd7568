"""Cropping a source into a dataset folder, or on from where an earlier run stopped."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from terraprep.crop.division import divide
from terraprep.crop.staging import Stager
from terraprep.crop.store.store import Store
from terraprep.crop.summary import Summary, summarise
from terraprep.dataset.claim import claim, existing_dataset
from terraprep.errors import os_errors_explained
from terraprep.execution.execute import execute
from terraprep.execution.gc_tuning import collecting_rarely
from terraprep.imagery.search import Sources, find_imagery, open_sources
from terraprep.parallel import OnProgress, ignore_progress, worker_count
from terraprep.recipe.options import PathLike
from terraprep.recipe.recipe import Recipe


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
    return _run(recipe, source, out, workers, scheduler, on_progress, is_dry=False)


def plan_crops(
    recipe: Recipe,
    source: Sources = None,
    out: PathLike = "data",
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Summary:
    """Does what `crop_frames` does, but reads no pixels and writes nothing. Sizes are estimates."""
    return _run(recipe, source, out, workers, scheduler, on_progress, is_dry=True)


@collecting_rarely()
def _run(
    recipe: Recipe,
    source: Sources,
    out: PathLike,
    asked_workers: int | None,
    scheduler: str | None,
    on_progress: OnProgress,
    is_dry: bool,
) -> Summary:
    folder, workers = Path(out).expanduser(), worker_count(asked_workers)
    with os_errors_explained(folder):
        if dataset := existing_dataset(folder):
            # This refuses before the lock is written.
            recipe = replace(recipe.as_stored(dataset), options=recipe.options)
        sources = open_sources(recipe, source)
        with nullcontext() if is_dry else claim(folder):
            store = Store(folder, recipe, is_dry=is_dry)
            imagery = find_imagery(recipe, sources, store.earlier(), on_progress)
            with store.adding(imagery) as (inputs, staging):
                stager = Stager(recipe.options.size, recipe.options.format, staging)
                work = divide(inputs, stager, workers, was_asked=asked_workers is not None)
                has_streams = any(each.is_stream for each in inputs)
                done, total = 0, 0 if has_streams else sum(len(each.images) for each in inputs)
                if inputs:
                    on_progress(done, total)
                with execute(work, scheduler, staging) as batches:
                    for batch in batches:
                        store.record(batch)
                        done += len(batch.results)
                        on_progress(done, total)
            if has_streams:
                on_progress(done, done)
            return summarise(imagery, store.finish(), folder if is_dry else None)
