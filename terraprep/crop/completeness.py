"""Counting the captures that were read against those that the archive publishes."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa

from terraprep.crop.memory import Memory
from terraprep.crop.recipe import Recipe
from terraprep.crop.result import Fate, Outcome, capture_name, origin
from terraprep.dataset.archive_days import ArchiveDay, ArchiveDays
from terraprep.dataset.claim import existing_dataset


def count_days(
    recipe: Recipe,
    memory: Memory,
    tables: dict[str, pa.Table],
    earlier: ArchiveDays,
    planned: Mapping[str, Outcome] | None = None,
) -> dict[str, ArchiveDay]:
    """Counts a dataset's captures on each of the recipe's days, with those that a dry run adds.

    Only a season has published counts. A capture is read once all its wanted lenses have been.
    `earlier` counts are a floor, because `memory` is disposable.
    """
    if recipe.season is None:
        return {}
    crops = {image for table in tables.values() for image in table["image_id"].to_pylist()}
    fates = {image: seen.outcome.fate for image, seen in memory.images.items()}
    for image, (fate, _) in (planned or {}).items():
        if fate.is_sound or image not in fates:
            fates[image] = fate
        if fate is Fate.CROPPED:
            crops.add(image)
    lost = {image for image, fate in fates.items() if fate is Fate.CROPPED} - crops
    sound = {image for image, fate in fates.items() if fate.is_sound} - lost
    sound_lenses, wanted = Counter(map(capture_name, sound)), recipe.wanted
    read = Counter(origin(name) for name, n in sound_lenses.items() if n == len(wanted.cameras))
    broken = {capture_name(image) for image, fate in fates.items() if fate is Fate.DAMAGED}
    damaged = Counter(map(origin, broken))
    thinned, forgotten = set(map(origin, lost)), set(map(origin, crops - fates.keys()))

    def count(date: str, published: int) -> ArchiveDay:
        before = earlier.get(date)
        if before is None or before.read is None:
            return ArchiveDay(None if date in forgotten else read[date], damaged[date], published)
        is_behind = (read[date], damaged[date]) < (before.read, before.damaged)
        if is_behind and date not in thinned:
            return ArchiveDay(before.read, before.damaged, published)
        return ArchiveDay(read[date], damaged[date], published)

    days = recipe.season.archive_days.items()
    return {date: count(date, published) for date, published in days if wanted.has_day(date)}


def count_stored_days(
    recipe: Recipe, folder: Path, planned: Mapping[str, Outcome] | None = None
) -> dict[str, ArchiveDay]:
    """Does `count_days` for the dataset in `folder`, if there is one, and changes nothing."""
    info = existing_dataset(folder) if recipe.season else None
    if info is None:
        return count_days(recipe, Memory(), {}, {}, planned)
    return count_days(recipe, Memory.read(folder), info.tables, info.info.archive_days, planned)
