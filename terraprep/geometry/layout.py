"""Where a field's plots lie, and which ground is each one's alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
import shapely

from terraprep.geometry.coordinates import LonLat
from terraprep.geometry.ground import Ground, LocalGround, Points, Shapes

TOUCH_M = 0.05  # Outlines that were drawn to touch seldom do so exactly.
_LONLAT_DECIMALS = 11  # A micrometre: one map gives one outline, in whatever CRS it came.


class Overlap(NamedTuple):
    plot: int
    other: int
    share: float  # Of the smaller plot.


@dataclass(frozen=True, eq=False)
class Layout:
    ground: Ground
    outlines: Shapes  # In the ground's metres.
    is_disjoint: bool = False  # True if the plots are known not to overlap, which saves a search.
    drawn_lonlat: Shapes | None = None

    @classmethod
    def from_lonlat(cls, shapes: Shapes) -> "Layout":
        """Builds a layout from rounded degrees alone, so a stored one gives the same crops."""
        lonlat = shapely.transform(shapes, lambda points: points.round(_LONLAT_DECIMALS))
        lon, lat = np.median(shapely.bounds(lonlat)[:, :2], axis=0).round(3).tolist()
        ground = LocalGround(LonLat(lon, lat))
        return cls(ground, _mended(ground.from_lonlat(lonlat)), drawn_lonlat=lonlat)

    @cached_property
    def lonlat(self) -> Shapes:
        drawn = self.drawn_lonlat
        return self.ground.to_lonlat(self.outlines) if drawn is None else drawn

    @cached_property
    def centres(self) -> Points:
        return cast(Points, shapely.get_coordinates(shapely.centroid(self.outlines)))

    def on(self, ground: Ground) -> "Layout":
        """Returns the same plots in another ground's metres."""
        if ground == self.ground:
            return self
        return Layout(ground, _mended(ground.from_lonlat(self.lonlat)), self.is_disjoint)

    def moved(self, east_m: float, north_m: float) -> "Layout":
        if not (east_m or north_m):
            return self
        outlines = shapely.transform(self.outlines, lambda xy: np.add(xy, (east_m, north_m)))
        if self.drawn_lonlat is None:
            return Layout(self.ground, outlines, self.is_disjoint)
        return Layout.from_lonlat(self.ground.to_lonlat(outlines))

    @cached_property
    def touching(self) -> list[tuple[int, int]]:
        one, other = shapely.STRtree(self.outlines).query(self.outlines, "dwithin", TOUCH_M)
        return sorted(zip(one[one < other].tolist(), other[one < other].tolist(), strict=True))

    @cached_property
    def overlaps(self) -> list[Overlap]:
        if self.is_disjoint or not self.touching:
            return []
        one, other = self.outlines[np.array(self.touching).T]
        shared = shapely.area(shapely.intersection(one, other))
        shares = shared / np.minimum(shapely.area(one), shapely.area(other))
        pairs = zip(self.touching, shares.tolist(), strict=True)
        return [Overlap(*pair, share) for pair, share in pairs if share > 1e-6]

    def own_ground(self, margin_m: float) -> Shapes:
        """Returns each outline less any shared ground and the margin, which may leave nothing."""
        own = self.outlines.copy()
        if self.overlaps:
            # Grown by a hair, since edges that all but coincide leave slivers.
            grown = shapely.buffer(self.outlines, 1e-6, join_style="mitre")
            for plot, other, _ in self.overlaps:
                own[[plot, other]] = shapely.difference(own[[plot, other]], grown[[other, plot]])
        return shapely.buffer(own, -margin_m, join_style="mitre") if margin_m else own


def _mended(shapes: Shapes) -> Shapes:
    """Repairs outlines that rounding has made cross themselves, where two corners nearly meet."""
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = shapely.make_valid(shapes[broken], method="structure", keep_collapsed=False)
    return shapes


def joined(parts: Shapes) -> shapely.Geometry:
    """Joins parts into one outline, without the cracks between those that touch."""
    grown = shapely.union_all(shapely.buffer(parts, TOUCH_M / 2, join_style="mitre"))
    return shapely.simplify(shapely.buffer(grown, -TOUCH_M / 2, join_style="mitre"), 1e-4)
