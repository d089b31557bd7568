"""Finding the day on which a mosaic was flown."""

from collections.abc import Mapping
from datetime import date

from terraprep.tables.dates import dates_in
from terraprep.tables.sheet import heading_key

_ACQUISITION_TAGS = (
    "acquisitiondate",
    "acquisitiondatetime",
    "capturedate",
    "date",
    "datetime",
    "exifdatetimeoriginal",
    "flightdate",
)


def flight_date(tags: Mapping[str, str], names: list[str]) -> tuple[date | None, str]:
    """Returns the date from a mosaic's tags or names, and any doubt about it.

    `names` are the file's and its folders', innermost first. The TIFF's own time is trusted least,
    since many programs write the time of export there.
    """
    texts = {heading_key(key): value for key, value in tags.items()}
    clues = [(f"its {tag} tag", dates_in(texts.get(tag, ""))) for tag in _ACQUISITION_TAGS]
    named = next(((name, days) for name in names if (days := dates_in(name))), ("", set[date]()))
    clues += [(f"the name {named[0]}", named[1])]
    clues += [("its TIFF time", dates_in(texts.get("tifftagdatetime", "")))]
    clues = [(where, days) for where, days in clues if days]
    if not clues:
        return None, ""
    (where, days), *others = clues
    days = next((days & other for _, other in others if days & other), days)
    if len(days) > 1:
        return None, f"{where} could mean {' or '.join(map(str, sorted(days)))}"
    [day] = days
    against = next((f"{who} says {min(other)}" for who, other in others if day not in other), "")
    return day, against and f"{where} says {day}, which is used, and {against}"
