"""Mosaics that take an earlier one's place: corrected, renamed or given a date."""

from collections.abc import Iterator

from terraprep.crop.job import Job
from terraprep.crop.memory import SeenMosaic
from terraprep.crop.result import origin
from terraprep.crop.store import Store
from terraprep.errors import TerraprepError


def successors(store: Store, job: Job) -> dict[str, str]:
    """For each earlier mosaic whose place one of this run's has taken, the later one's name."""
    earlier = store.memory.mosaics
    now = {
        m.name: SeenMosaic(m.location, m.sample_hash, str(m.day) if m.day else None)
        for m in job.mosaics
    }
    found: dict[str, str] = {}
    for old in earlier.keys() - now.keys():
        then = earlier[old]
        for new, seen in now.items():
            is_alike, days = seen.sample_hash == then.sample_hash, {seen.day, then.day}
            is_one_day = len(days - {None}) == 1
            if seen.location != then.location:
                found |= {old: new} if is_alike and is_one_day else {}
            elif is_alike or (is_one_day and None not in days):
                found[old] = new
            elif None in days and new not in earlier:
                raise TerraprepError(
                    f"{seen.location} is not the mosaic that {store.folder} has crops of, and "
                    "without dates it could be a new flight or a correction. Give a new flight "
                    "another file name; crop a correction to a new --out."
                )
    earlier |= now
    return found


def withdraw_replaced(store: Store, replaced: dict[str, str]) -> Iterator[str]:
    """A plot's crop goes only where the later mosaic gave one. Yields notes."""
    mosaics = store.memory.mosaics
    for old, new in sorted(replaced.items()):
        crops = [image for image in store.held if origin(image) == old]
        outdone = [image for image in crops if store.has(new + image.removeprefix(old))]
        store.withdraw(outdone, to_remake=False)
        if outdone:
            yield f"{len(outdone):,} crops of {mosaics[new].location} replace earlier ones."
        if len(outdone) == len(crops):
            del mosaics[old]
