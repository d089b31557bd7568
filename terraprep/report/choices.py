"""Choosing the images that the page shows when it opens."""

from collections import defaultdict
from typing import Any

import numpy as np

from terraprep.dataset.files import SPLITS
from terraprep.report.catalogue import Catalogue, Numbers
from terraprep.sampling import spread

_MOST_DATES, _LEAST_DATES = 6, 3
_SHEET_IMAGES = 2400
_WORST = 8


def growth_sheets(catalogue: Catalogue) -> list[dict[str, Any]]:
    """Picks each class's images of one plot per split, on the same few dates. -1 is no image."""
    by_class: dict[int, list[list[int]]] = defaultdict(lambda: [[] for _ in SPLITS])
    # The best image is well exposed, and shows the most of its plot.
    area = np.nan_to_num(catalogue.figure("width") * catalogue.figure("height"))
    merit = area * np.where(abs(catalogue.figure("exposure") - 112) < 82, 1, 0.1)
    for image in np.argsort(-merit, kind="stable").tolist():
        by_class[int(catalogue.label[image])][catalogue.split[image]].append(image)
    by_class.pop(-1, None)
    dates = int(np.clip(_SHEET_IMAGES // max(1, 2 * len(by_class)), _LEAST_DATES, _MOST_DATES))
    return [
        {"label": label, "rows": _sheet(catalogue, list(map(np.array, by_class[label])), dates)}
        for label in sorted(by_class)
    ]


def worst_crops(catalogue: Catalogue) -> dict[str, list[int]]:
    """Picks the darkest, brightest, blurriest and barest images."""
    exposure, green = catalogue.figure("exposure"), catalogue.figure("green_cover")
    usual = np.zeros(len(catalogue.moments))
    for moment in np.unique(catalogue.moment):
        usual[moment] = np.median(green[catalogue.moment == moment])
    orders = {
        "darkest": exposure,
        "brightest": -exposure,
        "blurriest": catalogue.figure("sharpness"),
        "barest": green - usual[catalogue.moment],  # Relative, or the first day would fill the row.
    }
    return {name: np.argsort(by, kind="stable")[:_WORST].tolist() for name, by in orders.items()}


def _sheet(catalogue: Catalogue, splits: list[Numbers], dates: int) -> list[list[int]]:
    bests = [_best_by_moment(catalogue, images) for images in splits if len(images)]
    if not catalogue.has_plots:  # Each plant was photographed on a day of its own.
        return [[best[moment] for moment in spread(sorted(best), dates)] for best in bests]
    shared, every = set(bests[0]) & set(bests[-1]), set(bests[0]) | set(bests[-1])
    moments = spread(sorted(shared if len(shared) >= dates else every), dates)
    rows = [[best.get(moment, -1) for moment in moments] for best in bests]
    return [row for row in rows if max(row) >= 0]


def _best_by_moment(catalogue: Catalogue, images: Numbers) -> dict[int, int]:
    """Returns the best image at each moment, for the plot that was seen on most days."""
    by_unit: dict[int, dict[int, int]] = defaultdict(dict)
    units = catalogue.unit[images] if catalogue.has_plots else np.zeros_like(images)
    for image, unit, moment in np.column_stack([images, units, catalogue.moment[images]]).tolist():
        by_unit[unit].setdefault(moment, image)
    return max(by_unit.values(), key=len)
