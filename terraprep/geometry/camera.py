"""One camera model for raw captures and Level 1 GeoTIFFs."""

import math
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from terraprep.geometry.coordinates import Bounds, GantryBox, GantryPoint, Georeference, LonLat

Camera = Literal["left", "right"]


@dataclass(frozen=True, slots=True)
class PixelWindow:
    """Part of a north-up frame; (0, 0) is the frame's north-west corner."""

    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height


@dataclass(frozen=True, slots=True)
class Optics:
    """The size of a north-up frame, and the ground that it spans at `distance_m`."""

    width_px: int
    height_px: int
    distance_m: float
    east_west_m: float
    north_south_m: float

    @property
    def whole(self) -> PixelWindow:
        return PixelWindow(0, 0, self.width_px, self.height_px)


@dataclass(frozen=True, slots=True)
class Lens:
    """A pinhole looking straight down, north up, `height_m` above the ground."""

    position: GantryPoint
    height_m: float
    optics: Optics

    def view(self, distance_m: float) -> GantryBox:
        """Returns what the frame spans on a plane `distance_m` below the lens."""
        scale = distance_m / self.optics.distance_m
        return GantryBox.around(
            self.position, self.optics.north_south_m * scale, self.optics.east_west_m * scale
        )

    @property
    def ground_m_per_px(self) -> float:
        """Returns a pixel's size: the geometric mean of its sides, which differ by 1.6 %."""
        optics = self.optics
        area = optics.north_south_m * optics.east_west_m / (optics.width_px * optics.height_px)
        return math.sqrt(area) * self.height_m / optics.distance_m

    def to_pixel(self, east: Any, north: Any) -> tuple[Any, Any]:
        """Returns the column and row at which a ground point shows. It also takes arrays."""
        left, bottom, right, top = self.view(self.height_m).on_ground
        return (
            (east - left) / (right - left) * self.optics.width_px,
            (top - north) / (top - bottom) * self.optics.height_px,
        )

    def window(self, ground: Bounds) -> PixelWindow | None:
        """Returns the largest window that shows only that ground, or None if out of view."""
        left, top = (max(0, math.ceil(px)) for px in self.to_pixel(ground[0], ground[3]))
        right, bottom = map(math.floor, self.to_pixel(ground[2], ground[1]))
        right, bottom = min(right, self.optics.width_px), min(bottom, self.optics.height_px)
        if right <= left or bottom <= top:
            return None
        return PixelWindow(left, top, right - left, bottom - top)


@dataclass(frozen=True, slots=True)
class Footprint:
    """A Level 1 GeoTIFF's bounds: the view at TERRA-REF's guess of the canopy, not the ground."""

    north_west: LonLat
    south_east: LonLat


@dataclass(frozen=True, slots=True)
class Mount:
    since: date
    offset_m: tuple[float, float, float]


@dataclass(frozen=True, slots=True)
class Rig:
    """The stereo camera on the gantry."""

    optics: Optics
    mounts: tuple[Mount, ...]
    lens_offset_m: float
    rail_height_m: float
    canopy_slope: float
    lens_heights_m: tuple[float, float]
    georeference: Georeference

    def lens(self, gantry: GantryPoint, z: float, camera: Camera, day: date) -> Lens:
        """Returns where a lens is when the gantry reports this position."""
        mount = next((m for m in reversed(self.mounts) if m.since <= day), self.mounts[0])
        offset_x, offset_y, offset_z = mount.offset_m
        northward = self.lens_offset_m if camera == "right" else -self.lens_offset_m
        position = GantryPoint(gantry.x + offset_x + northward, gantry.y + offset_y)
        return Lens(position, z + offset_z + self.rail_height_m, self.optics)

    def footprint(self, lens: Lens) -> Footprint:
        """Returns the bounds that TERRA-REF gives to a GeoTIFF taken through this lens."""
        canopy_m = self.canopy_slope * (lens.height_m - self.rail_height_m)
        view = lens.view(lens.height_m - canopy_m)
        to_lonlat = self.georeference.to_lonlat
        return Footprint(to_lonlat(view.north_west), to_lonlat(view.south_east))

    def lens_from_footprint(self, footprint: Footprint) -> Lens | None:
        """Returns the lens that has this footprint, or None if these optics cannot give it."""
        north_west = self.georeference.to_gantry(footprint.north_west)
        south_east = self.georeference.to_gantry(footprint.south_east)
        view = GantryBox(south_east.x, north_west.x, south_east.y, north_west.y)
        scale = (view.north - view.south) / self.optics.north_south_m
        expected_width_m = scale * self.optics.east_west_m
        if not abs(view.west - view.east - expected_width_m) < 0.02 * expected_width_m:
            return None
        to_canopy_m = scale * self.optics.distance_m
        above_rail_m = (to_canopy_m - self.rail_height_m) / (1 - self.canopy_slope)
        return Lens(view.centre, above_rail_m + self.rail_height_m, self.optics)
