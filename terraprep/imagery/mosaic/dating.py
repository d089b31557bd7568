"""Settling each mosaic's date, from the options, an earlier run or the file itself."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime

from terraprep.errors import TerraprepError
from terraprep.imagery.mosaic.flight_date import Dating
from terraprep.imagery.mosaic.history import BY_FORMAT, GIVEN, UNRECORDED, Stored
from terraprep.imagery.mosaic.names import is_called, is_pattern
from terraprep.imagery.mosaic.survey import Survey
from terraprep.recipe.options import EVERY_MOSAIC, Options
from terraprep.tables.dates import date_by_format
from terraprep.wording import in_brief


def date_mosaics(
    surveys: Sequence[Survey], options: Options, same: Mapping[str, Stored], notes: list[str]
) -> dict[str, Dating]:
    """Returns each mosaic's date by its name. `same` holds the stored file with its pixels."""
    given, datings = _given_dates(options.dates, surveys, same, notes), {}
    for mosaic in surveys:
        if mosaic.name in given:
            datings[mosaic.name] = Dating(given[mosaic.name], GIVEN)
        else:
            datings[mosaic.name] = _without_given_date(mosaic, options, same.get(mosaic.name))
            _refuse_lost_date(mosaic, datings[mosaic.name], options.dates, surveys)
    undated = [mosaic.path for mosaic in surveys if datings[mosaic.name].when is None]
    if options.date_format and undated and len(undated) == len(surveys):
        raise TerraprepError(
            f"--date-format is {options.date_format!r}, which is in the path of no mosaic, such "
            f"as {undated[0]}. Write it as the date stands there, such as %Y_%m-%d."
        )
    return datings


def _without_given_date(mosaic: Survey, options: Options, stored: Stored | None) -> Dating:
    earlier = Dating()
    if stored and stored.date:
        parse = datetime.fromisoformat if "T" in stored.date else date.fromisoformat
        earlier = Dating(parse(stored.date), stored.date_from)
    if earlier.origin == GIVEN:
        return earlier
    if options.date_format and (when := date_by_format(mosaic.file.location, options.date_format)):
        return Dating(when, BY_FORMAT)
    own = mosaic.own_date
    if earlier.origin == UNRECORDED and earlier.day in mosaic.days_of_export:
        earlier = Dating()  # Version 0.1.0 took that for the day of the flight.
    if stored and earlier.when:
        if own.when is None or (earlier.origin == BY_FORMAT and stored.file.id == mosaic.name):
            return earlier
        if own.day != earlier.day:
            raise TerraprepError(
                f"{mosaic.path} was cropped as {stored.file.path}, of {earlier.day}, and now "
                f"{own.origin} says {own.day}. Say which is right, such as with "
                f"--date {mosaic.path}={own.day}."
            )
        return earlier if earlier.key != own.key else own
    if own.is_contradictory:
        raise TerraprepError(
            f"The date of {mosaic.path} is not clear: {own.doubt}. Give --date "
            f"{mosaic.path}=YYYY-MM-DD, or --date-format for all the files."
        )
    return own


def _given_dates(
    typed: Mapping[str, date],
    surveys: Sequence[Survey],
    same: Mapping[str, Stored],
    notes: list[str],
) -> dict[str, date]:
    """Returns the dates of --date by the mosaics' names. A plain name outranks a pattern."""
    by_name: dict[str, date] = {}
    by_pattern: dict[str, date] = {}
    unknown = []
    for name, when in typed.items():
        if name == EVERY_MOSAIC:
            matches = [m for m in surveys if not any(n and _is_called(m, n) for n in typed)]
            # It is for several only if nothing tells them apart, as with one flight's tiles.
            own = {m.own_date.key for m in matches}
            stored = {same[m.name].date for m in matches if m.name in same} - {when.isoformat()}
            is_new = any(m.name not in same for m in matches)
            is_for_many = len(own) == 1 and len(stored) <= 1 and not (is_new and any(stored))
        else:
            matches = [m for m in surveys if _is_called(m, name)]
            is_for_many = is_pattern(name) or _is_one_folder(name, matches)
        if len(matches) > 1 and not is_for_many:
            raise TerraprepError(
                f"--date {f'{name}={when}' if name else when} could be for any of "
                f"{in_brief(m.path for m in matches)}. Write each as NAME=DATE, with as much of "
                "its path as tells it apart, or with a pattern such as 'june/*' for several."
            )
        for mosaic in matches:
            other = (by_pattern if is_for_many else by_name).setdefault(mosaic.name, when)
            if other != when:
                raise TerraprepError(
                    f"--date gives {mosaic.path} both {other} and {when}. Keep one of them."
                )
        if name and not matches:
            unknown.append(name)
    if unknown and surveys:
        notes.append(f"--date names no mosaic in this source: {in_brief(unknown)}.")
    return by_pattern | by_name


def _is_one_folder(name: str, matches: Sequence[Survey]) -> bool:
    """Returns whether a plain name means one folder, which holds all that it matches."""
    folder = f"/{name.lower().removeprefix('./').strip('/')}/"
    places = [mosaic.location.lower().rpartition(folder) for mosaic in matches]
    return all(found for _, found, _ in places) and len({above for above, *_ in places}) == 1


def _refuse_lost_date(
    mosaic: Survey, dating: Dating, recorded: Mapping[str, date], surveys: Sequence[Survey]
) -> None:
    """Refuses a mosaic whose recorded date no longer reaches it.

    A recipe records dates by a name whose hash changes with the path and the plots' pixels.
    """
    like_its_own = re.escape(mosaic.name[:-8]) + "[0-9a-f]{8}"
    for name, when in recorded.items():
        may_be_its = when != dating.when and re.fullmatch(like_its_own, name)
        if may_be_its and not any(_is_called(other, name) for other in surveys):
            raise TerraprepError(
                f"{mosaic.path} may be the mosaic that the recipe dates {when}, or another "
                "flight: its path, its pixels or the plots have changed. Give the mosaics' dates "
                f"again, such as --date {mosaic.path}={when.isoformat()}."
            )


def _is_called(mosaic: Survey, name: str) -> bool:
    return name == mosaic.name or is_called(mosaic.file.location, mosaic.file.path, name)
