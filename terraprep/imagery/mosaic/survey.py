"""What a raster is and where the plots lie in it, from its header and a small sample."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import shapely
from pyproj import Geod

from terraprep.geometry.ground import Points
from terraprep.geometry.layout import Layout
from terraprep.geometry.turned import TurnedWindow, inner_corners
from terraprep.imagery.mosaic.flight_date import flight_date
from terraprep.imagery.mosaic.raster_file import Mosaic, open_mosaic
from terraprep.imagery.scene import Damaged
from terraprep.storage.source import File

_WHITES = (255, 1023, 4095, 10_000, 16_383, 65_535)  # 10,000 is reflectance in whole numbers.
_SAMPLED_PLOTS = 24
_SAMPLE_PX = 48
_FRAME_SHAPE = (3296, 2472)


@dataclass(frozen=True, slots=True)
class Targets:
    """The rectangles to cut, each as three corners, on the ground and on the globe."""

    plots: list[int]
    metres: Points
    lonlat: Points
    partial: list[int]  # Plots of which a rectangle holds little.

    @classmethod
    def of(cls, layout: Layout, plots: Sequence[int], margin_m: float) -> "Targets":
        own = layout.own_ground(margin_m)
        found = {plot: inner_corners(layout.outlines[plot], own[plot]) for plot in plots}
        kept = {plot: corners for plot, corners in found.items() if corners is not None}
        metres = np.array(list(kept.values())).reshape(-1, 3, 2)
        points = layout.ground.to_lonlat(shapely.points(metres.reshape(-1, 2)))
        areas = np.abs(np.linalg.det(metres[:, 1:] - metres[:, :1]))
        shares = areas / shapely.area(own[list(kept)])
        partial = [plot for plot, share in zip(kept, shares, strict=True) if share < 0.7]
        return cls(list(kept), metres, shapely.get_coordinates(points), partial)


@dataclass(frozen=True, slots=True)
class Survey:
    file: File
    name: str  # Safe in a path, without `_`, and another for each mosaic.
    sample_hash: str
    version: str
    day: date | None
    doubt: str  # About the day.
    dtype: str
    white: float
    is_striped: bool
    windows: dict[int, TurnedWindow]  # Of the plots that it reaches.


def survey(file: File, targets: Targets) -> Survey:
    """Examines a raster. Raises `Damaged` if it is no mosaic of these plots."""
    version = file.source.version(file.path)
    with open_mosaic(file) as mosaic:
        dataset = mosaic.dataset
        tags = dataset.tags() | dataset.tags(ns="IMAGERY")
        is_frame = dataset.shape == _FRAME_SHAPE and dataset.crs.is_geographic
        if is_frame or {"sensor_id", "datetime"} <= tags.keys():
            reason = "it is a product of the gantry, and is not named as the archive names it"
            raise Damaged(file.path, reason)
        windows = _windows(mosaic, targets)
        if not windows:
            raise Damaged(file.path, _how_it_misses(mosaic, targets))
        sample = _sample(mosaic, list(windows.values()))
        place = repr((dataset.transform.to_gdal(), dataset.shape)).encode()
        is_striped = dataset.block_shapes[0][1] == dataset.width
    sample_hash = hashlib.sha256(place + sample.tobytes()).hexdigest()
    path_hash = hashlib.sha256(ascii((file.path, sample_hash)).encode()).hexdigest()
    # Of the folders above the source, only the nearest: the others are not the flight's.
    names = file.location.split("/")[::-1][: file.path.count("/") + 2]
    stem = re.sub("[^A-Za-z0-9]+", "-", names[0].rpartition(".")[0])[:60].strip("-")
    name = f"{stem or 'mosaic'}-{path_hash[:8]}"
    white = _white(sample, mosaic.dtype.kind == "f", mosaic.dtype.itemsize)
    day, doubt = flight_date(tags, names)
    return Survey(
        file, name, sample_hash, version, day, doubt, mosaic.dtype.name, white, is_striped, windows
    )


def _windows(mosaic: Mosaic, targets: Targets) -> dict[int, TurnedWindow]:
    pixels = mosaic.to_pixels(targets.lonlat).reshape(-1, 3, 2)
    middles = pixels[:, 1:].mean(axis=1)
    with np.errstate(invalid="ignore"):
        reach = np.abs(pixels[:, 1] - pixels[:, 0]) + np.abs(pixels[:, 2] - pixels[:, 0])
        size = (mosaic.dataset.width, mosaic.dataset.height)
        reached = ((middles + reach / 2 > 0) & (middles - reach / 2 < size)).all(axis=1)
    return {
        targets.plots[n]: TurnedWindow.within(targets.metres[n], pixels[n])
        for n in np.flatnonzero(reached)
    }


def _sample(mosaic: Mosaic, windows: list[TurnedWindow]) -> Points:
    """Returns the pixels with data from the middles of some plots."""
    found = [np.empty((0, 3), np.float32)]
    for window in windows[:: -(-len(windows) // _SAMPLED_PLOTS)]:
        width, height = (int(np.clip(px, 1, _SAMPLE_PX)) for px in (window.width, window.height))
        left, top = (window.corners.mean(axis=0) - (width / 2, height / 2)).round().tolist()
        middle = TurnedWindow((left + 0.5, top + 0.5), (1, 0), (0, 1), width, height, 0)
        values, missing = mosaic.read(middle)
        found.append(values.reshape(-1, 3) if missing is None else values[~missing])
    return np.concatenate(found)


def _white(sample: Points, is_float: bool, value_bytes: int) -> float:
    """Guesses the value of white: the least usual range that holds nearly all the sample."""
    if value_bytes == 1:
        return 255
    bright = float(np.percentile(sample, 99.5)) if sample.size else np.inf
    if is_float and bright <= 4:
        return 1
    headroom = 1.2 if is_float else 1  # Blending and calibration overshoot.
    return next((white for white in _WHITES if bright <= white * headroom), _WHITES[-1])


def _how_it_misses(mosaic: Mosaic, targets: Targets) -> str:
    size = np.array([mosaic.dataset.width, mosaic.dataset.height], float)
    place, field = mosaic.to_lonlat(size[None] / 2)[0], np.median(targets.lonlat, axis=0)
    apart_m, swapped_m = (Geod(ellps="WGS84").inv(*place, *f)[2] for f in (field, field[::-1]))
    if swapped_m < min(apart_m, 10_000):
        return "it misses the field, and would not if the map's latitude and longitude were swapped"
    distance = f"{apart_m / 1000:,.0f} km" if apart_m > 10_000 else f"{apart_m:,.0f} m"
    return f"it misses the field, whose middle is {distance} from its own; check each one's CRS"
