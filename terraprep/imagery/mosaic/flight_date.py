"""Finding the day on which a mosaic was flown, from its tags and its path."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from terraprep.tables.dates import dates_in
from terraprep.tables.sheet import heading_key

_EXPORT_TAGS = ("date", "datetime", "tifftagdatetime")
_ACQUISITION_TAGS = (
    "acquisitiondate",
    "acquisitiondatetime",
    "capturedate",
    "exifdatetimeoriginal",
    "flightdate",
)


class Dating(NamedTuple):
    """When a mosaic was flown and what says so or, if that is unknown, any reason why."""

    when: date | None = None  # With the time, if the user gave one.
    origin: str | None = None
    doubt: str = ""
    is_contradictory: bool = False

    @property
    def key(self) -> str | None:
        """Returns the text that is equal for the files of one flight."""
        return self.when.isoformat() if self.when else None

    @property
    def day(self) -> date | None:
        return self.when and date(self.when.year, self.when.month, self.when.day)


def days_of_export(tags: Mapping[str, str]) -> set[date]:
    """Returns the days that a raster's tags give for the file itself."""
    texts = (text for key, text in tags.items() if heading_key(key) in _EXPORT_TAGS)
    return set[date]().union(*map(dates_in, texts))


def own_date(tags: Mapping[str, str], names: Sequence[str]) -> Dating:
    """Returns the one date that all of a mosaic's tags and names allow.

    `names` are the file's and its folders', innermost first.
    """
    texts = {heading_key(key): (key, value) for key, value in tags.items()}
    clues = [(f"its {texts[t][0]} tag", texts[t][1]) for t in _ACQUISITION_TAGS if t in texts]
    clues += [("its name", names[0]), *(("its folder's name", name) for name in names[1:])]
    readings = [(origin, days) for origin, text in clues if (days := dates_in(text))]
    if not readings:
        return Dating()
    agreed = set.intersection(*(days for _, days in readings))
    if len(agreed) == 1:
        origin, _ = min(readings, key=lambda reading: len(reading[1]))
        return Dating(agreed.pop(), origin)
    said = (f"{origin} says {' or '.join(map(str, sorted(days)))}" for origin, days in readings)
    # The two readings of `06-07-2021` are one date that is not clear, and any others are two.
    dates = {(day.year, *sorted((day.month, day.day))) for day in agreed}
    return Dating(doubt=", and ".join(said), is_contradictory=len(dates) != 1)
