"""Finding a recipe's imagery, of every kind, in the sources that the user names."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from terraprep.dataset.skipped import Skip, printable
from terraprep.errors import TerraprepError
from terraprep.imagery.gantry import names
from terraprep.imagery.gantry.archive import Archive
from terraprep.imagery.gantry.capture import Gantry
from terraprep.imagery.gantry.capture_time import CAPTURE_NAME
from terraprep.imagery.gantry.listing import FrameLister
from terraprep.imagery.inputs import Earlier, Input
from terraprep.imagery.mosaic.names import is_raster
from terraprep.imagery.sensors import scene_named_in
from terraprep.parallel import OnProgress
from terraprep.recipe.options import PathLike
from terraprep.recipe.recipe import Recipe
from terraprep.storage.locate import locate
from terraprep.storage.source import File, Folder, Source
from terraprep.wording import first_few, in_brief

Sources = PathLike | Sequence[PathLike] | None


@dataclass(slots=True)
class Imagery:
    """All that a run found in its sources."""

    recipe: Recipe  # With its dates under the names of the scenes that they turned out to be for.
    places: str  # The sources, for messages.
    inputs: list[Input] = field(default_factory=list)
    other_days: Counter[str] = field(default_factory=Counter)  # Captures outside the dates.
    unusable: list[Skip] = field(default_factory=list)  # Files that belong to no input.
    notes: list[str] = field(default_factory=list)
    folders: set[str] = field(default_factory=set)  # Those listed, apart from a scene's own.
    files: set[str] = field(default_factory=set)  # The archives and rasters, usable or not.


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
    # Only a source with frames needs the gantry, which a user's field may not have.
    gantry = cache(partial(Gantry.over, recipe.field, recipe.options.margin))
    frames, rasters = FrameLister(recipe.wanted, gantry), list[File]()
    for source in dict.fromkeys(sources):
        for folder in source.walk(frames.should_enter):
            _note_folder(found, folder)
            if others := frames.add(source, folder):
                rasters += _rasters(source, folder, others)
            on_progress(frames.found, None)
    products = [file.path for file in rasters if names.is_gantry_product(file.path)][:10]
    rasters = _distinct(file for file in rasters if not names.is_gantry_product(file.path))
    archives, found.other_days = _distinct(frames.archives), frames.other_days
    unusable = found.unusable + frames.unusable
    found.unusable = sorted({Skip(printable(path), reason) for path, reason in unusable})

    if rasters and recipe.field.site.takes_mosaics:
        from terraprep.imagery.mosaic.flights import find_flights  # GDAL is slow to load.

        flights = find_flights(recipe, rasters, earlier)
        found.recipe = recipe.changed(dates=flights.dates)
        found.inputs += flights.usable
        found.unusable += flights.unusable
        found.notes += flights.notes
    if found.inputs and products:
        paths = in_brief(products)
        found.notes.append(f"Passed over, since they are named as the gantry's are: {paths}.")
    if found.inputs and archives and not recipe.field.site.rig:
        paths, archives = in_brief(archive.path for archive in archives), []
        found.notes.append(f"Archives are read for gantry frames, with --shift. Not: {paths}.")
    streams = [Archive.at(file, gantry(), recipe.wanted) for file in archives]
    found.inputs = [*streams, *found.inputs, *frames.captures()]

    found.files = {printable(file.path) for file in archives + rasters}
    if not found.inputs:
        reasons = [f"{path}: it is a product of the gantry, not a frame" for path in products]
        if rasters and not recipe.field.site.takes_mosaics:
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


def _rasters(source: Source, folder: Folder, candidates: list[str]) -> Iterable[File]:
    for name in candidates:
        is_named_alone = source.location(folder.path + name) == source.location()
        if is_raster(name, None if is_named_alone else folder.names):
            stem = name.rpartition(".")[0]
            beside = tuple(other for other in folder.names if other.startswith(stem))
            yield File(source, folder.path + name, beside)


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
