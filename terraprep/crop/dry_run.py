"""What a run would make, from metadata alone."""

import shutil
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from terraprep.crop.completeness import count_stored_days
from terraprep.crop.garbage import collecting_rarely
from terraprep.crop.job import (
    PathLike,
    Sources,
    find_imagery,
    given_dates,
    open_sources,
    stored_recipe,
)
from terraprep.crop.pool import execute
from terraprep.crop.recipe import Recipe
from terraprep.crop.result import Outcome
from terraprep.crop.rows import Labeller
from terraprep.crop.summary import Summary, coverage_notes, require_crops, require_whole_archives
from terraprep.dataset.archive_days import as_note
from terraprep.dataset.files import SPLITS
from terraprep.dataset.info import SplitCounts
from terraprep.parallel import OnProgress, ignore_progress, worker_count


class _Planned(NamedTuple):
    plot: int
    size_bytes: int
    is_new: bool


@collecting_rarely()
def plan_crops(
    recipe: Recipe,
    source: Sources = None,
    out: PathLike = "data",
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Summary:
    """Like `crop_frames`, but writes nothing. Sizes are estimates."""
    folder = Path(out).expanduser()
    worker_count(workers)  # Refuses a wrong number before the source is listed.
    stored = stored_recipe(recipe, folder)
    job = find_imagery(
        recipe, open_sources(recipe, source), given_dates(stored, folder), on_progress
    )
    archives = dict.fromkeys(job.archives, frozenset[str]())
    work = job.work(None, workers, job.listing.captures, archives, lambda *_: True)
    labeller, skips = Labeller(recipe), set(job.listing.unusable)
    outcomes: dict[str, Outcome] = {}
    crops: dict[str, _Planned] = {}
    done, ends, synthetic = 0, [], False
    with execute(work, scheduler, None) as batches:
        for batch in batches:
            for result in batch.results:
                image, crop = result.image_id, result.crop
                skips.update(result.skips)
                if result.outcome.fate.is_sound or image not in outcomes:
                    outcomes[image] = result.outcome
                if crop:
                    is_held = stored and (folder / labeller.path(image, crop)).exists()
                    crops[image] = _Planned(crop.plot, crop.columns["size_bytes"], not is_held)
                    synthetic |= "synthetic" in crop.flags
            ends += [batch.end] if batch.end else []
            done += len(batch.results)
            on_progress(done, work.images)
    require_whole_archives(ends)
    skipped = sorted(skips.union(*(end.unusable for end in ends)))
    other_days = sum((end.other_days for end in ends), job.listing.other_days)
    frames = require_crops(Counter(outcomes.values()), job, other_days, skipped)
    field, new = recipe.field, [crop.size_bytes for crop in crops.values() if crop.is_new]
    by_split = {s: [c for c in crops.values() if field.plots[c.plot].split == s] for s in SPLITS}
    present = {split: {field.labels[c.plot] for c in some} for split, some in by_split.items()}
    days = {} if synthetic else count_stored_days(recipe, folder, outcomes)
    return Summary(
        name=recipe.dataset_name(synthetic),
        splits={
            split: SplitCounts(
                images=len(some),
                plots=len({crop.plot for crop in some}),
                classes=len(present[split]),
                size_bytes=sum(crop.size_bytes for crop in some),
            )
            for split, some in by_split.items()
        },
        frames=frames,
        outside_dates=other_days.total(),
        new_crops=len(new),
        new_bytes=sum(new),
        skipped=skipped,
        archive_days=days,
        notes=coverage_notes(job, present) + _space_notes(folder, sum(new)) + as_note(days),
    )


def _space_notes(folder: Path, needed: int) -> list[str]:
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    free = shutil.disk_usage(existing).free
    note = f"The disk has only {free / 1e9:.1f} GB free. Choose another --out, or lower --size."
    return [note] if needed > free else []
