"""Counting the captures that were read against those that the archive publishes."""

from collections import Counter
from collections.abc import Iterable

from terraprep.crop.recipe import Recipe
from terraprep.crop.result import origin
from terraprep.dataset.archive_days import ArchiveDay, ArchiveDays


def count_days(
    recipe: Recipe, sound: Iterable[str], earlier: ArchiveDays, forgotten: Iterable[str] = ()
) -> dict[str, ArchiveDay]:
    """Returns the count for each of the recipe's days. Only a season has published counts.

    `sound` holds the ids of the images that were read. A capture counts once all its wanted lenses
    have been. `earlier` counts are a floor, because the record of what was read is disposable.
    `forgotten` holds the ids of crops that this record has lost.
    """
    if recipe.season is None:
        return {}
    wanted, uncounted = recipe.wanted, set(map(origin, forgotten))
    lenses = Counter(image.rpartition("_")[0] for image in sound)
    read = Counter(origin(name) for name, count in lenses.items() if count == len(wanted.cameras))
    days = {}
    for date, published in recipe.season.archive_days.items():
        if wanted.has_day(date):
            before = earlier[date].read if date in earlier else None
            is_unknown = before is None and date in uncounted
            days[date] = ArchiveDay(None if is_unknown else max(read[date], before or 0), published)
    return days
