"""The pictures that a mosaic gives to `overlay` and `align`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import cv2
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
from terraprep.imagery.mosaic.tile import Cut, Tile, figures_window
from terraprep.imagery.pictures import Backdrop, Patch, Sample, patch_sized
from terraprep.imagery.scene import Damaged, Pixels, Raster, Values, View
from terraprep.parallel import OnProgress
from terraprep.sampling import spread
from terraprep.storage.source import File
from terraprep.tables.cells import spelling_key
from terraprep.wording import in_brief

_LONGEST_PX = 4000
_MOST_PLOTS = 200
_MOSAIC_PIXELS = 200_000_000


def by_flight(tiles: Sequence[Tile]) -> list[list[Tile]]:
    """Returns the tiles of each flight."""
    flights: dict[str, list[Tile]] = {}
    for tile in tiles:
        flights.setdefault(tile.flight, []).append(tile)
    return list(flights.values())


def _name_of(flight: Sequence[Tile]) -> str:
    return f"{flight[0].name} and {len(flight) - 1:,} more" if flight[1:] else flight[0].name


def mosaic_samples(
    field: Field, tiles: Sequence[Tile], on_progress: OnProgress
) -> Iterator[Sample]:
    """Yields, for each flight, patches around plots from all over the field."""
    lattice, flights = Lattice.of(field.layout), by_flight(tiles)
    for done, flight in enumerate(flights, 1):
        try:
            yield Sample(_name_of(flight), lattice, list(_patches(flight, lattice)))
        except Damaged as error:
            raise TerraprepError(f"{error.path}: {error.reason}. Copy it again.") from None
        on_progress(done, len(flights))


def mosaic_figures(field: Field, tiles: Sequence[Tile], move_m: Points) -> list[Points]:
    """Returns each flight's figures for the check on the labels, with the map moved this far."""
    layout, flights = field.layout, []
    middle = layout.centres.mean(axis=0)
    ends = shapely.get_coordinates(
        layout.ground.to_lonlat(shapely.points([middle, middle + move_m]))
    )
    for flight in by_flight(tiles):
        steps = {tile.file: np.diff(_in_pixels(tile, ends)[0], axis=0)[0] for tile in flight}
        figures = np.full((len(field.plots), len(FIGURES)), np.nan)
        for tile in flight:
            moved = replace(tile, cuts={i: _moved(c, tile, steps) for i, c in tile.cuts.items()})
            views = [view for view in moved.plan() if isinstance(view, View)]
            for view, raster in zip(views, moved.read(views), strict=True):
                if isinstance(raster, Raster):
                    figures[view.plot] = raster.figures
        flights.append(figures)
    return flights


def _moved(cut: Cut, tile: Tile, steps: Mapping[File, Points]) -> Cut:
    """Returns the measured part of a cut, moved in each file by that file's step."""

    def moved(window: TurnedWindow, file: File) -> TurnedWindow:
        return figures_window(window).moved(*steps[file].tolist())

    fillers = [each._replace(window=moved(each.window, each.file)) for each in cut.fillers]
    return cut._replace(window=moved(cut.window, tile.file), fillers=fillers)


def _in_pixels(tile: Tile, lonlat: Points) -> tuple[Points, tuple[int, int]]:
    """Returns where these points lie in a tile, and its width and height."""
    with open_mosaic(tile.file, tile.map_crs) as mosaic:
        return mosaic.to_pixels(lonlat), mosaic.dataset.shape[::-1]


