"""Finding a large upright rectangle that lies wholly inside a shape."""

import numpy as np
import shapely

from terraprep.geometry.coordinates import Bounds
from terraprep.geometry.ground import Points

_EVEN_LEVELS = 33
_MOST_CORNER_LEVELS = 64
_FILLS_WELL = 0.9


def inscribe(shape: shapely.Geometry) -> Bounds | None:
    """Returns a large upright rectangle in a shape, or None if it is empty or a slanting sliver.

    The result is exact for an upright rectangle, and within a few percent of the largest for a
    convex shape. Holes and several parts are allowed.
    """
    area = shapely.area(shape)
    if not area > 0:
        return None
    left, bottom, right, top = bounds = tuple(shapely.bounds(shape).tolist())
    if area > _area(bounds) * (1 - 1e-12):
        return bounds
    edges = _edges(shape)
    corners = np.unique(edges[:, 1])
    levels = np.linspace(bottom, top, _EVEN_LEVELS)
    if len(corners) <= _MOST_CORNER_LEVELS:
        levels = np.union1d(levels, corners)
    starts, ends = _spans(edges, levels)
    best = _largest_around((left + right) / 2, shape, levels, starts, ends)
    if _area(best) < _FILLS_WELL * area:
        spines = [*np.linspace(left, right, 8)[1:-1], shapely.point_on_surface(shape).x]
        others = (_largest_around(x, shape, levels, starts, ends) for x in spines)
        best = max([best, *others], key=_area)
    return best if _area(best) > 0 else None


def _area(bounds: Bounds) -> float:
    return (bounds[2] - bounds[0]) * (bounds[3] - bounds[1])


def _edges(shape: shapely.Geometry) -> Points:
    """Returns the shape's edges, each as a row (x0, y0, x1, y1)."""
    rings = shapely.get_rings(shapely.get_parts(shape))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    edges: Points = np.hstack([points[:-1], points[1:]])[ring[:-1] == ring[1:]]
    return edges


def _spans(edges: Points, levels: Points) -> tuple[Points, Points]:
    """Returns each edge's least and greatest x between each two levels, or NaN if not there."""
    x0, y0, x1, y1 = edges.T
    low, high = levels[:-1, None], levels[1:, None]
    passes = (np.maximum(y0, y1) > low) & (np.minimum(y0, y1) < high)
    rise = np.where(y0 == y1, 1, y1 - y0)
    enters, leaves = (
        x0 + (x1 - x0) * np.where(y0 == y1, flat, ((y - y0) / rise).clip(0, 1))
        for y, flat in ((low, 0), (high, 1))
    )
    return (
        np.where(passes, np.minimum(enters, leaves), np.nan),
        np.where(passes, np.maximum(enters, leaves), np.nan),
    )


def _largest_around(
    spine: float, shape: shapely.Geometry, levels: Points, starts: Points, ends: Points
) -> Bounds:
    """Returns the largest rectangle from one level to another that holds x = `spine`."""
    is_free = shapely.contains_xy(shape, spine, (levels[:-1] + levels[1:]) / 2)
    is_free &= ~((starts <= spine) & (spine <= ends)).any(axis=1)
    lefts = np.where(is_free, np.where(ends < spine, ends, -np.inf).max(axis=1), spine)
    rights = np.where(is_free, np.where(starts > spine, starts, np.inf).min(axis=1), spine)
    # Entry [i, j] is for the rectangle from level i to level j + 1.
    onward = ~np.tri(len(lefts), k=-1, dtype=bool)
    lefts = np.maximum.accumulate(np.where(onward, lefts, -np.inf), axis=1)
    rights = np.minimum.accumulate(np.where(onward, rights, np.inf), axis=1)
    areas = np.where(onward, rights - lefts, 0) * (levels[1:] - levels[:-1, None])
    i, j = np.unravel_index(areas.argmax(), areas.shape)
    return float(lefts[i, j]), float(levels[i]), float(rights[i, j]), float(levels[j + 1])
