"""What a real run and a dry run share: the sources, what is in them, and the tasks."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from terraprep.crop.frame_tasks import ArchiveTask, CaptureTask, FrameCutter
from terraprep.crop.mailbox import Task
from terraprep.crop.memory import Memory
from terraprep.crop.pool import Work
from terraprep.crop.recipe import Recipe
from terraprep.crop.stage import Stager
from terraprep.dataset.claim import existing_dataset
from terraprep.errors import NoFrames, TerraprepError
from terraprep.geometry.camera import Rig
from terraprep.geometry.ground import GantryGround
from terraprep.geometry.layout import Layout
from terraprep.geometry.plot_index import PlotIndex
from terraprep.imagery.gantry import names
from terraprep.imagery.gantry.capture_time import CAPTURE_NAME
from terraprep.imagery.gantry.listing import Capture, File, Listing, list_sources
from terraprep.parallel import OnProgress, worker_count
from terraprep.storage.locate import locate
from terraprep.storage.source import Source
from terraprep.wording import first_few, in_brief

if TYPE_CHECKING:
    from terraprep.crop.flights import Flights
    from terraprep.imagery.mosaic.survey import Survey

PathLike = str | os.PathLike[str]
Sources = PathLike | Sequence[PathLike] | None

_GANTRY_REACH_M = 500
# Captures times cores. Up to here, starting processes costs more than threads lose to the GIL.
_SHORT_RUN = 2000


@dataclass(frozen=True, slots=True)
class Job:
    recipe: Recipe
    sources: list[Source]
    listing: Listing
    archives: dict[str, File]  # By a key that changes when the archive does.
    flights: "Flights | None"

    @property
    def mosaics(self) -> list["Survey"]:
        return self.flights.mosaics if self.flights else []

    @property
    def places(self) -> str:
        return _places(self.sources)

    def work(
        self,
        staging: Path | None,
        asked_workers: int | None,
        captures: Sequence[Capture],
        archives: dict[str, frozenset[str]],
        is_to_do: Callable[[str, int], bool],
    ) -> Work:
        """`archives` has, for each one to read, the images of it that are done."""
        recipe, stager = self.recipe, _stager(self.recipe, staging)
        workers = worker_count(asked_workers)
        plots = list(self.flights.tasks(stager, workers, is_to_do)) if self.flights else []
        total = len(captures) + sum(len(task.cuts) for task in plots)
        if not (captures or archives):
            return Work(iter(plots), len(plots), total, workers, on_threads=True)
        cutter, threads = frame_cutter(recipe, staging), max(1, workers // max(1, len(archives)))
        streams = [
            ArchiveTask(cutter, self.archives[key], key, recipe.wanted, done, threads)
            for key, done in archives.items()
        ]
        most = 16 if staging else 256
        batches = (CaptureTask(cutter, some) for some in _batches(captures, workers, most))
        most_tasks = len(streams) + len(plots) + len(captures)
        is_short = asked_workers is None and not streams and len(captures) * workers <= _SHORT_RUN
        tasks: Iterator[Task] = chain(streams, plots, batches)
        return Work(tasks, most_tasks, 0 if streams else total, workers, on_threads=is_short)


def open_sources(recipe: Recipe, source: Sources) -> list[Source]:
    given = [source] if isinstance(source, str | os.PathLike) else source
    season = f"season-{recipe.season.number}" if recipe.season else ""
    default = os.environ.get("TERRAPREP_SOURCE") or season
    if not (given or default):
        raise TerraprepError("Give --source: the mosaics or frames, or a folder or URL with them.")

    def is_file_name(name: str) -> bool:
        return names.is_archive(name) or names.is_raster(name, None)

    sources = []
    for typed in map(str, given or [default]):
        try:
            sources.append(locate(typed, is_file_name, lambda n: bool(CAPTURE_NAME.fullmatch(n))))
        except FileNotFoundError:
            place = os.path.abspath(typed)
            error = _no_imagery(recipe, place, ": there is no such folder or file")
            # A folder that was named and is not there is more likely mistyped than yet to come.
            raise (TerraprepError(str(error)) if given or typed != season else error) from None
    return sources


def stored_recipe(recipe: Recipe, folder: Path) -> Recipe | None:
    """Refuses a folder that is not ours, or whose dataset has other pixels or labels."""
    info = existing_dataset(folder)
    return recipe.stored_as(info.info.recipe, str(folder)) if info else None


def given_dates(stored: Recipe | None, folder: Path) -> dict[str, date]:
    """Those of earlier runs: by a mosaic's name and, as that follows --source, by its pixels."""
    if not (stored and stored.dates):
        return {}
    seen = Memory.read(folder).mosaics
    by_pixels = {seen[n].sample_hash: day for n, day in stored.dates.items() if n in seen}
    return stored.dates | by_pixels


