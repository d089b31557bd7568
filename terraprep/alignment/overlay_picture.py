"""Drawing outlines, labels and crops over an image."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from PIL import Image, ImageDraw

from terraprep.alignment.drawing import INK, PAPER, captioned, drawable, font
from terraprep.field.plot import Field
from terraprep.geometry.ground import Shapes
from terraprep.geometry.turned import plot_axes

_OUTLINES = {"train": "#7cc4ff", "test": "#ffb000", None: "#d9dde0"}
_CROP = "#ff4fd8"
_LEAST_TEXT_PX = 9


@dataclass(frozen=True, slots=True)
class Scene:
    """Everything is in the picture's pixels."""

    picture: Image.Image
    outlines: Shapes  # Of every plot of the field.
    crops: Shapes
    lens: tuple[float, ...] | None
    caption: list[str]


def draw_scene(scene: Scene, field: Field, with_names: bool) -> Image.Image:
    picture, pen = scene.picture, ImageDraw.Draw(scene.picture)
    visible = shapely.intersection(scene.outlines, shapely.box(0, 0, *picture.size))
    plots = np.flatnonzero(shapely.area(visible) > 0).tolist()
    sides = {n: None if field.labels[n] is None else field.plots[n].split for n in plots}
    width = 8 if scene.lens else 2
    for plot in sorted(plots, key=lambda plot: sides[plot] is not None):
        _trace(pen, scene.outlines[plot], _OUTLINES[sides[plot]], width)
    for crop in scene.crops:
        _trace(pen, crop, _CROP, width - 1)
    for plot in plots:
        name, label = field.plots[plot].name, field.plots[plot].label or "no label"
        _label(picture, visible[plot], f"{name}: {label}" if with_names else label)
    legend = [(colour, side or "not selected") for side, colour in _OUTLINES.items()]
    legend.append((_CROP, "crop"))
    if scene.lens:
        pen.circle(scene.lens, 9, PAPER, INK, 3)
        legend.append((PAPER, "below the lens"))
    return captioned(picture, scene.caption, legend)


def _trace(pen: ImageDraw.ImageDraw, shape: shapely.Geometry, colour: str, width: int) -> None:
    for ring in shapely.get_rings(shapely.get_parts(shape)):
        pen.line(shapely.get_coordinates(ring).ravel().tolist(), colour, width, "curve")


def _label(picture: Image.Image, shape: shapely.Geometry, label: str) -> None:
    """Level if it fits, else along the plot, else left out."""
    text, axes = drawable(label)[:40], plot_axes(shape)
    across, along = np.ptp(shapely.get_coordinates(shape) @ axes.T, axis=0)
    length = max(1, font(100).getlength(text) / 100)
    size, turn = min(44, 0.5 * along, 0.8 * across / length), math.atan2(axes[0, 1], axes[0, 0])
    if (lengthwise := min(44, 0.5 * across, 0.8 * along / length)) > size or along > 5 * across:
        size = lengthwise
        turn -= math.copysign(math.pi / 2, turn + 0.2)
    if size < _LEAST_TEXT_PX:
        return
    tile = Image.new("RGBA", (int((length + 1) * size), int(2 * size)))
    middle, stroke = (tile.width / 2, tile.height / 2), max(2, int(size / 10))
    ImageDraw.Draw(tile).text(
        middle, text, PAPER, font(int(size)), "mm", stroke_width=stroke, stroke_fill=INK
    )
    tile = tile.rotate(-math.degrees(turn), Image.Resampling.BICUBIC, expand=True)
    place = shapely.point_on_surface(shape)
    # A quarter of the way along, where it hides neither the lens nor the middle of the row.
    x, y = (place.x, place.y) - axes[1] * min(along / 4, max(0, 0.45 * along - length * size / 2))
    picture.paste(tile, (round(x - tile.width / 2), round(y - tile.height / 2)), tile)
