"""Checking a dataset's labels against the figures of its pictures."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import fields, replace

import numpy as np

from terraprep.crop.result import Result
from terraprep.crop.store.ledger import Ledger
from terraprep.dataset.label_check import LabelCheck
from terraprep.field.plot import Field
from terraprep.field.replicates.check import Finding, check_replicates
from terraprep.imagery.scene import SceneId
from terraprep.recipe.recipe import Recipe

_Day = tuple[str, str]  # The date, or the name of an undated scene, and the sensor.
_Figures = dict[_Day, dict[str, tuple[int, Collection[float]]]]  # Each image's plot and figures.


def check_labels(
    recipe: Recipe, ledger: Ledger, waiting: Iterable[Result], outdated: Collection[str]
) -> LabelCheck:
    """Checks the labels of the ledger's images and the `waiting` ones, less the `outdated`."""
    field = recipe.field
    days = _figures_by_day(recipe, ledger, waiting, outdated)
    arrays = {day: _plot_means(days[day], len(field.plots)) for day in sorted(days)}
    # A season's own map and planting table are known to be right.
    may_be_wrong = not field.design.planting()
    finding = check_replicates(field, list(arrays.values()), try_other_layouts=may_be_wrong)
    if finding.shift_m:
        east, north = (np.add(recipe.options.offset or 0, finding.shift_m).round(2) + 0.0).tolist()
        finding = replace(finding, remedy=f"To mend it, crop with --offset {east},{north}.")
    elif finding.verdict != "objects" and may_be_wrong and len(arrays) > 1:
        finding = _stray_flight(field, arrays) or finding
    known = {each.name for each in fields(LabelCheck)} - {"trusted"}
    return LabelCheck(**{name: getattr(finding, name) for name in known})


def _stray_flight(field: Field, arrays: dict[_Day, np.ndarray]) -> Finding | None:
    """Returns the objection to any one flight that lies whole plots away from the others."""
    for (when, _), figures in arrays.items():
        if (finding := check_replicates(field, [figures])).shift_m:
            return replace(
                finding,
                mistake=f"in the images of {when} alone, {finding.mistake}",
                remedy="Georeference those to the others, or leave them out with --ignore.",
            )
    return None


def _figures_by_day(
    recipe: Recipe, ledger: Ledger, waiting: Iterable[Result], outdated: Collection[str]
) -> _Figures:
    """Returns what each day's scenes measured or, where they did not, the table's figures."""
    measured: _Figures = defaultdict(dict)
    tabled: _Figures = defaultdict(dict)

    def day_of(scene: SceneId) -> _Day:
        return scene.day or scene.name, scene.sensor

    records = {image: each for image, each in ledger.index.images.items() if each.figures}
    for image, each in (records | {result.image_id: result for result in waiting}).items():
        if each.figures and each.outcome.plot is not None and image not in outdated:
            measured[day_of(each.scene)][image] = each.outcome.plot, each.figures
    is_measured = {image for images in measured.values() for image in images}
    numbers = {plot.name: number for number, plot in enumerate(recipe.field.plots)}
    for image, crop in ledger.crops.items():
        if image not in is_measured and image not in outdated:
            tabled[day_of(ledger.scene_of(image))][image] = numbers[crop.plot], crop.figures
    return tabled | measured


def _plot_means(images: dict[str, tuple[int, Collection[float]]], plots: int) -> np.ndarray:
    """Returns each plot's mean figures, which are NaN for a plot with no image."""
    numbers, figures = zip(*(images[image] for image in sorted(images)), strict=True)
    values = np.array(figures, float)
    sums = np.zeros((plots, values.shape[1]))
    np.add.at(sums, list(numbers), values)
    counts = np.bincount(numbers, minlength=plots)[:, None]
    return np.asarray(sums / np.where(counts, counts, np.nan))
