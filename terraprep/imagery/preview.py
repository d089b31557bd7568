"""Getting the pictures for `overlay` and `align` from whatever kind of imagery is there."""

import os
from collections.abc import Iterator
from dataclasses import replace

from terraprep.errors import TerraprepError
from terraprep.geometry.ground import Points
from terraprep.imagery.gantry import names
from terraprep.imagery.gantry.archive import Archive
from terraprep.imagery.gantry.capture import Capture
from terraprep.imagery.gantry.frame import NotAFrame
from terraprep.imagery.gantry.preview import frame_backdrop, frame_samples
from terraprep.imagery.inputs import Earlier
from terraprep.imagery.mosaic.preview import (
    by_flight,
    mosaic_backdrop,
    mosaic_figures,
    mosaic_samples,
)
from terraprep.imagery.mosaic.tile import Tile
from terraprep.imagery.pictures import Backdrop, Sample
from terraprep.imagery.scene import Damaged
from terraprep.imagery.search import Imagery, find_imagery, open_sources
from terraprep.parallel import OnProgress, ignore_progress
from terraprep.recipe.options import PathLike
from terraprep.recipe.recipe import Recipe
from terraprep.wording import in_brief


def samples(imagery: Imagery, workers: int, on_progress: OnProgress) -> Iterator[Sample]:
    """Yields patches from each flight, and from the frames of a few days."""
    field, inputs = imagery.recipe.field, imagery.inputs
    if tiles := [each for each in inputs if isinstance(each, Tile)]:
        yield from mosaic_samples(field, tiles, on_progress)
    if frames := [each for each in inputs if isinstance(each, Capture | Archive)]:
        yield from frame_samples(field, frames, workers, on_progress)


def figures(imagery: Imagery, move_m: Points) -> list[Points]:
    """Returns each flight's figures of the plots, with the map moved this far. Frames give none."""
    tiles = [each for each in imagery.inputs if isinstance(each, Tile)]
    return mosaic_figures(imagery.recipe.field, tiles, move_m) if tiles else []


def backdrop(recipe: Recipe, image: PathLike, around: str | None) -> Backdrop:
    """Returns the picture of the one frame or flight at `image`, or of a plot in the flight."""
    folder, name = os.path.split(str(image))
    # One image is asked for, so only the dates beyond which its labels would be wrong apply.
    recipe = recipe.changed(first_day=recipe.field.site.sown, last_day=recipe.field.site.ends)
    is_frame = bool(names.BIN.fullmatch(name) or names.GEOTIFF.fullmatch(name))
    if is_frame:
        recipe = recipe.changed(camera="both")
    sources = open_sources(recipe, (folder or ".") if is_frame else image)
    inputs = find_imagery(recipe, sources, Earlier(), ignore_progress).inputs
    flights = by_flight([each for each in inputs if isinstance(each, Tile)])
    scenes: list[Capture | Tile] = [flight[0] for flight in flights]
    for each in inputs:
        if isinstance(each, Capture):
            frames = [frame for frame in each.frames if not is_frame or frame.path.endswith(name)]
            scenes += [replace(each, frames=frames)] if frames else []
    if len(scenes) != 1:
        examples = f", such as {in_brief(scene.path for scene in scenes[:2])}" if scenes else ""
        raise TerraprepError(
            f"{image} holds {len(scenes):,} frames or flights{examples}. Give one that is not in "
            "an archive."
        )
    try:
        if isinstance(scene := scenes[0], Tile):
            return mosaic_backdrop(recipe.field, flights[0], around)
        if around:
            raise TerraprepError("--around is for a mosaic. Leave it out for a frame.")
        return frame_backdrop(recipe.field, scene)
    except Damaged as error:
        raise TerraprepError(f"{error.path}: {error.reason}. Give another image.") from None
    except NotAFrame:
        raise TerraprepError(f"{image} is not a whole RGB frame. Give another.") from None
