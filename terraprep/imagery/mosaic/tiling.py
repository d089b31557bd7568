"""Sharing a flight's plots among its tiles, so that each plot is cut once."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from terraprep.dataset.files import safe_names
from terraprep.field.plot import Field
from terraprep.imagery.mosaic.raster_file import fits_in_memory
from terraprep.imagery.mosaic.survey import Survey
from terraprep.imagery.mosaic.tile import MIN_SIDE_PX, MOST_MISSING, Cut, Filler, figures_window

_STEPS = np.linspace(0.01, 0.99, 5)
_GRID = np.array([(across, down) for across in _STEPS for down in _STEPS])


def share_plots(
    tiles: Sequence[Survey],
    field: Field,
    whites: Mapping[str, float],
    cut_from: Mapping[str, Collection[str]],
) -> dict[str, dict[str, Cut]]:
    """Returns each tile's cuts by its name. A plot goes to the tile that holds most of it.

    `cut_from` names the plots that each of the flight's files already gave, which stay with it
    even if it is not among `tiles`.
    """
    names = [plot.name for plot in field.plots]
    slugs, homes = safe_names(names, "plot"), {p: n for n, some in cut_from.items() for p in some}
    reaching: dict[int, list[Survey]] = defaultdict(list)
    for tile in tiles:
        for plot in tile.windows:
            reaching[plot].append(tile)
    cuts: dict[str, dict[str, Cut]] = {tile.name: {} for tile in tiles}
    for plot, found in sorted(reaching.items()):
        stored_home = homes.get(names[plot])
        if len(found) > 1:
            found.sort(key=lambda tile: (tile.name != stored_home, -_share_inside(tile, plot)))
        home, *others = found
        if stored_home not in (None, home.name):
            continue
        is_selected = field.labels[plot] is not None
        window = home.windows[plot] if is_selected else figures_window(home.windows[plot])
        fillers = [
            Filler(other.file, other.version, whites[other.name], same_ground)
            for other in others
            if fits_in_memory(same_ground := window.mapped(home.corners[plot], other.corners[plot]))
        ]
        cut = Cut(plot, names[plot], window, fillers, is_selected)
        cuts[home.name][f"{home.name}_{slugs[plot]}"] = cut
    return cuts


def has_a_seam(tile: Survey, plots: Collection[int]) -> bool:
    """Returns whether a tile holds only a part of any of these plots."""
    with tile.opened() as mosaic:
        windows = filter(fits_in_memory, (tile.windows[plot] for plot in plots))
        gaps = (mosaic.read(w)[1] for w in windows if min(w.width, w.height) >= MIN_SIDE_PX)
        return any(gap is not None and MOST_MISSING < gap.mean() < 1 for gap in gaps)


def _share_inside(tile: Survey, plot: int) -> float:
    corners = tile.corners[plot]
    points = corners[0] + _GRID @ (corners[1:] - corners[0])
    return float(((points > 0) & (points < tile.size)).all(axis=1).mean())