def find_imagery(
    recipe: Recipe, sources: list[Source], earlier_dates: dict[str, date], on_progress: OnProgress
) -> Job:
    listing = list_sources(sources, recipe.wanted, lambda found: on_progress(found, None))
    flights = None
    if listing.rasters and not recipe.season:
        from terraprep.crop.flights import plan_flights  # GDAL is slow to load.

        flights = plan_flights(recipe, listing.rasters, earlier_dates)
        listing.unusable += flights.unusable
        if flights.mosaics and listing.other_products:
            paths = in_brief(listing.other_products)
            flights.notes.append(f"Passed over, since they are named as the gantry's are: {paths}.")
        if flights.mosaics and listing.archives and not recipe.rig:
            paths = in_brief(archive.path for archive in listing.archives)
            flights.notes.append(
                f"Archives are read for gantry frames, with --shift. Not: {paths}."
            )
            listing.archives.clear()
    recipe = replace(recipe, dates=flights.dates if flights else {})
    archives = {_archive_key(archive): archive for archive in listing.archives}
    job = Job(recipe, sources, listing, archives, flights)
    if not (listing.captures or archives or job.mosaics):
        raise _nothing_found(job)
    return job


def gantry_layout(recipe: Recipe) -> tuple[Rig, Layout]:
    """The camera, and the plots in the gantry's metres."""
    if recipe.rig is None:
        raise TerraprepError(
            "The source has gantry frames, so name the coordinate shift that the map was drawn "
            "with: --shift terra-ref (TERRA-REF's maps, such as Season 8's) or --shift "
            "phytooracle (from Season 10). They differ by 0.34 m, so neither is assumed."
        )
    layout = recipe.field.layout.on(GantryGround(recipe.rig.georeference))
    if not (apart_m := abs(layout.centres).max(axis=1).min()) < _GANTRY_REACH_M:
        raise TerraprepError(
            f"The frames miss the field: the map lies {apart_m / 1000:,.0f} km from the gantry. "
            "Check --plots and its CRS, and that longitude comes before latitude."
        )
    return recipe.rig, layout


def frame_cutter(recipe: Recipe, staging: Path | None) -> FrameCutter:
    rig, layout = gantry_layout(recipe)
    plots = PlotIndex(layout, recipe.margin)
    return FrameCutter(rig, plots, frozenset(recipe.field.selected), _stager(recipe, staging))


def _stager(recipe: Recipe, staging: Path | None) -> Stager:
    return Stager(recipe.size, recipe.format, staging)


def _batches(captures: Sequence[Capture], workers: int, most: int) -> Iterator[Sequence[Capture]]:
    """Smaller towards the end, so that all workers finish together."""
    start = 0
    while start < len(captures):
        size = max(1, min(most, (len(captures) - start) // (workers * 6)))
        yield captures[start : start + size]
        start += size


def _archive_key(archive: File) -> str:
    version = archive.source.version(archive.path)
    return hashlib.sha256(
        ascii((archive.source.location(archive.path), version)).encode()
    ).hexdigest()[:16]


def _nothing_found(job: Job) -> TerraprepError:
    recipe, listing = job.recipe, job.listing
    if listing.other_days or listing.other_archives:
        days = listing.other_days
        found = (
            f"The {days.total():,} captures there date from {min(days)} to {max(days)}"
            if days
            else f"The {listing.other_archives:,} archives there are named for other days"
        )
        return (NoFrames if recipe.season else TerraprepError)(
            f"No frames from {recipe.first_day or recipe.sown or 'the start'} to "
            f"{recipe.last_day or 'the end'} under {job.places}. {found}. "
            "Change --from and --to, or the field, to crop those."
        )
    reasons = [f"{path}: {reason}" for path, reason in listing.unusable]
    reasons += (
        f"{path}: it is a product of the gantry, not a frame" for path in listing.other_products
    )
    if recipe.season and listing.rasters:
        reasons.append(f"{listing.rasters[0].path}: a mosaic is cut only with --plots")
    if reasons := reasons + (job.flights.notes if job.flights else []):
        heading = f"No usable frames or mosaics under {job.places}. Mend or replace these:"
        return TerraprepError("\n  ".join([heading, *first_few(reasons)]))
    return _no_imagery(recipe, job.places, ": no rgb_geotiff_*_left.tif, *_left.bin or .tar")


def _no_imagery(recipe: Recipe, places: str, detail: str) -> TerraprepError:
    if not recipe.season:
        return TerraprepError(
            f"No mosaics or frames under {places}{detail}. Give --source a georeferenced RGB "
            "image, or a folder of them."
        )
    return NoFrames(
        f"No frames under {places}{detail}.",
        "Pass --source, or copy "
        f"season-{recipe.season.number}/Level_1/rgb_geotiff from the Globus collection "
        "ncsa#terra-public; --dry-run without --source prints a loop that does. "
        "To try the tool without data, run: terraprep demo",
    )


def _places(sources: Sequence[Source]) -> str:
    return ", ".join(source.location() for source in sources)
