"""The names of captures, which are their local times, such as `2017-06-09__11-27-15-120`."""

import re
from datetime import datetime, timedelta, timezone

ARIZONA = timezone(timedelta(hours=-7))
CAPTURE_NAME = re.compile(r"\d{4}-\d\d-\d\d__\d\d-\d\d-\d\d-\d{3}", re.ASCII)

# As `%m/%d/%Y %H:%M:%S`. `strptime` would take a twentieth of the time to plan a month.
_MONTH_FIRST = re.compile(r"(\d\d?)/(\d\d?)/(\d{4})\s+(\d\d?):(\d\d?):(\d\d?)", re.ASCII)
_CLOCK_TOLERANCE = timedelta(minutes=1)


def capture_in(path: str) -> str | None:
    """Returns the innermost capture name in a path, if there is one."""
    names: list[str] = CAPTURE_NAME.findall(path)
    return names[-1] if names else None


def time_of(capture: str) -> datetime:
    """Returns the time in a capture's name. Raises `ValueError` if no such time exists."""
    day, hour, minute, second = capture[:10], capture[12:14], capture[15:17], capture[18:20]
    return datetime.fromisoformat(f"{day}T{hour}:{minute}:{second}.{capture[21:]}-07:00")


def name_of(taken: datetime) -> str:
    return f"{taken:%Y-%m-%d__%H-%M-%S-%f}"[:-3]


def check_recorded_time(recorded: str, taken: datetime) -> None:
    """Raises `ValueError` unless a file's own record of the time agrees with its name."""
    try:
        if match := _MONTH_FIRST.fullmatch(recorded.strip()):
            month, day, year, hour, minute, second = map(int, match.groups())
            moment = datetime(year, month, day, hour, minute, second)
        else:
            moment = datetime.fromisoformat(recorded.strip())
    except ValueError:
        raise ValueError(f"the recorded time {recorded!r} is not a time") from None
    if abs(moment.replace(tzinfo=moment.tzinfo or ARIZONA) - taken) > _CLOCK_TOLERANCE:
        raise ValueError(
            f"the recorded time {recorded!r} is not the time in its name, so its date is uncertain"
        )
