"""Checking a dataset's labels against the figures of its pictures."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import fields, replace

import numpy as np

from terraprep.crop.result import Result
from terraprep.crop.store.ledger import Ledger
from terraprep.dataset.label_check import LabelCheck
from terraprep.field.replicates.check import check_replicates
from terraprep.imagery.scene import SceneId
from terraprep.recipe.recipe import Recipe

_Figures = dict[str, dict[str, tuple[int, Collection[float]]]]  # By day and image: plot, figures.


def check_labels(
    recipe: Recipe, ledger: Ledger, waiting: Iterable[Result], replaced: Collection[str]
) -> LabelCheck:
    """Checks the labels of the ledger's images and the `waiting` ones, less `replaced` scenes."""
    field = recipe.field
    days = _figures_by_day(recipe, ledger, waiting, replaced)
    arrays = [_plot_means(days[day], len(field.plots)) for day in sorted(days)]
    # A season's own map and planting table are known to be right.
    finding = check_replicates(field, arrays, try_other_layouts=not field.design.planting())
    known = {each.name for each in fields(LabelCheck)} - {"trusted"}
    check = LabelCheck(**{name: getattr(finding, name) for name in known})
    if finding.shift_m:
        east, north = (np.add(recipe.options.offset or 0, finding.shift_m).round(2) + 0.0).tolist()
        check = replace(check, remedy=f"To mend it, crop with --offset {east},{north}.")
    return check


def _figures_by_day(
    recipe: Recipe, ledger: Ledger, waiting: Iterable[Result], replaced: Collection[str]
) -> _Figures:
    """Returns what each day's scenes measured or, where they did not, the table's figures."""
    measured: _Figures = defaultdict(dict)
    tabled: _Figures = defaultdict(dict)

    def day_of(scene: SceneId) -> str:
        return f"{scene.day or scene.name} {scene.sensor}"

    records = {image: each for image, each in ledger.index.images.items() if each.figures}
    for image, each in (records | {result.image_id: result for result in waiting}).items():
        if each.figures and each.outcome.plot is not None and each.scene.name not in replaced:
            measured[day_of(each.scene)][image] = each.outcome.plot, each.figures
    is_measured = {image for images in measured.values() for image in images}
    numbers = {plot.name: number for number, plot in enumerate(recipe.field.plots)}
    for image, crop in ledger.crops.items():
        if image not in is_measured and (scene := ledger.scene_of(image)).name not in replaced:
            tabled[day_of(scene)][image] = numbers[crop.plot], crop.figures
    return tabled | measured


def _plot_means(images: dict[str, tuple[int, Collection[float]]], plots: int) -> np.ndarray:
    """Returns each plot's mean figures, which are NaN for a plot with no image."""
    numbers, figures = zip(*(images[image] for image in sorted(images)), strict=True)
    values = np.array(figures, float)
    sums = np.zeros((plots, values.shape[1]))
    np.add.at(sums, list(numbers), values)
    counts = np.bincount(numbers, minlength=plots)[:, None]
    return np.asarray(sums / np.where(counts, counts, np.nan))
