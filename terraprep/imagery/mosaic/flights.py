"""Turning a source's rasters into flights, each with its date, its range and its plots."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from terraprep.dataset.files import safe_names
from terraprep.dataset.skipped import Skip, printable
from terraprep.errors import TerraprepError
from terraprep.imagery.inputs import Earlier
from terraprep.imagery.mosaic import SENSOR
from terraprep.imagery.mosaic.flight import Cut, Flight
from terraprep.imagery.mosaic.replacement import Facts, successors
from terraprep.imagery.mosaic.survey import Survey, Targets, survey
from terraprep.imagery.scene import Damaged, SceneId
from terraprep.recipe.options import EVERY_MOSAIC
from terraprep.recipe.recipe import Recipe
from terraprep.storage.source import File
from terraprep.wording import in_brief


@dataclass(slots=True)
class Flights:
    usable: list[Flight] = field(default_factory=list)
    dates: dict[str, date] = field(default_factory=dict)  # Those that the user gave, by name.
    unusable: list[Skip] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def find_flights(recipe: Recipe, rasters: Sequence[File], earlier: Earlier) -> Flights:
    """Examines each raster, and returns those that are mosaics of the field within its dates."""
    options, flights, by_name = recipe.options, Flights(), dict[str, Survey]()
    targets = Targets.of(recipe.field.layout, recipe.field.selected, options.margin)
    for file in rasters:
        try:
            mosaic = survey(file, targets)
            by_name[mosaic.name] = mosaic
        except Damaged as error:
            flights.unusable.append(Skip(printable(file.path), error.reason))
    surveys, mosaics = list(by_name.values()), []
    before = {name: Facts(*facts) for name, facts in earlier.facts.items()}
    # A name follows --source, so an earlier run's dates are looked up by the pixels too.
    by_pixels = {before[n].sample_hash: day for n, day in earlier.dates.items() if n in before}
    flights.dates = _given_dates(options.dates, surveys, flights.notes)
    for mosaic in surveys:
        if not mosaic.day and mosaic.sample_hash in by_pixels:
            flights.dates.setdefault(mosaic.name, by_pixels[mosaic.sample_hash])
        if day := flights.dates.get(mosaic.name) or earlier.dates.get(mosaic.name):
            mosaic = replace(mosaic, day=day, doubt="")
        else:
            _refuse_lost_date(mosaic, options.dates, surveys)
        if _is_within_dates(recipe, mosaic, flights):
            mosaics.append(replace(mosaic, white=options.white or mosaic.white))
    flights.notes += _notes(mosaics, recipe, targets)
    flights.usable = list(_flights(mosaics, recipe, before, earlier.folder))
    return flights


def _flights(
    mosaics: list[Survey], recipe: Recipe, before: dict[str, Facts], dataset: str
) -> Iterator[Flight]:
    names = [plot.name for plot in recipe.field.plots]
    slugs = safe_names(names, "plot")
    facts = {
        each.name: Facts(
            printable(each.file.location), each.sample_hash, str(each.day or "") or None
        )
        for each in mosaics
    }
    replaced_by = successors(before, facts, dataset)
    for mosaic in mosaics:
        yield Flight(
            SceneId(SENSOR, facts[mosaic.name].day, mosaic.name),
            mosaic.file,
            mosaic.version,
            mosaic.day,
            mosaic.white,
            mosaic.is_striped,
            cuts={
                f"{mosaic.name}_{slugs[plot]}": Cut(plot, names[plot], window)
                for plot, window in mosaic.windows.items()
            },
            signature=zlib.crc32(f"{mosaic.version} {mosaic.day}".encode()),
            key=mosaic.name,
            facts=facts[mosaic.name],
            replaces=[old for old, new in replaced_by.items() if new == mosaic.name],
        )


def _given_dates(
    typed: Mapping[str, date], surveys: list[Survey], notes: list[str]
) -> dict[str, date]:
    dates, unknown = dict[str, date](), []
    for name, day in typed.items():
        matches = [m for m in surveys if name == EVERY_MOSAIC or _is_called(m, name)]
        if len(matches) > 1:
            raise TerraprepError(
                f"--date {f'{name}={day}' if name else day} could be for any of "
                f"{in_brief(m.file.path for m in matches)}. Write each as NAME=DATE, with "
                "as much of its path as tells it apart."
            )
        dates |= {mosaic.name: day for mosaic in matches}
        if not matches:
            unknown.append(name)
    if unknown and surveys:
        notes.append(f"--date names no mosaic in this source: {in_brief(unknown)}.")
    return dates


def _refuse_lost_date(mosaic: Survey, recorded: Mapping[str, date], surveys: list[Survey]) -> None:
    """Refuses a mosaic whose recorded date no longer reaches it.

    A recipe records dates by a name whose hash changes with the path and the plots' pixels.
    """
    like_its_own = re.escape(mosaic.name[:-8]) + "[0-9a-f]{8}"
    for name, day in recorded.items():
        may_be_its = day != mosaic.day and re.fullmatch(like_its_own, name)
        if may_be_its and not any(_is_called(other, name) for other in surveys):
            raise TerraprepError(
                f"{mosaic.file.path} may be the mosaic that the recipe dates {day}, or another "
                "flight: its path, its pixels or the plots have changed. Give the mosaics' dates "
                f"again, such as --date {mosaic.file.path}={day}."
            )


def _is_called(mosaic: Survey, name: str) -> bool:
    location, tail = mosaic.file.location.lower(), f"/{name.lower()}"
    return name == mosaic.name or any(
        f"/{path}".endswith(tail) for path in (location, location.rpartition(".")[0])
    )


def _is_within_dates(recipe: Recipe, mosaic: Survey, flights: Flights) -> bool:
    if mosaic.day is None and (recipe.first_day or recipe.last_day):
        raise TerraprepError(
            f"{mosaic.file.path} has no date, so --from and --to cannot tell whether it is wanted. "
            f"Give --date {mosaic.file.path}=YYYY-MM-DD."
        )
    if mosaic.day is None or recipe.wanted.has_day(str(mosaic.day)):
        return True
    flights.notes.append(
        f"{mosaic.file.path} is of {mosaic.day}, before --sown or outside --from and --to."
    )
    return False


def _notes(mosaics: list[Survey], recipe: Recipe, targets: Targets) -> Iterator[str]:
    plots, selected = recipe.field.plots, recipe.field.selected
    whites: dict[str, dict[float, str]] = defaultdict(dict)
    firsts: dict[str, Survey] = {}
    for mosaic in mosaics:
        if (first := firsts.setdefault(mosaic.sample_hash, mosaic)) is not mosaic:
            yield f"{mosaic.file.path} shows the same as {first.file.path}, and both are cropped."
        whites[mosaic.dtype].setdefault(mosaic.white, mosaic.file.path)
        if mosaic.doubt:
            yield f"The date of {mosaic.file.path}: {mosaic.doubt}. Settle it with --date."
        if missed := [plots[plot].name for plot in selected if plot not in mosaic.windows]:
            yield (
                f"{len(missed):,} of {len(selected):,} plots are outside {mosaic.file.path}, or "
                f"have no ground of their own: {in_brief(missed)}."
            )
    if undated := [mosaic.file.path for mosaic in mosaics if mosaic.day is None]:
        yield f"No date is known for {in_brief(undated)}. Add one with --date NAME=YYYY-MM-DD."
    for dtype, paths in whites.items():
        if list(paths) != [255]:
            scales = in_brief(f"{white:g} in {path}" for white, path in paths.items())
            yield f"The {dtype} value that becomes 255 is {scales}. --white sets one for all."
    if mosaics and targets.partial:
        names = in_brief(plots[plot].name for plot in targets.partial)
        yield f"A crop is a rectangle, and holds under 70 % of each of these plots: {names}."
