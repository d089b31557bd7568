"""Telling which mosaic takes an earlier one's place, by being corrected, renamed or dated."""

from collections.abc import Mapping
from typing import NamedTuple

from terraprep.errors import TerraprepError


class Facts(NamedTuple):
    """What the resume index keeps about a mosaic."""

    location: str
    sample_hash: str
    day: str | None


def successors(
    earlier: Mapping[str, Facts], now: Mapping[str, Facts], dataset: str
) -> dict[str, str]:
    """Returns, for each earlier mosaic whose place one of this run's takes, that one's name."""
    found: dict[str, str] = {}
    for old in sorted(earlier.keys() - now.keys()):
        then = earlier[old]
        for new, seen in now.items():
            is_alike, days = seen.sample_hash == then.sample_hash, {seen.day, then.day}
            is_one_day = len(days - {None}) == 1
            if seen.location != then.location:
                if is_alike and is_one_day:
                    found[old] = new
            elif is_alike or (is_one_day and None not in days):
                found[old] = new
            elif None in days and new not in earlier:
                raise TerraprepError(
                    f"{seen.location} is not the mosaic that {dataset} has crops of, and "
                    "without dates it could be a new flight or a correction. Give a new flight "
                    "another file name; crop a correction to a new --out."
                )
    return found
