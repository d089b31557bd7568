"""What a raster is and where the plots lie in it, from its header and a small sample."""

import hashlib
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from pyproj import Geod

from terraprep.dataset.skipped import printable
from terraprep.field.plot import Field
from terraprep.geometry.ground import Points
from terraprep.geometry.turned import TurnedWindow, inner_corners
from terraprep.imagery.mosaic.flight_date import Dating, days_of_export, own_date
from terraprep.imagery.mosaic.raster_file import Mosaic, fits_in_memory, open_mosaic
from terraprep.imagery.scene import Damaged
from terraprep.storage.source import File

_SAMPLED_PLOTS = 24
_SAMPLE_PX = 48
_FRAME_SHAPE = (3296, 2472)
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
_MOST_FRACTION = 4  # Reflectance can exceed 1, but not by this much.


@dataclass(frozen=True, slots=True)
class Targets:
    """A rectangle in each plot of the map, as three corners, on the ground and on the globe."""

    plots: list[int]
    selected: frozenset[int]
    metres: Points
    lonlat: Points
    partial: list[int]  # Selected plots of which a rectangle holds little.
    map_crs: str | None

    @classmethod
    def of(cls, field: Field, margin_m: float) -> "Targets":
        layout, selected = field.layout, frozenset(field.selected)
        own = layout.own_ground(margin_m)
        found = enumerate(map(inner_corners, layout.outlines, own))
        kept = {plot: corners for plot, corners in found if corners is not None}
        metres = np.array(list(kept.values())).reshape(-1, 3, 2)
        points = layout.ground.to_lonlat(shapely.points(metres.reshape(-1, 2)))
        areas = np.abs(np.linalg.det(metres[:, 1:] - metres[:, :1]))
        is_partial = areas < 0.7 * shapely.area(own[list(kept)])
        partial = [p for p, flag in zip(kept, is_partial, strict=True) if flag and p in selected]
        lonlat = shapely.get_coordinates(points)
        return cls(list(kept), selected, metres, lonlat, partial, field.site.map_crs)


@dataclass(frozen=True, eq=False)
class Survey:
    file: File
    map_crs: str | None
    version: str
    sample_hash: str
    own_date: Dating
    days_of_export: set[date]
    dtype: np.dtype[Any]
    bands: dict[str, int]
    levels: Points  # The sample's quantiles, at every half percent. Empty if it has no data.
    size: tuple[int, int]
    extent: shapely.Polygon  # In longitude and latitude.
    is_striped: bool
    windows: dict[int, TurnedWindow]  # Of the plots that it reaches, selected or not.
    corners: dict[int, Points]  # Of their rectangles, in its pixels.
    centred: frozenset[int]  # The selected plots whose middles lie in it.

    @property
    def path(self) -> str:
        return printable(self.file.path)

    @property
    def location(self) -> str:
        return printable(self.file.location)

    @cached_property
    def name(self) -> str:
        return mosaic_name(self.path, self.sample_hash)

    @property
    def bright(self) -> float:
        """Returns the highest value in the sample, glints apart."""
        return float(self.levels[-2]) if self.levels.size else 0.0

    @property
    def is_bytes(self) -> bool:
        return self.dtype.itemsize == 1

    @property
    def is_fractions(self) -> bool:
        return self.dtype.kind == "f" and self.bright <= _MOST_FRACTION

    @property
    def kind(self) -> str:
        """Returns the kind of its values. A dataset has one scale for each."""
        return f"{self.dtype.name} fractions" if self.is_fractions else self.dtype.name

    def opened(self) -> AbstractContextManager[Mosaic]:
        return open_mosaic(self.file, self.map_crs)


def mosaic_name(path: str, sample_hash: str) -> str:
    """Returns a name that is safe in a path, has no `_`, and differs for each mosaic."""
    stem = re.sub("[^A-Za-z0-9]+", "-", path.rpartition("/")[2].rpartition(".")[0])[:60].strip("-")
    digest = hashlib.sha256(ascii((path, sample_hash)).encode()).hexdigest()
    return f"{stem or 'mosaic'}-{digest[:8]}"


