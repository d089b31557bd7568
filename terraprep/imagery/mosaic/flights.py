"""Turning a source's rasters into flights, each with its date, its scale and its plots."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from posixpath import basename

from terraprep.dataset.flights import Flight, FlightFile
from terraprep.dataset.skipped import Skip, printable
from terraprep.errors import TerraprepError
from terraprep.imagery.inputs import Earlier
from terraprep.imagery.mosaic import SENSOR, doubles, history
from terraprep.imagery.mosaic.dating import date_mosaics
from terraprep.imagery.mosaic.history import Stored
from terraprep.imagery.mosaic.names import is_ignored
from terraprep.imagery.mosaic.raster_file import NoRaster
from terraprep.imagery.mosaic.scale import choose_whites
from terraprep.imagery.mosaic.survey import Survey, Targets, survey
from terraprep.imagery.mosaic.tile import Tile
from terraprep.imagery.mosaic.tiling import has_a_seam, share_plots
from terraprep.imagery.scene import Damaged, SceneId
from terraprep.recipe.recipe import Recipe
from terraprep.storage.source import File
from terraprep.wording import in_brief


class Flights:
    """The flights among a source's rasters, and how they stand to those of the dataset."""

    def __init__(
        self, recipe: Recipe, rasters: Sequence[File], ignored: Sequence[File], earlier: Earlier
    ) -> None:
        self._recipe, self.unusable, self.notes = recipe, list[Skip](), list[str]()
        targets = Targets.of(recipe.field, recipe.options.margin)
        surveys, stored = self._surveys(rasters, targets), history.stored_files(earlier)
        self._same = history.same_pixels(surveys, stored)
        self._datings = date_mosaics(surveys, recipe.options, self._same, self.notes)
        self._mosaics = list(filter(self._is_within_dates, surveys))
        self.notes += doubles.refuse_copies(self._mosaics, self._datings)
        known = {each.file.id for each in self._same.values()}
        self._absent = [each for name, each in stored.items() if name not in known]
        self._drop_ignored(ignored, targets)
        self._corrected = self._drop_corrected(earlier.folder)
        self._drop_other_pictures()
        cut = {mosaic.name for mosaic in self._mosaics}
        self._absent += (each for name, each in self._same.items() if name not in cut)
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
        by_name: dict[str, Survey] = {}
        for file in rasters:
            try:
                mosaic = survey(file, targets)
            except NoRaster:
                continue
            except Damaged as error:
                self.unusable.append(Skip(printable(file.path), error.reason))
                continue
            if (first := by_name.setdefault(mosaic.name, mosaic)) is not mosaic:
                if first.own_date.key != mosaic.own_date.key:
                    dates = first.own_date.key, mosaic.own_date.key
                    raise doubles.two_dates(first.location, mosaic.location, dates)
                self.notes.append(f"{mosaic.location} is passed over, as a copy in another source.")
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

    def _drop_ignored(self, ignored: Sequence[File], targets: Targets) -> None:
        """Drops the stored files that --ignore names, if they are there to be cropped again."""
        named = {old.file.id: old for old in self._absent if self._is_ignored(old)}
        names, surveys = {basename(old.file.path) for old in named.values()}, []
        for file in ignored:
            if printable(basename(file.path)) in names:
                with suppress(NoRaster, Damaged):
                    surveys.append(survey(file, targets))
        for old in history.same_pixels(surveys, named).values():
            self._absent.remove(old)

    def _drop_corrected(self, dataset: str) -> set[str]:
        """Drops the stored files that have been overwritten, and returns the new ones' names."""
        names = set()
        for mosaic in self._mosaics:
            if mosaic.name not in self._same:
                dating, plots = self._datings[mosaic.name], self._plot_names(mosaic.centred)
                if old := history.corrected_file(mosaic, dating, plots, self._absent, dataset):
                    self._absent.remove(old)
                    names.add(mosaic.name)
        return names

    def _drop_other_pictures(self) -> None:
        """Refuses a second picture of a stored flight or, if --ignore names that, drops it."""
        for mosaic in self._mosaics:
            when, same = self._datings[mosaic.name].key, self._same.get(mosaic.name)
            plots = self._plot_names(mosaic.centred)
            for old in [old for old in self._absent if old.date == when and old.plots & plots]:
                if self._is_ignored(old) and (when or not same):
                    self._absent.remove(old)
                elif when and not (same and same.date == when):  # Else they were accepted before.
                    shown = self._plot_names(doubles.plots_with_data(mosaic))
                    if doubles.show_the_same(shown, old.plots):
                        is_namesake = old.file.path == mosaic.path and old.location
                        stored = f"the stored {old.location if is_namesake else old.file.path}"
                        raise doubles.two_pictures(mosaic.path, stored, when)

    def _is_ignored(self, old: Stored) -> bool:
        return is_ignored(old.location or old.file.path, old.file.path, self._recipe.options.ignore)

    def _plot_names(self, plots: Iterable[int]) -> set[str]:
        return {self._recipe.field.plots[plot].name for plot in plots}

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
            then = same and (same.file.id, same.version, same.date)
            is_unchanged = then == (mosaic.name, mosaic.version, dating.key)
            if absent and not is_unchanged:
                self._require_no_seam(mosaic, absent)
            yield Tile(
                SceneId(SENSOR, str(dating.day or "") or None, mosaic.name),
                dating.key or mosaic.name,
                mosaic.file,
                mosaic.map_crs,
                mosaic.version,
                dating.when if is_absolute else dating.day,
                self._whites[mosaic.name],
                mosaic.is_striped,
                cuts[mosaic.name],
                signature=zlib.crc32(state.encode()),
                key=mosaic.name,
                facts=(mosaic.location, mosaic.version),
                # Without the other tiles, cutting it again would lose its seams.
                keeps_crops=bool(absent) and is_unchanged,
            )

    def _require_no_seam(self, mosaic: Survey, absent: Sequence[Stored]) -> None:
        """Refuses to cut a stored tile again while others that share its crops are absent."""
        same = self._same.get(mosaic.name)
        needed = [old.file.path for old in absent if not self._is_ignored(old)]
        if not needed or not (same or mosaic.name in self._corrected):
            return
        plots = self._recipe.field.plots
        # A correction also changes the other tiles' crops that it gave pixels to.
        at_stake = [p for p in mosaic.windows if not same or plots[p].name in same.plots]
        if has_a_seam(mosaic, at_stake):
            raise TerraprepError(
                f"{mosaic.path} may have changed, and its plots on a seam need the flight's other "
                f"tiles: {in_brief(needed)}. Give --source those too, or --ignore any that are "
                "gone for good."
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
