"""Which outlines lie side by side, as the rows of a plot do."""

import numpy as np
import shapely
from numpy.typing import NDArray

from terraprep.geometry.ground import Points, Shapes

_WIDEST_GAP_M = 1.5
_LEAST_ASPECT = 1.2  # A squarer outline has no long side to lie along.


def widths(outlines: Shapes) -> NDArray[np.float64]:
    """Returns the shorter side of the smallest rectangle round each outline."""
    found: NDArray[np.float64] = np.linalg.norm(_sides(outlines)[0], axis=1)
    return found


def abreast(outlines: Shapes, centres: Points) -> list[tuple[int, int]]:
    """Returns the pairs of outlines that are next to each other along their long sides."""
    short, long = _sides(outlines)
    width, length = np.linalg.norm(short, axis=1), np.linalg.norm(long, axis=1)
    narrow = np.flatnonzero((length >= _LEAST_ASPECT * width) & (width > 0))
    reach = (width / 2 + np.minimum(length, _WIDEST_GAP_M))[narrow] / width[narrow]
    tree, pairs = shapely.STRtree(outlines), set[tuple[int, int]]()
    for sign in (1, -1):
        ends = centres[narrow] + sign * reach[:, None] * short[narrow]
        ray, other = tree.query(
            shapely.linestrings(np.stack([centres[narrow], ends], axis=1)), "intersects"
        )
        hits = np.stack([narrow[ray], other], axis=1)[narrow[ray] != other]
        distance = np.linalg.norm(centres[hits[:, 0]] - centres[hits[:, 1]], axis=1)
        hits = hits[np.argsort(distance, kind="stable")]
        nearest = hits[np.unique(hits[:, 0], return_index=True)[1]]
        pairs.update((a, b) for a, b in np.sort(nearest, axis=1).tolist())
    return sorted(pairs)


def _sides(outlines: Shapes) -> tuple[Points, Points]:
    """Returns the short and the long side of each outline's smallest rectangle, as vectors."""
    corners, owner = shapely.get_coordinates(shapely.oriented_envelope(outlines), return_index=True)
    first = np.searchsorted(owner, np.arange(len(outlines)))
    a, b, c = (corners.take(first + n, axis=0, mode="clip") for n in range(3))
    is_short = (np.linalg.norm(b - a, axis=1) <= np.linalg.norm(c - b, axis=1))[:, None]
    return np.where(is_short, b - a, c - b), np.where(is_short, c - b, b - a)
