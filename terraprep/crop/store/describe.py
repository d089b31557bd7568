"""What a cropped dataset says about itself, in `dataset.json` and its card."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from terraprep import __version__
from terraprep.crop.store.ledger import Ledger, split_counts
from terraprep.dataset.archive_days import ArchiveDay
from terraprep.dataset.card import escaped
from terraprep.dataset.flights import Flight
from terraprep.dataset.info import FORMAT_VERSION, DatasetInfo
from terraprep.dataset.label_check import LabelCheck
from terraprep.imagery.sensors import SENSORS
from terraprep.recipe.options import JPEG_QUALITY, RECORDED
from terraprep.recipe.recipe import Recipe


@dataclass(slots=True)
class Findings:
    """What `dataset.json` records of a dataset's runs, which its rows do not tell."""

    archive_days: dict[str, ArchiveDay] = field(default_factory=dict)
    flights: list[Flight] = field(default_factory=list)
    label_check: LabelCheck | None = None


def describe(recipe: Recipe, ledger: Ledger, findings: Findings, *, finished: bool) -> DatasetInfo:
    site, synthetic = recipe.field.site, ledger.is_synthetic
    scenes = set(map(ledger.scene_of, ledger.crops))
    sensors, names = {scene.sensor for scene in scenes}, {scene.name for scene in scenes}
    return DatasetInfo(
        format_version=FORMAT_VERSION,
        tool_version=__version__,
        name=recipe.dataset_name(synthetic),
        description="\n\n".join(_description(recipe, synthetic, sensors)),
        limits=[*site.limits, *_doubts(recipe)],
        citations=list(site.citations),
        licence=site.licence,
        finished=finished,
        synthetic=synthetic,
        command=_rebuild_command(recipe),
        counts=split_counts(ledger.crops.values()),
        classes=list(recipe.classes),
        recipe=recipe.record(),
        archive_days=findings.archive_days,
        # Until the run ends, a flight with no crop may get some, which need its date and scale.
        flights=[
            flight
            for flight in findings.flights
            if not finished or any(file.id in names for file in flight.files)
        ],
        label_check=findings.label_check,
    )


def _description(recipe: Recipe, synthetic: bool, sensors: set[str]) -> Iterator[str]:
    options, design = recipe.options, recipe.field.design
    images = "Synthetic pictures of single plots" if synthetic else "Single plots seen from above"
    labelled = f"labelled with {len(recipe.classes)} {design.classes_are}"
    yield images + recipe.field.site.introduction(options, labelled, synthetic)
    if recipe.selection:
        yield recipe.selection.note
    margin = f", less a margin of {options.margin} m" if options.margin else ""
    yield from (SENSORS[name].method.format(margin=margin) for name in SENSORS if name in sensors)
    stored = f"JPEG (quality {JPEG_QUALITY}, 4:4:4)" if options.format == "jpeg" else "PNG"
    resolution = f"at most {options.size} px on the shorter side" if options.size else "full size"
    yield f"Crops are not padded or stretched, and are stored as {stored}, {resolution}."
    yield f"The split is by plot, and no plot is in both: {design.split_rule}."


def _doubts(recipe: Recipe) -> list[str]:
    plots = (recipe.field.plots[plot] for plot in recipe.field.selected)
    return [
        f"TERRA-REF's records disagree on what grew in the plots of {escaped(cultivar)}. Its rows "
        "are flagged `doubtful_label`."
        for cultivar in sorted({str(plot.cultivar) for plot in plots if plot.doubtful})
    ]


def _rebuild_command(recipe: Recipe) -> str:
    values = recipe.field.design.rebuild_options(recipe.classes)
    if values is None:
        return "terraprep crop --manifest path/to/this/folder --source path/to/imagery --out data/"
    for option in RECORDED.values():
        if not option.for_own_map and option.recorded != "if given":
            values.setdefault(option.flag, getattr(recipe.options, option.name))
    words = ["terraprep", "crop"]
    for flag, value in values.items():
        if value:
            parts = value if isinstance(value, tuple) else [value]
            words += [f"--{flag}", ",".join(map(str, parts))]
    return shlex.join([*words, "--out", "data/"])
