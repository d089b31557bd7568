"""Counting the captures that were read against those that the archive publishes."""

from collections import Counter

from terraprep.crop.store.ledger import Ledger
from terraprep.dataset.archive_days import ArchiveDay, ArchiveDays
from terraprep.imagery.scene import Fate
from terraprep.recipe.recipe import Recipe


def count_days(recipe: Recipe, ledger: Ledger, earlier: ArchiveDays) -> dict[str, ArchiveDay]:
    """Counts a dataset's captures on each of the recipe's days that has a published count.

    A capture is read once all its wanted lenses have been. The `earlier` counts are a floor,
    because the resume index is disposable.
    """
    wanted, records = recipe.wanted, ledger.index.images
    published = {day: n for day, n in recipe.field.site.archive_days.items() if wanted.has_day(day)}
    if not published:
        return {}
    sound, broken, thinned = [], set(), set()
    for image, (_, (fate, _), scene, _) in records.items():
        if fate is Fate.CROPPED and image not in ledger.crops:
            thinned.add(scene.day)
        elif fate is Fate.DAMAGED:
            broken.add(scene)
        elif fate is not Fate.NOT_A_FRAME:
            sound.append(scene)
    read = Counter(scene.day for scene, n in Counter(sound).items() if n == len(wanted.cameras))
    damaged = Counter(scene.day for scene in broken)
    forgotten = {ledger.scene_of(image).day for image in ledger.crops.keys() - records.keys()}

    def count(day: str, total: int) -> ArchiveDay:
        before = earlier.get(day)
        if before is None or before.read is None:
            return ArchiveDay(None if day in forgotten else read[day], damaged[day], total)
        is_behind = (read[day], damaged[day]) < (before.read, before.damaged)
        if is_behind and day not in thinned:
            return ArchiveDay(before.read, before.damaged, total)
        return ArchiveDay(read[day], damaged[day], total)

    return {day: count(day, total) for day, total in published.items()}
