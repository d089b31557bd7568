"""The pattern that a field's plots repeat."""

from dataclasses import dataclass

import numpy as np
import shapely

from terraprep.geometry.ground import Points
from terraprep.geometry.layout import Layout
from terraprep.geometry.turned import plot_axes

_SAMPLED_PLOTS = 300
_SAME_TURN = np.cos(np.radians(4))
_SAME_SIZE = 0.2
_WIDEST_GAP_M = 6  # Beyond it, what lies between is no alley.
_MOST_SHIFT = 0.4  # Of a pitch. At a half, grass in the alleys would be taken for the crop.


@dataclass(frozen=True, slots=True)
class Lattice:
    """A field's grid of plots. Each pair is in metres, across the plots and then along them."""

    axes: Points
    size: Points
    pitch: Points  # From a plot's middle to its neighbour's.
    reach: Points  # The largest shift that can be believed.
    layout: Layout

    @classmethod
    def of(cls, layout: Layout) -> "Lattice":
        """Returns the lattice of the layout's commonest direction and size of plot."""
        some = np.arange(len(layout.outlines))[:: -(-len(layout.outlines) // _SAMPLED_PLOTS)]
        turns = np.array([plot_axes(outline) for outline in layout.outlines[some]])
        is_parallel = np.abs(turns[:, 1] @ turns[:, 1].T) > _SAME_TURN
        chosen = is_parallel[is_parallel.sum(axis=1).argmax()]
        some, turns = some[chosen], turns[chosen]
        axes = turns[np.argsort(turns[:, 1, 0])[len(turns) // 2]]
        size = np.quantile([_size(o, axes) for o in layout.outlines[some]], 0.5, 0, method="lower")
        places, pitch = layout.centres @ axes.T, 1.3 * size
        reach = (pitch - size) / 2  # With no neighbour, nothing beyond the patch repeats it.
        for axis in (0, 1):
            steps = []
            for plot in some:
                apart = np.abs(places - places[plot]) / size
                is_next = (apart[:, 1 - axis] < 0.5) & (apart[:, axis] > 0.5)
                steps.append(apart[is_next, axis].min(initial=np.inf))
            if near := [step for step in steps if (step - 1) * size[axis] < _WIDEST_GAP_M]:
                pitch[axis] = np.median(near) * size[axis]
                reach[axis] = _MOST_SHIFT * pitch[axis]
        return cls(axes, size, pitch, reach, layout)

    def fits(self, plot: int) -> bool:
        """Returns whether a plot has about the lattice's size."""
        size = _size(self.layout.outlines[plot], self.axes)
        return bool(np.allclose(size, self.size, rtol=_SAME_SIZE, atol=0))


def _size(outline: shapely.Geometry, axes: Points) -> Points:
    return np.asarray(np.ptp(shapely.get_coordinates(outline) @ axes.T, axis=0))
