"""The mosaics of a run: their dates and ranges, and their plots in tasks."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from terraprep.crop.mosaic_tasks import Cut, MosaicTask
from terraprep.crop.options import EVERY_MOSAIC
from terraprep.crop.recipe import Recipe
from terraprep.crop.stage import Stager
from terraprep.dataset.files import safe_names
from terraprep.dataset.skipped import Skip, printable
from terraprep.errors import TerraprepError
from terraprep.imagery.gantry.frame import Damaged, NotAFrame
from terraprep.imagery.gantry.listing import File
from terraprep.imagery.mosaic.survey import Survey, Targets, survey
from terraprep.wording import in_brief

# Tiles on a task's edge are decoded twice, so tasks are large and compact.
_TASK_PIXELS = 48_000_000
_LEAST_TASK_PIXELS = 2_000_000


@dataclass(slots=True)
class Flights:
    mosaics: list[Survey] = field(default_factory=list)
    cuts: dict[str, list[Cut]] = field(default_factory=dict)  # By the mosaic's name.
    dates: dict[str, date] = field(default_factory=dict)  # Those that the recipe gives.
    unusable: list[Skip] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def tasks(
        self, stager: Stager, workers: int, is_to_do: Callable[[str, int], bool]
    ) -> Iterator[MosaicTask]:
        for mosaic in self.mosaics:
            signature = zlib.crc32(f"{mosaic.version} {mosaic.day}".encode())
            cuts = [cut for cut in self.cuts[mosaic.name] if is_to_do(cut.image_id, signature)]
            for some in _compact_groups(cuts, mosaic.is_striped, workers):
                yield MosaicTask(
                    stager, mosaic.file, mosaic.version, signature, mosaic.day, mosaic.white, some
                )


def plan_flights(recipe: Recipe, rasters: Sequence[File], earlier: Mapping[str, date]) -> Flights:
    """`earlier` holds the dates that earlier runs were given."""
    plots, flights = recipe.field.plots, Flights()
    targets = Targets.of(recipe.field.layout, recipe.field.selected, recipe.margin)
    surveys = []
    for file in rasters:
        try:
            surveys.append(survey(file, targets))
        except Damaged as error:
            flights.unusable.append(Skip(printable(file.path), error.reason))
        except NotAFrame:
            reason = "it is a product of the gantry, and is not named as the archive names it"
            flights.unusable.append(Skip(printable(file.path), reason))
    surveys = list({mosaic.name: mosaic for mosaic in surveys}.values())
    flights.dates = _given_dates(recipe.dates, surveys, flights.notes)
    slugs = safe_names([plot.name for plot in plots], "plot")
    for mosaic in surveys:
        if not mosaic.day and mosaic.sample_hash in earlier:
            flights.dates.setdefault(mosaic.name, earlier[mosaic.sample_hash])
        if day := flights.dates.get(mosaic.name) or earlier.get(mosaic.name):
            mosaic = replace(mosaic, day=day, doubt="")
        else:
            _refuse_lost_date(mosaic, recipe.dates, surveys)
        if _is_within_dates(recipe, mosaic, flights):
            flights.mosaics.append(replace(mosaic, white=recipe.white or mosaic.white))
            flights.cuts[mosaic.name] = [
                Cut(f"{mosaic.name}_{slugs[plot]}", plot, plots[plot].name, window)
                for plot, window in mosaic.windows.items()
            ]
    flights.notes += _notes(flights.mosaics, recipe, targets)
    return flights


def _given_dates(
    typed: Mapping[str, date], surveys: list[Survey], notes: list[str]
) -> dict[str, date]:
    dates, unknown = dict[str, date](), []
    for name, day in typed.items():
        matches = [m for m in surveys if name == EVERY_MOSAIC or _is_called(m, name)]
        if len(matches) > 1:
            raise TerraprepError(
                f"--date {name}{'=' * bool(name)}{day} could be for any of "
                f"{in_brief(m.file.path for m in matches)}. Write each as NAME=DATE, with "
                "as much of its path as tells it apart."
            )
        dates |= {mosaic.name: day for mosaic in matches}
        unknown += [name] * (not matches)
    if unknown and surveys:
        notes.append(f"--date names no mosaic in this source: {in_brief(unknown)}.")
    return dates


def _refuse_lost_date(mosaic: Survey, recorded: Mapping[str, date], surveys: list[Survey]) -> None:
    """A recipe records dates by a name whose hash changes with the path and the plots' pixels."""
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
    location, tail = mosaic.file.source.location(mosaic.file.path).lower(), f"/{name.lower()}"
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


def _compact_groups(cuts: list[Cut], is_striped: bool, workers: int) -> Iterator[list[Cut]]:
    sizes = {cut.image_id: cut.window.width * cut.window.height for cut in cuts}
    total = sum(sizes.values())
    count = workers * -(-total // (_TASK_PIXELS * workers))
    most = max(_LEAST_TASK_PIXELS, total / max(count, 1))
    band_px = 1 if is_striped else most**0.5

    def place(cut: Cut) -> tuple[float, float]:
        x, y = cut.window.first
        return y // band_px, x

    group, pixels = list[Cut](), 0.0
    for cut in sorted(cuts, key=place):
        group.append(cut)
        pixels += sizes[cut.image_id]
        if pixels >= most:
            yield group
            group, pixels = [], pixels - most
    if group:
        yield group
