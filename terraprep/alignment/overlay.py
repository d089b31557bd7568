"""A map's outlines, labels and crops, placed on one frame or mosaic."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from PIL import Image

from terraprep.alignment.drawing import require_picture_path, save
from terraprep.alignment.overlay_picture import Scene, draw_scene
from terraprep.crop.job import PathLike, find_imagery, frame_cutter, gantry_layout, open_sources
from terraprep.crop.recipe import Recipe
from terraprep.errors import TerraprepError, os_errors_explained
from terraprep.geometry.camera import PixelWindow
from terraprep.imagery.gantry import names
from terraprep.imagery.gantry.frame import Damaged, NotAFrame
from terraprep.imagery.gantry.listing import Capture
from terraprep.imagery.mosaic.raster_file import open_mosaic, to_bytes
from terraprep.imagery.mosaic.survey import Survey
from terraprep.parallel import ignore_progress
from terraprep.tables.cells import spelling_key
from terraprep.wording import in_brief

_LONGEST_PX = 4000
_FRAME_SCALE = 0.5
_BEYOND_FRAME = 0.15  # Of its size: a plot is longer than the view, and its ends should show.


def draw_overlay(
    recipe: Recipe,
    image: PathLike,
    out: PathLike = "overlay.png",
    *,
    around: str | int | None = None,
) -> list[str]:
    """Returns the picture's caption. `around` names a plot to zoom in on, in a mosaic."""
    path, (folder, name) = Path(out).expanduser(), os.path.split(str(image))
    require_picture_path(path)
    season = recipe.season
    # One image is asked for, so only the dates beyond which its labels would be wrong apply.
    first, last = (season.sown, season.ends) if season else (None, None)
    recipe = replace(recipe, first_day=first, last_day=last)
    is_frame = bool(names.BIN.fullmatch(name) or names.GEOTIFF.fullmatch(name))
    if is_frame:
        recipe = replace(recipe, camera="both")
    with os_errors_explained(path):
        sources = open_sources(recipe, (folder or ".") if is_frame else image)
        job = find_imagery(recipe, sources, {}, ignore_progress)
        captures = [
            replace(capture, frames=frames)
            for capture in job.listing.captures
            if (frames := [f for f in capture.frames if not is_frame or f.path.endswith(name)])
        ]
        found = [c.frames[0].path for c in captures] + [m.file.path for m in job.mosaics]
        if len(found) != 1:
            examples = f", such as {in_brief(found[:2])}" if found else ""
            raise TerraprepError(
                f"{image} holds {len(found):,} frames or mosaics{examples}. Give one that is not "
                "in an archive."
            )
        try:
            if captures and around:
                raise TerraprepError("--around is for a mosaic. Leave it out for a frame.")
            scene = (
                _frame_scene(recipe, captures[0])
                if captures
                else _mosaic_scene(recipe, job.mosaics[0], around)
            )
        except Damaged as error:
            raise TerraprepError(f"{error.path}: {error.reason}. Give another image.") from None
        except NotAFrame:
            raise TerraprepError(f"{image} is not a whole RGB frame. Give another.") from None
        save(draw_scene(scene, recipe.field, with_names=bool(around)), path)
    return scene.caption


def _frame_scene(recipe: Recipe, capture: Capture) -> Scene:
    (rig, layout), frame = gantry_layout(recipe), capture.frames[0]
    shot, outcome, window = frame_cutter(recipe, None).plan(frame, capture.name)
    size = np.array([rig.optics.width_px, rig.optics.height_px])
    pixels = Image.fromarray(frame.read(rig.optics.whole, rig.optics))
    corner, within = (size * _FRAME_SCALE * _BEYOND_FRAME).astype(int), size * _FRAME_SCALE
    picture = Image.new("RGB", tuple((within + 2 * corner).astype(int).tolist()), "#30363b")
    picture.paste(pixels.reduce(round(1 / _FRAME_SCALE)), tuple(corner.tolist()))

    def placed(shapes: np.ndarray) -> np.ndarray:
        return np.asarray(shapely.transform(shapes, lambda xy: xy * _FRAME_SCALE + corner))

    outlines = shapely.transform(layout.outlines, shot.lens.to_pixel, interleaved=False)
    crops = [shapely.box(window.left, window.top, window.right, window.bottom)] if window else []
    plot = None if outcome.plot is None else recipe.field.plots[outcome.plot]
    below = f" {plot.name}, {plot.label or 'no label'}." if plot else ""
    verdict = f"Crop of {window.width} x {window.height} px:" if window else ""
    caption = [
        f"{'Synthetic frame' if shot.synthetic else 'Frame'} {capture.image_id}, north up.",
        (verdict or f"No crop: the frame is {str(outcome.fate).removeprefix('with ')}.") + below,
    ]
    lens = tuple((corner + within / 2).tolist())
    return Scene(picture, placed(outlines), placed(np.array(crops, object)), lens, caption)


def _mosaic_scene(recipe: Recipe, survey: Survey, around: str | int | None) -> Scene:
    with open_mosaic(survey.file) as mosaic:
        outlines = shapely.transform(recipe.field.layout.lonlat, mosaic.to_pixels)
        shown = outlines[_plot_named(str(around), recipe) if around else list(survey.windows)]
        reach = np.median(shapely.length(shown)) / 2
        left, top, right, bottom = shapely.total_bounds(shapely.buffer(shown, reach)).astype(int)
        area = mosaic.clipped(PixelWindow(*map(int, (left, top, right - left, bottom - top))))
        if area is None:
            raise TerraprepError(f"Plot {around} is outside {survey.file.path}. Choose another.")
        # Large enough for a label to fit along a plot.
        wanted = 40 / np.median(2 * shapely.area(shown) / shapely.length(shown))
        scale = min(max(wanted, 1), _LONGEST_PX / max(area.width, area.height))
        size = max(1, round(area.width * scale)), max(1, round(area.height * scale))
        picture = Image.fromarray(to_bytes(*mosaic.overview(area, size), survey.white))

    def placed(shapes: np.ndarray) -> np.ndarray:
        return np.asarray(
            shapely.transform(shapes, lambda xy: (xy - (area.left, area.top)) * scale)
        )

    crops = np.array([shapely.Polygon(window.corners) for window in survey.windows.values()])
    caption = [f"{survey.file.path}, {survey.day or 'undated'}: {len(crops):,} plots to crop."]
    return Scene(picture, placed(outlines), placed(crops), None, caption)


def _plot_named(name: str, recipe: Recipe) -> list[int]:
    plots = [plot.name for plot in recipe.field.plots]
    alike = [n for n, plot in enumerate(plots) if spelling_key(plot) == spelling_key(name)]
    if not alike:
        raise TerraprepError(f"No plot is named {name!r}. Give --around one of: {in_brief(plots)}.")
    return [plots.index(name)] if name in plots else alike[:1]
