"""How much of each day of TERRA-REF's archive was read for a dataset, and how to say so."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ArchiveDay:
    """One day's captures: those read and sound, those found damaged, and the archive's count."""

    read: int | None  # None for a day that was cropped without being counted.
    damaged: int
    published: int

    @property
    def is_short(self) -> bool:
        return (self.read or 0) < self.published


ArchiveDays = Mapping[str, ArchiveDay]  # By date, year first.


def verdict(days: ArchiveDays) -> str:
    """Says in a sentence or two whether the download was whole."""
    published = sum(day.published for day in days.values())
    if not any(day.is_short for day in days.values()):
        return f"All {published:,} captures that the archive has for these dates were read."
    read = sum(min(day.read or 0, day.published) for day in days.values())
    totals = f"Of the {published:,} captures that the archive has for these dates, {read:,} were"
    if any(day.read is None for day in days.values()):
        return f"Some days may be short. {totals} read and counted."
    return f"Some days are short. {totals} read."


def day_lines(days: ArchiveDays) -> list[str]:
    """Names each day that is short or missing, and then the days that were never flown."""
    lines = [f"{date}: {_shortfall(day)}" for date, day in days.items() if day.is_short]
    if unflown := [date for date, day in days.items() if not day.published and day.read == 0]:
        lines.append(f"Never flown, so the archive has no captures: {', '.join(unflown)}")
    return lines


def as_note(days: ArchiveDays) -> list[str]:
    """Returns the verdict and the days as one note, or no note if there are no days."""
    return ["\n  ".join([verdict(days), *day_lines(days)])] if days else []


def _shortfall(day: ArchiveDay) -> str:
    if day.read is None:
        return f"not counted; crop it again to compare it with its {day.published:,} captures"
    count = f"{day.read:,} of {day.published:,} captures"
    if day.damaged:
        return f"{count}, and {day.damaged:,} damaged"
    return count if day.read else f"{count}, the whole day is missing"
