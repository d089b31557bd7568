"""What a season's recipe still needs from the public archive."""

from dataclasses import dataclass
from pathlib import Path

from terraprep.crop.store.store import Store
from terraprep.dataset.archive_days import ArchiveDay
from terraprep.errors import TerraprepError
from terraprep.recipe.options import PathLike
from terraprep.recipe.recipe import Recipe

# A float32 frame from TERRA-REF's writer, with its dead strips. A repacked one has about 28 MB.
FRAME_BYTES = 66_000_000
# The archive has damaged captures of its own. More than this share points to a broken transfer.
_USUAL_DAMAGE = 0.02


@dataclass(frozen=True, slots=True)
class Transfer:
    """The days to copy from the archive, and the other days of the recipe."""

    captures: dict[str, int]  # Of each day to copy.
    capture_bytes: int  # An estimate, for the wanted lenses.
    already_read: list[str]
    never_flown: list[str]

    @property
    def size_bytes(self) -> int:
        return sum(self.captures.values()) * self.capture_bytes


def plan_transfer(recipe: Recipe, out: PathLike = "data") -> Transfer:
    """Lists the archive's days that the dataset at `out` lacks. It needs no frames or network."""
    if not recipe.field.site.archive_days:
        raise TerraprepError("Only a built-in season has an archive to copy. Give --season.")
    days = Store(Path(out).expanduser(), recipe, is_dry=True).archive_days()
    return Transfer(
        captures={date: day.published for date, day in days.items() if _is_to_copy(day)},
        capture_bytes=FRAME_BYTES * len(recipe.wanted.cameras),
        already_read=[date for date, day in days.items() if day.published and not _is_to_copy(day)],
        never_flown=[date for date, day in days.items() if not day.published],
    )


def _is_to_copy(day: ArchiveDay) -> bool:
    excused = day.damaged if day.damaged <= _USUAL_DAMAGE * day.published else 0
    return (day.read or 0) + excused < day.published
