"""Drawing outlines, labels and crops over an image."""

import math

import numpy as np
import shapely
from PIL import Image, ImageDraw

from terraprep.alignment.drawing import INK, PAPER, captioned, drawable, font
from terraprep.field.plot import Field
from terraprep.geometry.turned import plot_axes
from terraprep.imagery.pictures import Backdrop

_OUTLINES = {"train": "#7cc4ff", "test": "#ffb000", None: "#d9dde0"}
_CROP = "#ff4fd8"
_LEAST_TEXT_PX = 9


def draw_plots(backdrop: Backdrop, field: Field, with_names: bool) -> Image.Image:
    """Returns the picture with the outlines, the crops, the labels and a caption."""
    picture, pen = backdrop.picture, ImageDraw.Draw(backdrop.picture)
    visible = shapely.intersection(backdrop.outlines, shapely.box(0, 0, *picture.size))
    plots = np.flatnonzero(shapely.area(visible) > 0).tolist()
    sides = {n: None if field.labels[n] is None else field.plots[n].split for n in plots}
    width = 8 if backdrop.lens else 2
    for plot in sorted(plots, key=lambda plot: sides[plot] is not None):
        _trace(pen, backdrop.outlines[plot], _OUTLINES[sides[plot]], width)
    for crop in backdrop.crops:
        _trace(pen, crop, _CROP, width - 1)
    for plot in plots:
        name, label = field.plots[plot].name, field.plots[plot].label or "no label"
        _label(picture, visible[plot], f"{name}: {label}" if with_names else label)
    legend = [(colour, side or "not selected") for side, colour in _OUTLINES.items()]
    legend.append((_CROP, "crop"))
    if backdrop.lens:
        pen.circle(backdrop.lens, 9, PAPER, INK, 3)
        legend.append((PAPER, "below the lens"))
    return captioned(picture, backdrop.caption, legend)


def _trace(pen: ImageDraw.ImageDraw, shape: shapely.Geometry, colour: str, width: int) -> None:
    for ring in shapely.get_rings(shapely.get_parts(shape)):
        pen.line(shapely.get_coordinates(ring).ravel().tolist(), colour, width, "curve")


def _label(picture: Image.Image, shape: shapely.Geometry, label: str) -> None:
    """Writes a label level if it fits, or else along the plot, or else not at all."""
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
