"""Dates as users type them, and as they stand in the names of files."""

import re
from contextlib import suppress
from datetime import date, datetime, time

from terraprep.errors import TerraprepError

_TYPED = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)", re.ASCII)
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "(?<![a-z])(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?"
    "|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
# A month or a day of one digit is as likely to be the number of a tile, unless a word is the month.
_IN_NAMES = [
    rf"(?ai)(?<!\d){pattern}(?!\d)"  # Compiled on first use, since `--help` loads this module.
    for pattern in (
        rf"{_YEAR}(?P<gap>[-_.:/ ])(?P<month>\d\d)(?P=gap)(?P<day>\d\d)",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?",
        rf"(?P<day>\d\d)(?P<gap>[-_. ]?)(?P<month>\d\d)(?P=gap){_YEAR}",
        rf"(?P<month>\d\d)(?P<gap>[-_. ]?)(?P<day>\d\d)(?P=gap){_YEAR}",
        rf"(?<![a-z]){_DAY}[-_. ]?{_MONTH}[-_. ]?{_YEAR}",
        rf"{_MONTH}[-_. ]?{_DAY}[-_., ]+{_YEAR}",
        rf"{_YEAR}(?P<gap>[-_. ]?){_MONTH}(?P=gap)(?P<day>\d\d)(?![a-z])",
    )
]
_DIRECTIVES = {"Y": r"\d{4}", "y": r"\d\d", "j": r"\d{1,3}", "b": "[a-z]{3}", "B": "[a-z]{3,9}"}
_DIRECTIVES |= dict.fromkeys("mdHMS", r"\d\d?") | {"%": "%"}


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


def parse_moment_option(value: date | str, option: str) -> date:
    """Reads a date as `parse_date_option` does, with a time such as `T14:30` if it has one."""
    if isinstance(value, datetime):
        value = value.isoformat()
    if isinstance(value, date) or ":" not in value:
        return parse_date_option(value, option)
    day, _, clock = re.sub("[Tt ]+", "T", value.strip(), count=1).partition("T")
    try:
        at = time.fromisoformat(f"0{clock}" if clock[1:2] == ":" else clock)
    except ValueError:
        raise TerraprepError(f"{option} is {value!r}. Write a time as 2017-06-09T14:30.") from None
    return _without_midnight(datetime.combine(parse_date_option(day, option), at))


def is_date_format(pattern: str) -> bool:
    """Returns whether a `strptime` pattern gives a whole date, with only the codes that we read."""
    codes = re.findall("%(.?)", pattern.replace("%%", ""))
    has_day = "j" in codes or ("d" in codes and not {"m", "b", "B"}.isdisjoint(codes))
    is_known = len(set(codes)) == len(codes) and set(codes) <= _DIRECTIVES.keys()
    return is_known and has_day and not {"Y", "y"}.isdisjoint(codes)


def date_by_format(text: str, pattern: str) -> date | None:
    """Returns the last date in `text` that is written by a `strptime` pattern, with any time."""
    parts = re.split("%(.)", pattern)
    regex = "".join(_DIRECTIVES[p] if n % 2 else re.escape(p) for n, p in enumerate(parts))
    if re.search("%[YymdHMS]%[YymdHMS]", pattern):  # Or `2021111` could be either of two days.
        regex = regex.replace(r"\d\d?", r"\d\d")
    for found in reversed(re.findall(rf"(?<!\d){regex}(?!\d)", text, re.ASCII | re.IGNORECASE)):
        with suppress(ValueError):
            return _without_midnight(datetime.strptime(found, pattern))
    return None


def _without_midnight(moment: datetime) -> date:
    return moment.date() if moment.time() == time() else moment


def dates_in(text: str) -> set[date]:
    """Returns every date that `text` could mean: `06-07-2021` gives two."""
    days = set()
    for match in (match for pattern in _IN_NAMES for match in re.finditer(pattern, text)):
        month = match["month"].lower()
        number = int(month) if month.isdecimal() else _MONTHS.index(month[:3]) + 1
        with suppress(ValueError):
            days.add(date(int(match["year"]), number, int(match["day"])))
    return days
