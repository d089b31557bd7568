"""Which plot lies below a lens, and the window that shows it alone."""

import math

import numpy as np
import shapely

from terraprep.geometry.camera import Lens, PixelWindow
from terraprep.geometry.coordinates import GantryPoint
from terraprep.geometry.inscribe import inscribe
from terraprep.geometry.layout import Layout

_SHARED_DEPTH_M = 0.001  # The built-in grid's columns overlap by a third of this.


class PlotIndex:
    """A layout on the gantry's ground, in a form that is cheap to search and to send."""

    def __init__(self, layout: Layout, margin_m: float) -> None:
        self._bounds = shapely.bounds(layout.outlines).T.copy()
        envelopes = shapely.envelope(layout.outlines)
        self._is_upright = shapely.area(layout.outlines) > shapely.area(envelopes) * (1 - 1e-9)
        self._outlines = shapely.to_wkb(layout.outlines).tolist()
        own = layout.own_ground(margin_m)
        self._own = shapely.to_wkb(own).tolist()
        # The window of an upright rectangle follows from its bounds, with no geometry.
        is_box = shapely.equals(own, shapely.envelope(own)) & ~shapely.is_empty(own)
        self._own_boxes = np.where(is_box[:, None], shapely.bounds(own), np.nan)

    def plots_at(self, place: GantryPoint, reach_m: float) -> list[int]:
        """Returns the plots that hold `place`, or else the nearest one within `reach_m`."""
        x, y = place.on_ground
        left, bottom, right, top = self._bounds
        beyond = np.maximum(np.maximum(left - x, x - right), np.maximum(bottom - y, y - top))
        close = np.flatnonzero(beyond <= reach_m).tolist()
        if not close:
            return []
        within = [plot for plot in close if beyond[plot] < 0]
        if len(within) == 1 and self._is_upright[within[0]]:
            return within  # Its bounds are its outline, which saves most of a plan's geometry.
        outlines = shapely.from_wkb([self._outlines[plot] for plot in close])
        to_edge = shapely.distance(shapely.boundary(outlines), shapely.points(x, y))
        depths = np.where(shapely.contains_xy(outlines, x, y), to_edge, -to_edge).tolist()
        holders = [p for p, depth in zip(close, depths, strict=True) if depth > _SHARED_DEPTH_M]
        deepest = max(depths)
        return holders or ([close[depths.index(deepest)]] if deepest >= -reach_m else [])

    def window(self, plot: int, lens: Lens) -> PixelWindow | None:
        """Returns a window of the frame that shows only this plot, or None if there is none."""
        if not math.isnan((box := self._own_boxes[plot].tolist())[0]):
            return lens.window(tuple(box))
        view = shapely.box(*lens.view(lens.height_m).on_ground)
        seen = shapely.intersection(shapely.from_wkb(self._own[plot]), view)
        if shapely.get_num_geometries(seen) > 1:
            # Another part would be seen across whatever lies between the two.
            parts = shapely.get_parts(seen)
            parts = parts[shapely.area(parts) >= min(1e-3, shapely.area(parts).max())]
            seen = parts[shapely.distance(parts, shapely.points(lens.position.on_ground)).argmin()]
        bounds = inscribe(seen)
        return bounds and lens.window(bounds)
