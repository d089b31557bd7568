"""Turning a source's rasters into flights, each with its date, its scale and its plots."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime

from terraprep.dataset.flights import Flight, FlightFile
from terraprep.dataset.skipped import Skip, printable
from terraprep.errors import TerraprepError
from terraprep.imagery.inputs import Earlier
from terraprep.imagery.mosaic import SENSOR, doubles, history
from terraprep.imagery.mosaic.dating import date_mosaics
from terraprep.imagery.mosaic.history import Stored
from terraprep.imagery.mosaic.names import is_called
from terraprep.imagery.mosaic.raster_file import NoRaster
from terraprep.imagery.mosaic.scale import choose_whites
from terraprep.imagery.mosaic.survey import Survey, Targets, survey
from terraprep.imagery.mosaic.tile import Tile
from terraprep.imagery.mosaic.tiling import share_plots
from terraprep.imagery.scene import Damaged, SceneId
from terraprep.recipe.recipe import Recipe
from terraprep.storage.source import File
from terraprep.wording import in_brief


class Flights:
    """The flights among a source's rasters, and how they stand to those of the dataset."""

    def __init__(self, recipe: Recipe, rasters: Sequence[File], earlier: Earlier) -> None:
        self._recipe, self.unusable, self.notes = recipe, list[Skip](), list[str]()
        targets = Targets.of(recipe.field, recipe.options.margin)
        surveys, stored = self._surveys(rasters, targets), history.stored_files(earlier)
        self._same = history.same_pixels(surveys, stored)
        self._datings = date_mosaics(surveys, recipe.options, self._same, self.notes)
        self._mosaics = list(filter(self._is_within_dates, surveys))
        self.notes += doubles.refuse_copies(self._mosaics, self._datings)
        known = {each.file.id for each in self._same.values()}
        self._replaced = self._replacements(
            [each for name, each in stored.items() if name not in known], earlier.folder
        )
        gone = {old.file.id for some in self._replaced.values() for old in some}
        gone |= {mosaic.name for mosaic in self._mosaics}
        self._absent = [each for name, each in stored.items() if name not in gone]
        self._whites = choose_whites(
            self._mosaics, recipe.options.white, self._same, self._absent, recipe.scales
        )
        by_flight: dict[str, list[Survey]] = defaultdict(list)
        for mosaic in self._mosaics:
            by_flight[self._datings[mosaic.name].key or mosaic.name].append(mosaic)
        self.tiles = [tile for mosaics in by_flight.values() for tile in self._tiles(mosaics)]
        self.notes += self._notes(by_flight.values(), targets)

    @property
    def given_dates(self) -> dict[str, date]:
        """Returns the dates that the user gave, now or earlier, by the mosaics' names."""
        given = {n: d.when for n, d in self._datings.items() if d.origin == history.GIVEN}
        return {name: when for name, when in given.items() if when}

    @property
    def record(self) -> list[Flight]:
        """Returns the flights that the dataset has once this run is done, the earliest first."""
        files = [(each.date, each.date_from, each.file) for each in self._absent]
        for each in self._mosaics:
            file = FlightFile(each.path, each.name, each.bands, each.kind, self._whites[each.name])
            files.append((self._datings[each.name].key, self._datings[each.name].origin, file))
        flights: dict[str, Flight] = {}
        for when, origin, file in sorted(files, key=lambda f: (f[0] or "~", f[2].path, f[2].id)):
            flights.setdefault(when or file.id, Flight(when, origin, [])).files.append(file)
        return list(flights.values())

    def _surveys(self, rasters: Sequence[File], targets: Targets) -> list[Survey]:
        by_name = {}
        for file in rasters:
            try:
                mosaic = survey(file, targets)
                by_name[mosaic.name] = mosaic
            except NoRaster:
                continue
            except Damaged as error:
                self.unusable.append(Skip(printable(file.path), error.reason))
        return list(by_name.values())

    def _is_within_dates(self, mosaic: Survey) -> bool:
        recipe, day = self._recipe, self._datings[mosaic.name].day
        if day is None and (recipe.first_day or recipe.last_day):
            raise TerraprepError(
                f"{mosaic.path} has no date, so --from and --to cannot tell whether it is wanted. "
                f"Give --date {mosaic.path}=YYYY-MM-DD."
            )
        if day is None or recipe.wanted.has_day(str(day)):
            return True
        self.notes.append(f"{mosaic.path} is of {day}, before --sown or outside --from and --to.")
        return False

    def _replacements(self, absent: list[Stored], dataset: str) -> dict[str, list[Stored]]:
        """Returns the stored files whose place each mosaic takes, by the mosaic's name."""
        replaced: dict[str, list[Stored]] = defaultdict(list)
        for mosaic in self._mosaics:
            if same := self._same.get(mosaic.name):
                replaced[mosaic.name] += [same] if same.file.id != mosaic.name else []
            elif old := history.corrected_file(
                mosaic, self._datings[mosaic.name], self._plot_names(mosaic), absent, dataset
            ):
                replaced[mosaic.name].append(old)
                absent.remove(old)
        for mosaic in self._mosaics:
            when, plots = self._datings[mosaic.name].key, self._plot_names(mosaic)
            same = self._same.get(mosaic.name)
            for old in [old for old in absent if old.date == when]:
                pairs = (plots, old.plots), (old.plots, plots)
                if not any(doubles.holds_nearly_all(*pair) for pair in pairs):
                    continue
                # Ignoring a stored file says that the other picture of its flight is the right one.
                if self._is_ignored(old) and (when or not same):
                    replaced[mosaic.name].append(old)
                    absent.remove(old)
                elif when and not (same and same.date == when):  # Else they were accepted before.
                    raise doubles.two_pictures(mosaic.path, f"the stored {old.file.path}", when)
        return replaced

    def _is_ignored(self, old: Stored) -> bool:
        location, path = old.location or old.file.path, old.file.path
        return any(is_called(location, path, text) for text in self._recipe.options.ignore)

    def _plot_names(self, mosaic: Survey) -> set[str]:
        return {self._recipe.field.plots[plot].name for plot in mosaic.centred}

    def _tiles(self, mosaics: list[Survey]) -> Iterator[Tile]:
        """Yields the files of one flight as scenes, each with its share of the plots."""
        dating = self._datings[mosaics[0].name]
        doubles.refuse_doubles(mosaics, self._whites, dating.key)
        absent = [each for each in self._absent if dating.key and each.date == dating.key]
        present = [self._same[mosaic.name] for mosaic in mosaics if mosaic.name in self._same]
        kept = [*absent, *(each for each in present if each.date == dating.key)]
        names = {mosaic.name for mosaic in mosaics} | {each.file.id for each in absent}
        cut_from = {each.file.id: each.plots for each in kept if each.file.id in names}
        cuts = share_plots(mosaics, self._recipe.field, self._whites, cut_from)
        # A plot on a seam changes with any of the flight's files.
        state = ascii([dating.key, *((mosaic.name, mosaic.version) for mosaic in mosaics)])
        # A time is the dataset's `captured_at` only if it says which time zone it is in.
        is_absolute = isinstance(dating.when, datetime) and dating.when.tzinfo
        for mosaic in mosaics:
            same = self._same.get(mosaic.name)
            # Without the other tiles, cutting an unchanged one again would lose its seams.
            is_settled = (
                absent and same and (same.version, same.date) == (mosaic.version, dating.key)
            )
            yield Tile(
                SceneId(SENSOR, str(dating.day or "") or None, mosaic.name),
                mosaic.file,
                mosaic.map_crs,
                mosaic.version,
                dating.when if is_absolute else dating.day,
                self._whites[mosaic.name],
                mosaic.is_striped,
                cuts[mosaic.name],
                signature=None if is_settled else zlib.crc32(state.encode()),
                key=mosaic.name,
                facts=(mosaic.location, mosaic.version),
                replaces=[old.file.id for old in self._replaced.get(mosaic.name, ())],
            )

    def _notes(self, flights: Iterable[list[Survey]], targets: Targets) -> Iterator[str]:
        plots, selected = self._recipe.field.plots, self._recipe.field.selected
        for mosaics in flights:
            reached = set[int]().union(*(mosaic.windows for mosaic in mosaics))
            if missed := [plots[plot].name for plot in selected if plot not in reached]:
                yield (
                    f"{len(missed):,} of {len(selected):,} plots are outside "
                    f"{in_brief(mosaic.path for mosaic in mosaics)}, or have no ground of their "
                    f"own: {in_brief(missed)}."
                )
        undated = [
            (m.path, d.doubt) for m in self._mosaics if not (d := self._datings[m.name]).when
        ]
        if undated:
            paths = in_brief(f"{path} ({doubt})" if doubt else path for path, doubt in undated)
            yield (
                f"No date is known for {paths}. Each is a flight of its own. Add dates with "
                "--date NAME=YYYY-MM-DD or --date-format."
            )
        if self._mosaics and targets.partial:
            names = in_brief(plots[plot].name for plot in targets.partial)
            yield f"A crop is a rectangle, and holds under 70 % of each of these plots: {names}."
