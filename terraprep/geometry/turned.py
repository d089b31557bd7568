"""A plot's own axes, and the raster pixels that lie along them."""

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely

from terraprep.geometry.camera import PixelWindow
from terraprep.geometry.ground import Points
from terraprep.geometry.inscribe import inscribe

_SQUARE_WITHIN = 0.03
_SLACK_PX = 0.01  # For rounding in the map, and in the resampler's fixed-point arithmetic.


def plot_axes(outline: shapely.Geometry) -> Points:
    """Returns unit vectors across and along a plot. Along is its long side, to the north."""
    sides = np.diff(shapely.get_coordinates(shapely.oriented_envelope(outline))[:3], axis=0)
    lengths = np.hypot(*sides.T)
    bearing = math.degrees(math.atan2(*sides[lengths.argmax()]))
    # The angle wraps 7.3 degrees off the compass points, so that a field on them turns one way.
    period = 90 if lengths.min() > (1 - _SQUARE_WITHIN) * lengths.max() else 180
    turn = math.radians((bearing + period / 2 - 7.3) % period - period / 2 + 7.3)
    return np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])


def inner_corners(outline: shapely.Geometry, own_ground: shapely.Geometry) -> Points | None:
    """Returns the top left, top right and bottom left of a plot-aligned box in `own_ground`."""
    axes = plot_axes(outline)
    bounds = inscribe(shapely.transform(own_ground, lambda points: points @ axes.T))
    if bounds is None:
        return None
    left, bottom, right, top = bounds
    corners: Points = np.array([(left, top), (right, top), (left, bottom)]) @ axes
    return corners


@dataclass(frozen=True, slots=True)
class TurnedWindow:
    """A grid of samples in a raster: `first + column * across + row * down`, in its pixels."""

    first: tuple[float, float]
    across: tuple[float, float]
    down: tuple[float, float]
    width: int
    height: int
    ground_m_per_px: float

    @classmethod
    def within(cls, in_metres: Points, in_pixels: Points) -> "TurnedWindow":
        """Returns the grid that fills a rectangle, given its `inner_corners` in both units.

        Every sample's nearest raster pixel has its middle inside the rectangle.
        """
        lengths_m = np.hypot(*(in_metres[1:] - in_metres[0]).T)
        px_per_m = (in_pixels[1:] - in_pixels[0]) / lengths_m[:, None]
        step_m = 1 / math.sqrt(abs(np.linalg.det(px_per_m)))
        steps = px_per_m * step_m
        # How many steps a raster pixel spans along each axis.
        spans = np.abs(np.linalg.inv(steps)).sum(axis=0)
        slack = _SLACK_PX if np.allclose(spans, 1, atol=1e-3) else -_SLACK_PX
        counts = np.floor(lengths_m / step_m - spans + 1 + slack).clip(0)
        first = in_pixels[0] + (lengths_m / step_m - (counts - 1)) / 2 @ steps
        (x, y), (across, down) = first.tolist(), map(tuple, steps.tolist())
        return cls((x, y), across, down, int(counts[0]), int(counts[1]), step_m)

    def middle(self, most_px: int) -> "TurnedWindow":
        """Returns an upright window of whole raster pixels at this one's middle."""
        width, height = (int(np.clip(px, 1, most_px)) for px in (self.width, self.height))
        left, top = (self.corners.mean(axis=0) - (width / 2, height / 2)).round().tolist()
        return TurnedWindow((left + 0.5, top + 0.5), (1, 0), (0, 1), width, height, 0)

    def rows(self, rows: range) -> "TurnedWindow":
        """Returns the window of some of this one's rows."""
        return replace(self.moved(*(rows.start * px for px in self.down)), height=len(rows))

    def moved(self, x_px: float, y_px: float) -> "TurnedWindow":
        return replace(self, first=(self.first[0] + x_px, self.first[1] + y_px))

    def mapped(self, here: Points, there: Points) -> "TurnedWindow":
        """Returns the same samples in another raster, given three points in each of the two."""
        linear = np.linalg.solve(here[1:] - here[0], there[1:] - there[0])
        x, y = (there[0] + (self.first - here[0]) @ linear).tolist()
        across, down = map(tuple, (np.array([self.across, self.down]) @ linear).tolist())
        return replace(self, first=(x, y), across=across, down=down)

    @property
    def corners(self) -> Points:
        """Returns the raster positions of the four corner samples."""
        ends = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (self.width - 1, self.height - 1)
        corners: Points = self.first + ends @ np.array([self.across, self.down])
        return corners

    @property
    def envelope(self) -> PixelWindow:
        """Returns the upright window around all samples, which may reach beyond the raster."""
        corners = self.corners
        left, top = np.floor(corners.min(axis=0) - _SLACK_PX).astype(int).tolist()
        right, bottom = np.floor(corners.max(axis=0) + _SLACK_PX).astype(int).tolist()
        return PixelWindow(left, top, right - left + 1, bottom - top + 1)

    @property
    def rotation(self) -> float:
        """Returns the degrees clockwise from the raster's up to the crop's."""
        return math.degrees(math.atan2(-self.down[0], self.down[1]))
