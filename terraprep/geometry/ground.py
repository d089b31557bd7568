"""Flat ground in metres (x east, y north), and its conversion to longitude and latitude."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import shapely
from numpy.typing import NDArray

from terraprep.geometry.coordinates import GantryPoint, Georeference, LonLat, projection

Shapes = NDArray[np.object_]  # Of shapely polygons and multipolygons.
Points = NDArray[np.float64]  # Each row is an (x, y).


class Ground(ABC):
    def to_lonlat(self, shapes: Shapes) -> Shapes:
        return cast(Shapes, shapely.transform(shapes, self._unproject, interleaved=False))

    def from_lonlat(self, shapes: Shapes) -> Shapes:
        return cast(Shapes, shapely.transform(shapes, self._project, interleaved=False))

    @abstractmethod
    def _project(self, lon: Any, lat: Any) -> tuple[Any, Any]: ...

    @abstractmethod
    def _unproject(self, east: Any, north: Any) -> tuple[Any, Any]: ...


@dataclass(frozen=True, slots=True)
class LocalGround(Ground):
    """Ground in true metres around `origin`, unlike a map in feet or in Web Mercator."""

    origin: LonLat

    @property
    def crs(self) -> str:
        return f"+proj=tmerc +lon_0={self.origin.lon} +lat_0={self.origin.lat} +datum=WGS84"

    def _project(self, lon: Any, lat: Any) -> tuple[Any, Any]:
        return projection(self.crs)(lon, lat)

    def _unproject(self, east: Any, north: Any) -> tuple[Any, Any]:
        return projection(self.crs)(east, north, inverse=True)


@dataclass(frozen=True, slots=True)
class GantryGround(Ground):
    """Ground whose axes are the gantry's."""

    georeference: Georeference

    def _project(self, lon: Any, lat: Any) -> tuple[Any, Any]:
        return self.georeference.to_gantry(LonLat(lon, lat)).on_ground

    def _unproject(self, east: Any, north: Any) -> tuple[Any, Any]:
        place = self.georeference.to_lonlat(GantryPoint(north, -east))
        return place.lon, place.lat
