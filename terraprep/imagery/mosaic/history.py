"""Matching a run's mosaics to the files that a dataset was already cut from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from terraprep.dataset.flights import FlightFile
from terraprep.errors import TerraprepError
from terraprep.imagery.inputs import Earlier
from terraprep.imagery.mosaic import SENSOR
from terraprep.imagery.mosaic.doubles import show_the_same
from terraprep.imagery.mosaic.flight_date import Dating
from terraprep.imagery.mosaic.survey import Survey, mosaic_name

GIVEN, BY_FORMAT, UNRECORDED = "--date", "--date-format", "an earlier run"


@dataclass(frozen=True, slots=True)
class Stored:
    """A file that an earlier run used."""

    file: FlightFile
    date: str | None
    date_from: str | None
    plots: frozenset[str]  # The names of those that have its crops.
    location: str | None  # This and the version are lost with the resume index.
    version: str | None


def stored_files(earlier: Earlier) -> dict[str, Stored]:
    """Returns the dataset's files by their ids. In version 0.1.0, only its rows tell of them."""
    scenes = {name: scene for name, scene in earlier.scenes().items() if scene.sensor == SENSOR}
    known = {f.id: (f, each.date, each.date_from) for each in earlier.flights for f in each.files}
    for name in () if earlier.flights else scenes:
        origin = GIVEN if name in earlier.dates else scenes[name].day and UNRECORDED
        known[name] = FlightFile(scenes[name].path, name), scenes[name].day, origin
    return {
        name: Stored(
            *known[name],
            scenes[name].plots if name in scenes else frozenset(),
            *earlier.facts.get(name, (None, None))[:2],
        )
        for name in sorted(known)
    }


def same_pixels(surveys: Sequence[Survey], stored: Mapping[str, Stored]) -> dict[str, Stored]:
    """Returns the stored file that each mosaic is, under its old name or after a move."""
    same = {mosaic.name: stored[mosaic.name] for mosaic in surveys if mosaic.name in stored}
    gone = [each for name, each in stored.items() if name not in same]
    for mosaic in surveys:
        for old in gone:
            is_alike = mosaic_name(old.file.path, mosaic.sample_hash) == old.file.id
            if is_alike and mosaic.name not in same:
                same[mosaic.name] = old
                gone.remove(old)
                break
    return same


def corrected_file(
    mosaic: Survey, dating: Dating, plots: set[str], absent: Sequence[Stored], dataset: str
) -> Stored | None:
    """Returns the stored file that a mosaic with other pixels has overwritten, if it has.

    `plots` are the names of those that the mosaic shows. With another date it is a new flight.
    """
    for old in absent:
        if not _is_in_the_place_of(mosaic, plots, old):
            continue
        is_same_date = old.date is not None and old.date == dating.key
        if not old.plots or (is_same_date and (old.location or show_the_same(plots, old.plots))):
            return old
        other = f"{mosaic.location} is not the mosaic that {dataset} has crops of, and it could be"
        if is_same_date or not old.date:
            raise TerraprepError(
                f"{other} a new {'tile' if old.date else 'flight'} or a correction. Give it "
                f"another file name, and for a correction add --ignore {old.file.path}."
            )
        options = (GIVEN, BY_FORMAT)
        if not dating.key or (old.date_from in options and dating.origin not in options):
            raise TerraprepError(
                f"{other} a new flight or a correction. For a correction, add --date "
                f"{mosaic.path}={old.date}, and for a new flight, its own date."
            )
    return None


def _is_in_the_place_of(mosaic: Survey, plots: set[str], old: Stored) -> bool:
    if old.location:
        return old.location == mosaic.location
    # Only the relative path is known, which tiles in two sources may share.
    shorter, longer = sorted((f"/{old.file.path}", f"/{mosaic.path}"), key=len)
    return longer.endswith(shorter) and not plots.isdisjoint(old.plots)
