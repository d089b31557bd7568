"""The record, in `dataset.json`, of the flights that a dataset was cut from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

HEADINGS = ("Date", "Date from", "File", "Red, green, blue", "Scale")


@dataclass(frozen=True, slots=True)
class FlightFile:
    """A flight's mosaic, or one of its tiles. Version 0.1.0 recorded only the path and the id."""

    path: str  # Relative to its source.
    id: str  # How the ids of its images start. It ends in a hash of the path and some pixels.
    bands: dict[str, int] | None = None  # The file's band for each colour, from 1.
    values: str | None = None  # Their kind, such as `uint16`.
    white: float | None = None  # The value that became 255.


@dataclass(frozen=True, slots=True)
class Flight:
    date: str | None  # Year first, with the time if the user gave one.
    date_from: str | None
    files: list[FlightFile]

    @classmethod
    def parse(cls, saved: dict[str, Any]) -> "Flight":
        return cls(
            saved["date"], saved["date_from"], [FlightFile(**each) for each in saved["files"]]
        )


def flight_rows(flights: Sequence[Flight]) -> Iterator[tuple[str, ...]]:
    """Yields a row under `HEADINGS` for each flight."""
    for flight in flights:
        first, others = flight.files[0], len(flight.files) - 1
        yield (
            (flight.date or "unknown").replace("T", " "),
            flight.date_from or "",
            f"{first.path} and {others:,} more" if others else first.path,
            f"bands {', '.join(map(str, first.bands.values()))}" if first.bands else "",
            f"{first.values}, 0 to {first.white:g}" if first.white else "not recorded",
        )
