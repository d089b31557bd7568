"""The pictures that a mosaic gives to `overlay` and `align`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import shapely
from PIL import Image

from terraprep.errors import TerraprepError
from terraprep.field.plot import Field
from terraprep.geometry.camera import PixelWindow
from terraprep.geometry.ground import Points
from terraprep.geometry.lattice import Lattice
from terraprep.geometry.turned import TurnedWindow
from terraprep.imagery.figures import FIGURES
from terraprep.imagery.mosaic.raster_file import fits_in_memory, open_mosaic
from terraprep.imagery.mosaic.tile import Tile, figures_window
from terraprep.imagery.pictures import Backdrop, Patch, Sample, patch_sized
from terraprep.imagery.scene import Damaged, Raster, View
from terraprep.parallel import OnProgress
from terraprep.sampling import spread
from terraprep.tables.cells import spelling_key
from terraprep.wording import in_brief

_LONGEST_PX = 4000
_MOST_PLOTS = 200
_MOSAIC_PIXELS = 200_000_000


def mosaic_samples(
    field: Field, tiles: Sequence[Tile], on_progress: OnProgress
) -> Iterator[Sample]:
    """Yields, for each mosaic, patches around plots from all over the field."""
    lattice = Lattice.of(field.layout)
    tiles = [tile for tile in tiles if tile.cuts]
    for done, tile in enumerate(tiles, 1):
        try:
            yield Sample(tile.name, lattice, list(_patches(tile, lattice)))
        except Damaged as error:
            raise TerraprepError(f"{error.path}: {error.reason}. Copy it again.") from None
        on_progress(done, len(tiles))


def mosaic_figures(field: Field, tiles: Sequence[Tile], move_m: Points) -> list[Points]:
    """Returns each flight's figures for the check on the labels, with the map moved this far."""
    layout, flights = field.layout, dict[str, Points]()
    middle = layout.centres.mean(axis=0)
    ends = shapely.get_coordinates(
        layout.ground.to_lonlat(shapely.points([middle, middle + move_m]))
    )
    for tile in tiles:
        with open_mosaic(tile.file, tile.map_crs) as mosaic:
            step = np.diff(mosaic.to_pixels(ends), axis=0)[0]
        cuts = {
            image: cut._replace(window=figures_window(cut.window).moved(*step.tolist()), fillers=())
            for image, cut in tile.cuts.items()
        }
        moved = replace(tile, cuts=cuts)
        views = [view for view in moved.plan() if isinstance(view, View)]
        unseen = np.full((len(field.plots), len(FIGURES)), np.nan)
        figures = flights.setdefault(tile.id.day or tile.id.name, unseen)
        for view, raster in zip(views, moved.read(views), strict=True):
            if isinstance(raster, Raster):
                figures[view.plot] = raster.figures
    return list(flights.values())


def _patches(tile: Tile, lattice: Lattice) -> Iterator[Patch]:
    with open_mosaic(tile.file, tile.map_crs) as mosaic:
        layout, pixel_m = lattice.layout, next(iter(tile.cuts.values())).window.ground_m_per_px
        half = lattice.pitch / 2 + 2 * pixel_m
        corners = np.array([(-1, -1), (1, -1), (-1, 1)]) * half @ lattice.axes
        metres = layout.centres[:, None] + corners
        lonlat = layout.ground.to_lonlat(shapely.points(metres.reshape(-1, 2)))
        pixels = mosaic.to_pixels(shapely.get_coordinates(lonlat)).reshape(-1, 3, 2)
        shape = mosaic.dataset.shape[::-1]
        inside = np.flatnonzero(((pixels >= 0) & (pixels < shape)).all(axis=(1, 2)))
        count = np.clip(_MOSAIC_PIXELS * pixel_m**2 // (4 * half.prod()), 8, _MOST_PLOTS)
        for plot in filter(lattice.fits, spread(inside.tolist(), int(count))):
            window = TurnedWindow.within(metres[plot], pixels[plot])
            if not fits_in_memory(window):
                continue
            values, missing = mosaic.read(window)
            if missing is None or missing.mean() < 0.01:
                extent = np.multiply((window.width, window.height), window.ground_m_per_px)
                rgb = patch_sized(Raster(values, missing, tile.white).rgb)
                yield Patch(rgb, np.zeros(2), extent, is_perspective=False)


def mosaic_backdrop(field: Field, tile: Tile, around: str | None) -> Backdrop:
    """Returns a picture of all the plots in a mosaic, or of the ground around one."""
    cuts = [cut for cut in tile.cuts.values() if cut.is_selected]
    with open_mosaic(tile.file, tile.map_crs) as mosaic:
        outlines = shapely.transform(field.layout.lonlat, mosaic.to_pixels)
        shown = outlines[_plot_named(around, field) if around else [cut.plot for cut in cuts]]
        reach = np.median(shapely.length(shown)) / 2
        left, top, right, bottom = shapely.total_bounds(shapely.buffer(shown, reach)).astype(int)
        area = mosaic.clipped(PixelWindow(*map(int, (left, top, right - left, bottom - top))))
        if area is None:
            raise TerraprepError(f"Plot {around} is outside {tile.name}. Choose another.")
        # Large enough for a label to fit along a plot.
        wanted = 40 / np.median(2 * shapely.area(shown) / shapely.length(shown))
        scale = min(max(wanted, 1), _LONGEST_PX / max(area.width, area.height))
        size = max(1, round(area.width * scale)), max(1, round(area.height * scale))
        picture = Image.fromarray(Raster(*mosaic.overview(area, size), tile.white).rgb)

    def placed(shapes: np.ndarray) -> np.ndarray:
        return np.asarray(
            shapely.transform(shapes, lambda xy: (xy - (area.left, area.top)) * scale)
        )

    crops = np.array([shapely.Polygon(cut.window.corners) for cut in cuts])
    caption = [f"{tile.name}, {tile.id.day or 'undated'}: {len(crops):,} plots to crop."]
    return Backdrop(picture, placed(outlines), placed(crops), None, caption)


def _plot_named(name: str, field: Field) -> list[int]:
    plots = [plot.name for plot in field.plots]
    alike = [n for n, plot in enumerate(plots) if spelling_key(plot) == spelling_key(name)]
    if not alike:
        raise TerraprepError(f"No plot is named {name!r}. Give --around one of: {in_brief(plots)}.")
    return [plots.index(name)] if name in plots else alike[:1]
