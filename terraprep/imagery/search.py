"""Finding a recipe's imagery, of every kind, in the sources that the user names."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from terraprep.dataset.flights import Flight
from terraprep.dataset.skipped import Skip, printable
from terraprep.errors import TerraprepError
from terraprep.imagery.gantry import names
from terraprep.imagery.gantry.archive import Archive
from terraprep.imagery.gantry.capture import Gantry
from terraprep.imagery.gantry.capture_time import CAPTURE_NAME
from terraprep.imagery.gantry.listing import FrameLister
from terraprep.imagery.inputs import Earlier, Input
from terraprep.imagery.mosaic.names import (
    NO_WORLD_FILE,
    is_called,
    is_ignored,
    is_raster,
    why_unread,
)
from terraprep.imagery.sensors import scene_named_in
from terraprep.parallel import OnProgress
from terraprep.recipe.options import PathLike
from terraprep.recipe.recipe import Recipe
from terraprep.storage.locate import locate
from terraprep.storage.source import File, Folder, Source
from terraprep.wording import first_few

Sources = PathLike | Sequence[PathLike] | None

_MOST_PHOTOGRAPHS_NAMED = 10  # In one folder. A flight's originals come in hundreds.
_A_PRODUCT = "it is named as a product of the gantry is, and is not a frame"
_A_PRODUCTS_FOLDER = "the folder is named as a product of the gantry is, so it is not read"
_NOT_FROM_ARCHIVES = "archives are read only for gantry frames, with --shift; unpack it"


@dataclass(slots=True)
class Imagery:
    """All that a run found in its sources."""

    recipe: Recipe  # With its dates under the names of the scenes that they turned out to be for.
    places: str  # The sources, for messages.
    inputs: list[Input] = field(default_factory=list)
    other_days: Counter[str] = field(default_factory=Counter)  # Captures outside the dates.
    unusable: list[Skip] = field(default_factory=list)  # Files that belong to no input.
    flights: list[Flight] | None = None  # All the dataset's, if the source has any mosaic.
    notes: list[str] = field(default_factory=list)
    folders: set[str] = field(default_factory=set)  # Those listed, apart from a scene's own.
    files: set[str] = field(default_factory=set)  # The archives and rasters, usable or not.

    def names_a_flight(self, text: str) -> bool:
        """Returns whether a name or a pattern of the user's fits a file of the flights."""
        locations = {each.key: each.facts[0] for each in self.inputs if each.facts}
        files = (file for flight in self.flights or () for file in flight.files)
        return any(is_called(locations.get(f.id, f.path), f.path, text) for f in files)


def open_sources(recipe: Recipe, source: Sources) -> list[Source]:
    """Returns the sources that were named or, if none was, the default one."""
    given = [source] if isinstance(source, str | os.PathLike) else source
    site = recipe.field.site
    default = os.environ.get("TERRAPREP_SOURCE") or site.default_source
    if not (given or default):
        raise TerraprepError("Give --source: the mosaics or frames, or a folder or URL with them.")

    def is_file_name(name: str) -> bool:
        return names.is_archive(name) or is_raster(name, None)

    sources = []
    for typed in map(str, given or [default]):
        try:
            sources.append(locate(typed, is_file_name, lambda n: bool(CAPTURE_NAME.fullmatch(n))))
        except FileNotFoundError:
            error = site.no_imagery(os.path.abspath(typed), ": there is no such folder or file")
            # A folder that was named and is not there is more likely mistyped than yet to come.
            is_named = given or typed != site.default_source
            raise (TerraprepError(str(error)) if is_named else error) from None
    return sources


