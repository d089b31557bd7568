"""The plots as polygons for the page, turned so that the field lies along it."""

import math
from typing import Any

import numpy as np
import shapely

from terraprep.dataset.opening import Dataset
from terraprep.dataset.plots import read_plots
from terraprep.geometry.layout import Layout
from terraprep.geometry.turned import plot_axes
from terraprep.report.catalogue import Catalogue


def field_map(dataset: Dataset, catalogue: Catalogue) -> dict[str, Any] | None:
    """Returns the map's size, its north and each plot's SVG path, or None without plots."""
    plots = read_plots(dataset.path)
    if not plots:
        return None
    outlines = Layout.from_lonlat(shapely.from_wkb([plot["geometry"] for plot in plots])).outlines
    # The page's x runs along the field, and its y runs down.
    axes = plot_axes(shapely.convex_hull(shapely.geometrycollections(outlines)))[::-1]
    outlines = shapely.transform(shapely.simplify(outlines, 0.02), lambda xy: xy @ axes.T)
    corner = shapely.total_bounds(outlines)[:2]
    outlines = shapely.transform(outlines, lambda xy: (xy - corner).round(2))
    units = {name: number for number, name in enumerate(catalogue.units)}
    return {
        "size": shapely.total_bounds(outlines)[2:].tolist(),
        "north": math.degrees(math.atan2(axes[0, 1], -axes[1, 1])),
        "plots": [
            {
                "name": plot["plot"],
                "label": plot.get(dataset.info.label_column),
                "split": plot["split"],
                "unit": units.get(plot["plot"], -1),
                "path": _path(outline),
            }
            for plot, outline in zip(plots, outlines, strict=True)
        ],
    }


def _path(outline: shapely.Geometry) -> str:
    rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(outline)))
    return "".join(f"M{' '.join(map(str, np.ravel(ring[:-1]).tolist()))}Z" for ring in rings)