def survey(file: File, targets: Targets) -> Survey:
    """Examines a raster. Raises `Damaged` if it is no mosaic of the selected plots."""
    version = file.source.version(file.path)
    with open_mosaic(file, targets.map_crs) as mosaic:
        dataset = mosaic.dataset
        tags, size = dataset.tags() | dataset.tags(ns="IMAGERY"), (dataset.width, dataset.height)
        is_frame = dataset.shape == _FRAME_SHAPE and mosaic.crs.is_geographic
        if is_frame or {"sensor_id", "datetime"} <= tags.keys():
            reason = "it is a product of the gantry, and is not named as the archive names it"
            raise Damaged(file.path, reason)
        pixels = mosaic.to_pixels(targets.lonlat).reshape(-1, 3, 2)
        middles = pixels[:, 1:].mean(axis=1)
        with np.errstate(invalid="ignore"):
            reach = np.abs(pixels[:, 1:] - pixels[:, :1]).sum(axis=1) / 2
            reached = np.flatnonzero(((middles + reach > 0) & (middles - reach < size)).all(axis=1))
            centred = np.flatnonzero(((middles > 0) & (middles < size)).all(axis=1))
        windows = {
            targets.plots[n]: TurnedWindow.within(targets.metres[n], pixels[n]) for n in reached
        }
        selected = [window for plot, window in windows.items() if plot in targets.selected]
        if not selected:
            reason = "it shows no selected plot" if windows else _how_it_misses(mosaic, targets)
            raise Damaged(file.path, reason)
        sample = _sample(mosaic, selected)
        # A tile may have data only at the plots' edges, and its scale must still be its flight's.
        shown = sample if sample.any() else _first_data(mosaic, selected)
        place = repr((dataset.transform.to_gdal(), dataset.shape)).encode()
        # Of the folders above the source, only the nearest: the others are not the flight's.
        names = file.location.split("/")[::-1][: file.path.count("/") + 2]
        return Survey(
            file,
            targets.map_crs,
            version,
            sample_hash=hashlib.sha256(place + sample.tobytes()).hexdigest(),
            own_date=own_date(tags, names),
            days_of_export=days_of_export(tags),
            dtype=mosaic.dtype,
            bands=mosaic.bands,
            levels=np.percentile(shown, np.linspace(0, 100, 201)) if shown.size else np.empty(0),
            size=size,
            extent=shapely.Polygon(mosaic.to_lonlat(np.multiply(_SQUARE, size))),
            is_striped=dataset.block_shapes[0][1] == dataset.width,
            windows=windows,
            corners={targets.plots[n]: pixels[n] for n in reached},
            centred=targets.selected.intersection(targets.plots[n] for n in centred),
        )


def _sample(mosaic: Mosaic, windows: list[TurnedWindow]) -> Points:
    """Returns the pixels with data from the middles of some plots."""
    found = [np.empty((0, 3), np.float32)]
    for window in windows[:: -(-len(windows) // _SAMPLED_PLOTS)]:
        values, missing = mosaic.read(window.middle(_SAMPLE_PX))
        found.append(values.reshape(-1, 3) if missing is None else values[~missing])
    return np.concatenate(found)


def _first_data(mosaic: Mosaic, windows: list[TurnedWindow]) -> Points:
    """Returns the pixels that are neither missing nor 0, of the first plot that has any."""
    for window in windows:
        if window.width and window.height and fits_in_memory(window):
            values, missing = mosaic.read(window)
            has_data = values.any(axis=2) if missing is None else values.any(axis=2) & ~missing
            if has_data.any():
                return values[has_data].astype(np.float32)
    return np.empty((0, 3))


def _how_it_misses(mosaic: Mosaic, targets: Targets) -> str:
    size = np.array([mosaic.dataset.width, mosaic.dataset.height], float)
    place, field = mosaic.to_lonlat(size[None] / 2)[0], np.median(targets.lonlat, axis=0)
    apart_m, swapped_m = (Geod(ellps="WGS84").inv(*place, *f)[2] for f in (field, field[::-1]))
    if swapped_m < min(apart_m, 10_000):
        return "it misses the field, and would not if the map's latitude and longitude were swapped"
    distance = f"{apart_m / 1000:,.0f} km" if apart_m > 10_000 else f"{apart_m:,.0f} m"
    return f"it misses the field, whose middle is {distance} from its own; check each one's CRS"