def _patches(flight: Sequence[Tile], lattice: Lattice) -> Iterator[Patch]:
    layout = lattice.layout
    pixel_m = max(cut.window.ground_m_per_px for tile in flight for cut in tile.cuts.values())
    half = lattice.pitch / 2 + 2 * pixel_m
    corners = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)]) * half @ lattice.axes
    metres = layout.centres[:, None] + corners
    lonlat = shapely.get_coordinates(layout.ground.to_lonlat(shapely.points(metres.reshape(-1, 2))))
    found, sizes = zip(*(_in_pixels(tile, lonlat) for tile in flight), strict=True)
    pixels = np.reshape(found, (len(flight), -1, 4, 2))  # By tile, plot and corner.
    is_past, is_short = pixels >= 0, pixels < np.reshape(sizes, (-1, 1, 1, 2))
    reaches = np.all(np.any(is_past, axis=2) & np.any(is_short, axis=2), axis=2)
    is_covered = np.any(np.all(is_past & is_short, axis=3), axis=0)
    inside = np.flatnonzero(np.all(is_covered, axis=1))
    count = np.clip(_MOSAIC_PIXELS * pixel_m**2 // (4 * half.prod()), 8, _MOST_PLOTS)
    for plot in filter(lattice.fits, spread(inside.tolist(), int(count))):
        tiles = [(tile, pixels[n, plot, :3]) for n, tile in enumerate(flight) if reaches[n, plot]]
        window = TurnedWindow.within(metres[plot, :3], here := tiles[0][1])
        if not fits_in_memory(window):
            continue
        parts = (_read(tile, window.mapped(here, there)) for tile, there in tiles)
        raster = reduce(Raster.filled_from, parts)
        if raster.missing is None or raster.missing.mean() < 0.01:
            extent = np.multiply((window.width, window.height), window.ground_m_per_px)
            yield Patch(patch_sized(raster.rgb), np.zeros(2), extent, is_perspective=False)


def _read(tile: Tile, window: TurnedWindow) -> Raster:
    with open_mosaic(tile.file, tile.map_crs) as mosaic:
        return Raster(*mosaic.read(window), tile.white)


def mosaic_backdrop(field: Field, flight: Sequence[Tile], around: str | None) -> Backdrop:
    """Returns a picture of all the plots in a flight, or of the ground around one."""
    first, name = flight[0], _name_of(flight)
    to_first, extents, crops, plots = _onto_first(flight), [], list[Any](), list[int]()
    for tile, (matrix, size) in zip(flight, to_first, strict=True):
        cuts = [cut for cut in tile.cuts.values() if cut.is_selected]
        extents.append(_mapped(shapely.box(0, 0, *size), matrix))
        crops += (_mapped(shapely.Polygon(cut.window.corners), matrix) for cut in cuts)
        plots += (cut.plot for cut in cuts)
    with open_mosaic(first.file, first.map_crs) as mosaic:
        outlines = shapely.transform(field.layout.lonlat, mosaic.to_pixels)
    shown = outlines[_plot_named(around, field) if around else plots]
    reach = np.median(shapely.length(shown)) / 2
    wanted_area = shapely.box(*shapely.total_bounds(shapely.buffer(shown, reach)))
    parts = shapely.intersection(extents, wanted_area)
    if not shapely.area(parts).any():
        raise TerraprepError(f"Plot {around} is outside {name}. Choose another.")
    corner, end = shapely.total_bounds(parts).round().reshape(2, 2)
    # Large enough for a label to fit along a plot.
    wanted = 40 / np.median(2 * shapely.area(shown) / shapely.length(shown))
    scale = min(max(wanted, 1), _LONGEST_PX / max(*end - corner, 1))
    to_picture = np.array([(scale, 0, -scale * corner[0]), (0, scale, -scale * corner[1])])
    width, height = ((end - corner) * scale).round().clip(1).astype(int).tolist()
    picture = np.zeros((height, width, 3), np.uint8)
    for tile, (matrix, _), part in zip(flight, to_first, parts, strict=True):
        if part.area:
            _paint(picture, tile, _mapped(part, np.linalg.inv(matrix)), to_picture @ matrix)
    caption = [f"{name}, {first.id.day or 'undated'}: {len(crops):,} plots to crop."]
    placed = (_mapped(np.asarray(shapes), to_picture) for shapes in (outlines, crops))
    return Backdrop(Image.fromarray(picture), next(placed), next(placed), None, caption)


def _onto_first(flight: Sequence[Tile]) -> list[tuple[Points, tuple[int, int]]]:
    """Returns the matrix that takes each tile's pixels to the first one's, and the tile's size."""
    with open_mosaic(flight[0].file, flight[0].map_crs) as mosaic:
        lonlat = mosaic.to_lonlat(np.array([(0, 0), (1000, 0), (0, 1000)], float))
    found = [_in_pixels(tile, lonlat) for tile in flight]
    points = [np.vstack([pixels.T, np.ones(3)]) for pixels, _ in found]
    return [(points[0] @ np.linalg.inv(points[n]), size) for n, (_, size) in enumerate(found)]


def _mapped(shapes: Any, matrix: Values) -> Any:
    return shapely.transform(shapes, lambda xy: xy @ matrix[:2, :2].T + matrix[:2, 2])


def _paint(picture: Pixels, tile: Tile, part: shapely.Geometry, to_picture: Points) -> None:
    """Draws a part of a tile, wherever it has more than its collar."""
    left, top, right, bottom = (round(edge) for edge in part.bounds)
    scale = min(1, abs(np.linalg.det(to_picture[:, :2])) ** 0.5)
    with open_mosaic(tile.file, tile.map_crs) as mosaic:
        area = mosaic.clipped(PixelWindow(left, top, right - left, bottom - top))
        if area is None:
            return
        size = math.ceil(area.width * scale), math.ceil(area.height * scale)
        raster = Raster(*mosaic.overview(area, size), tile.white)
    across, down = area.width / size[0], area.height / size[1]
    matrix = to_picture @ [(across, 0, area.left), (0, down, area.top), (0, 0, 1)]
    matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from a pixel's middle.
    rgba = np.dstack([raster.rgb, ~raster.blank])
    drawn = cv2.warpAffine(rgba, matrix, picture.shape[1::-1], flags=cv2.INTER_NEAREST)
    np.copyto(picture, drawn[..., :3], where=drawn[..., 3:] > 0)


def _plot_named(name: str, field: Field) -> list[int]:
    plots = [plot.name for plot in field.plots]
    alike = [n for n, plot in enumerate(plots) if spelling_key(plot) == spelling_key(name)]
    if not alike:
        raise TerraprepError(f"No plot is named {name!r}. Give --around one of: {in_brief(plots)}.")
    return [plots.index(name)] if name in plots else alike[:1]
