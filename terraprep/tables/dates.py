"""Dates as users type them, and as they stand in the names of files."""

import re
from contextlib import suppress
from datetime import date

from terraprep.errors import TerraprepError

_TYPED = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)", re.ASCII)
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*"
_IN_NAMES = [
    re.compile(rf"(?<!\d){pattern}(?!\d)", re.ASCII | re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}(?P<gap>[-_.:/ ])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?",
        rf"(?P<day>\d\d?)(?P<gap>[-_. ])(?P<month>\d\d?)(?P=gap){_YEAR}",
        rf"(?P<month>\d\d?)(?P<gap>[-_. ])(?P<day>\d\d?)(?P=gap){_YEAR}",
        rf"(?P<day>\d\d?)[-_. ]?{_MONTH}[-_. ]?{_YEAR}",
        rf"(?<![a-z]){_MONTH}[-_. ]?(?P<day>\d\d?)[-_., ]+{_YEAR}",
    )
]


def parse_date_option(value: date | str, option: str) -> date:
    """Reads the date given to an option, and refuses any spelling that is not year first."""
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    match = _TYPED.fullmatch(value.strip())
    if match is None:
        raise TerraprepError(
            f"{option} is {value!r}. Write the date as year-month-day, such as 2017-06-09, so "
            "that day and month cannot be confused."
        )
    try:
        return date(*(int(part) for part in match.groups() if part))
    except ValueError as error:
        raise TerraprepError(f"{option} is {value!r}, which is no date: {error}.") from None


def dates_in(text: str) -> set[date]:
    """Returns every date that `text` could mean: `06-07-2021` gives two."""
    days = set()
    for match in (match for pattern in _IN_NAMES for match in pattern.finditer(text)):
        month = match["month"].lower()
        number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
        with suppress(ValueError):
            days.add(date(int(match["year"]), number, int(match["day"])))
    return days
