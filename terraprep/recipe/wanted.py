"""The part of a recipe that a listing needs. Workers load it, so it imports little."""

from typing import NamedTuple

from terraprep.geometry.camera import Camera


class Wanted(NamedTuple):
    """The lenses and the days whose imagery a recipe takes."""

    cameras: tuple[Camera, ...]
    first_day: str  # Year first, so that days compare as text.
    last_day: str

    def has_day(self, day: str) -> bool:
        return self.first_day <= day <= self.last_day
