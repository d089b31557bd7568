"""Gantry metres, longitude and latitude, and the conversion between them."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyproj import Proj

Bounds = tuple[float, float, float, float]  # Left, bottom, right and top.


@dataclass(frozen=True, slots=True)
class GantryPoint:
    """Metres on the ground: x grows to the north, y to the west."""

    x: float
    y: float

    @property
    def on_ground(self) -> tuple[float, float]:
        """Returns the point as metres east and north."""
        return -self.y, self.x


@dataclass(frozen=True, slots=True)
class LonLat:
    lon: float
    lat: float


@dataclass(frozen=True, slots=True)
class GantryBox:
    """A rectangle along the gantry's axes. `north > south` and `west > east`."""

    south: float
    north: float
    east: float
    west: float

    @classmethod
    def around(cls, centre: GantryPoint, north_south_m: float, east_west_m: float) -> "GantryBox":
        half_x, half_y = north_south_m / 2, east_west_m / 2
        return cls(centre.x - half_x, centre.x + half_x, centre.y - half_y, centre.y + half_y)

    @property
    def centre(self) -> GantryPoint:
        return GantryPoint((self.south + self.north) / 2, (self.east + self.west) / 2)

    @property
    def north_west(self) -> GantryPoint:
        return GantryPoint(self.north, self.west)

    @property
    def south_east(self) -> GantryPoint:
        return GantryPoint(self.south, self.east)

    @property
    def on_ground(self) -> Bounds:
        return -self.west, self.south, -self.east, self.north

    def overlaps(self, other: "GantryBox") -> bool:
        along = self.south < other.north and other.south < self.north
        return along and self.east < other.west and other.east < self.west

    def inset(self, margin_m: float) -> "GantryBox":
        return GantryBox(
            self.south + margin_m, self.north - margin_m, self.east + margin_m, self.west - margin_m
        )


@dataclass(frozen=True, slots=True)
class Georeference:
    """An affine map from gantry metres to UTM, then a shift in degrees.

    The shift is wider than a plot: without it every label is wrong.
    """

    epsg: int
    easting: tuple[float, float, float]
    northing: tuple[float, float, float]
    lon_shift: float
    lat_shift: float

    def to_lonlat(self, point: GantryPoint) -> LonLat:
        east, north = (a + b * point.x + c * point.y for a, b, c in (self.easting, self.northing))
        lon, lat = projection(f"EPSG:{self.epsg}")(east, north, inverse=True)
        return LonLat(lon + self.lon_shift, lat + self.lat_shift)

    def to_gantry(self, place: LonLat) -> GantryPoint:
        lon, lat = place.lon - self.lon_shift, place.lat - self.lat_shift
        east, north = projection(f"EPSG:{self.epsg}")(lon, lat)
        (east_0, east_x, east_y), (north_0, north_x, north_y) = self.easting, self.northing
        east, north = east - east_0, north - north_0
        determinant = east_x * north_y - east_y * north_x
        return GantryPoint(
            (east * north_y - north * east_y) / determinant,
            (north * east_x - east * north_x) / determinant,
        )


@cache
def projection(crs: str) -> "Proj":
    from pyproj import Proj  # Slow to load, and workers on raw frames never need it.

    return Proj(crs)