def find_imagery(
    recipe: Recipe, sources: Sequence[Source], earlier: Earlier, on_progress: OnProgress
) -> Imagery:
    """Lists the sources, and returns their inputs. It is an error if they have none."""
    found = Imagery(recipe.changed(dates={}), ", ".join(source.location() for source in sources))
    site = recipe.field.site
    # Only a source with frames needs the gantry, which a user's field may not have.
    gantry = cache(partial(Gantry.over, recipe.field, recipe.options.margin))
    frames, rasters, unread = FrameLister(recipe.wanted, gantry), list[File](), list[Skip]()
    for source in dict.fromkeys(sources):
        for folder in source.walk(frames.should_enter):
            _note_folder(found, folder)
            if others := frames.add(source, folder):
                rasters += _rasters(source, folder, others, unread)
            on_progress(frames.found, None)
    products = [file.path for file in rasters if names.is_gantry_product(file.path)]
    rasters = _distinct(file for file in rasters if not names.is_gantry_product(file.path))
    archives, found.other_days = _distinct(frames.archives), frames.other_days
    found.files = {printable(file.path) for file in archives + rasters}
    found.unusable += frames.unusable
    ignore = recipe.options.ignore
    ignored = [f for f in archives + rasters if is_ignored(f.location, f.path, ignore)]
    found.unusable += (Skip(file.path, "it is left out by --ignore") for file in ignored)
    archives, rasters = ([f for f in files if f not in ignored] for files in (archives, rasters))

    if rasters and site.takes_mosaics:
        from terraprep.imagery.mosaic.flights import Flights  # GDAL is slow to load.

        flights = Flights(recipe, rasters, ignored, earlier)
        found.recipe, found.flights = recipe.changed(dates=flights.given_dates), flights.record
        found.inputs += flights.tiles
        found.unusable += flights.unusable
        found.notes += flights.notes
    if found.inputs and not site.rig:
        unread += (Skip(file.path, _NOT_FROM_ARCHIVES) for file in archives)
        archives = []
    # Among frames, the gantry's other products are expected, and far too many to name.
    if site.takes_mosaics and (found.inputs or not (archives or frames.found)):
        found.unusable += (skip for skip in unread if not is_ignored(skip.path, skip.path, ignore))
        found.unusable += (Skip(path, _A_PRODUCT) for path in products if not frames.found)
        found.unusable += (Skip(f"{name}/", _A_PRODUCTS_FOLDER) for name in frames.other_products)
        products = []
    found.unusable = sorted({Skip(printable(path), reason) for path, reason in found.unusable})
    streams = [Archive.at(file, gantry(), recipe.wanted) for file in archives]
    found.inputs = [*streams, *found.inputs, *frames.captures()]
    if not found.inputs:
        reasons = [f"{path}: {_A_PRODUCT}" for path in products[:10]]
        if rasters and not site.takes_mosaics:
            reasons.append(f"{rasters[0].path}: a mosaic is cut only with --plots")
        raise _nothing_found(found, frames.other_archives, reasons)
    return found


def _note_folder(found: Imagery, folder: Folder) -> None:
    is_a_scenes = scene_named_in(folder.path) is not None
    if not is_a_scenes:
        found.folders.add(printable(folder.path))
    # Within a scene's folder, a worker reports a file's fault if it matters.
    for path, reason in folder.faults:
        if not is_a_scenes or path == folder.path:
            found.unusable.append(Skip(path, reason))


def _rasters(source: Source, folder: Folder, others: list[str], unread: list[Skip]) -> list[File]:
    """Returns the rasters among a folder's files. Any other imagery is added to `unread`."""
    rasters, photographs, present = [], [], set(folder.names)
    for name in others:
        path = folder.path + name
        if is_raster(name, None if source.location(path) == source.location() else present):
            stem = name.rpartition(".")[0]
            beside = tuple(other for other in folder.names if other.startswith(stem))
            rasters.append(File(source, path, beside))
        elif (reason := why_unread(name)) == NO_WORLD_FILE:
            photographs.append(path)
        elif reason:
            unread.append(Skip(path, reason))
    if len(photographs) > _MOST_PHOTOGRAPHS_NAMED:
        reason = f"like {len(photographs) - 1:,} more pictures in its folder, {NO_WORLD_FILE}"
        unread.append(Skip(photographs[0], reason))
    else:
        unread += (Skip(path, NO_WORLD_FILE) for path in photographs)
    return rasters


def _distinct(files: Iterable[File]) -> list[File]:
    """Returns each file once, although one source may lie within another."""
    ordered = sorted(files, key=lambda file: (file.path, file.source.location()))
    return list({file.location: file for file in ordered}.values())


def _nothing_found(found: Imagery, other_archives: int, reasons: list[str]) -> TerraprepError:
    recipe, site, days = found.recipe, found.recipe.field.site, found.other_days
    if days or other_archives:
        there = (
            f"The {days.total():,} captures there date from {min(days)} to {max(days)}"
            if days
            else f"The {other_archives:,} archives there are named for other days"
        )
        return site.no_days_error(
            f"No frames from {recipe.first_day or recipe.options.sown or 'the start'} to "
            f"{recipe.last_day or 'the end'} under {found.places}. {there}. "
            "Change --from and --to, or the field, to crop those."
        )
    if lines := [f"{path}: {reason}" for path, reason in found.unusable] + reasons + found.notes:
        heading = f"No usable frames or mosaics under {found.places}. Mend or replace these:"
        return TerraprepError("\n  ".join([heading, *first_few(lines)]))
    return site.no_imagery(found.places, ": no rgb_geotiff_*_left.tif, *_left.bin or .tar")
