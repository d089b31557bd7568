"""What a cropped dataset says about itself, in `dataset.json` and its card."""

import shlex
from collections.abc import Iterator

import pyarrow as pa

from terraprep import __version__
from terraprep.crop.encode import JPEG_QUALITY
from terraprep.crop.recipe import Recipe
from terraprep.dataset.archive_days import ArchiveDay
from terraprep.dataset.card import escaped
from terraprep.dataset.info import FORMAT_VERSION, DatasetInfo, SplitCounts
from terraprep.field import credits
from terraprep.field.cultivars import in_both_splits


def describe(
    recipe: Recipe,
    tables: dict[str, pa.Table],
    archive_days: dict[str, ArchiveDay],
    *,
    finished: bool,
    synthetic: bool,
) -> DatasetInfo:
    # Only a frame has a camera.
    has_frames = any(table["camera"].null_count < len(table) for table in tables.values())
    has_mosaics = any(table["camera"].null_count for table in tables.values())
    return DatasetInfo(
        format_version=FORMAT_VERSION,
        tool_version=__version__,
        name=recipe.dataset_name(synthetic),
        description="\n\n".join(_description(recipe, synthetic, has_frames, has_mosaics)),
        limits=(credits.LIMITS if recipe.season else credits.OWN_FIELD_LIMITS) + _doubts(recipe),
        citations=credits.CITATIONS if recipe.season else [],
        licence=recipe.season.licence if recipe.season else None,
        finished=finished,
        synthetic=synthetic,
        command=_command(recipe),
        counts=SplitCounts.by_split(tables),
        classes=list(recipe.classes),
        recipe=recipe.resolved(),
        archive_days=archive_days,
    )


def _description(
    recipe: Recipe, synthetic: bool, has_frames: bool, has_mosaics: bool
) -> Iterator[str]:
    season, design = recipe.season, recipe.field.design
    images = "Synthetic pictures of single plots" if synthetic else "Single plots seen from above"
    classes = f"values of {escaped(design.label_column)}" if design else "cultivars"
    labelled = f"labelled with {len(recipe.classes)} {classes}"
    if season:
        verb = "laid out like" if synthetic else "taken by the TERRA-REF gantry over"
        yield (
            f"{images}, {verb} {season.title}, {labelled}. The dates asked for run from "
            f"{recipe.first_day} to {recipe.last_day}."
        )
    else:
        yield f"{images} in a field trial, {labelled}."
    if recipe.selection:
        yield recipe.selection.note
    margin = f", less a margin of {recipe.margin} m" if recipe.margin else ""
    if has_frames:
        yield (
            "Each frame of the gantry goes to the plot below its lens. Its crop is the largest "
            f"upright rectangle inside that plot's outline on the ground{margin}, north up."
        )
    if has_mosaics:
        yield (
            f"Each orthomosaic gives one crop a plot: a rectangle inside its outline{margin}, "
            "turned so that the plot's long side is upright."
        )
    stored = f"JPEG (quality {JPEG_QUALITY}, 4:4:4)" if recipe.format == "jpeg" else "PNG"
    resolution = f"at most {recipe.size} px on the shorter side" if recipe.size else "full size"
    yield f"Crops are not padded or stretched, and are stored as {stored}, {resolution}."
    yield f"The split is by plot, and no plot is in both: {_split(recipe)}."


def _split(recipe: Recipe) -> str:
    design = recipe.field.design
    if design is None:
        assert recipe.season
        return f"ranges {recipe.season.first_train_range} and up are `train`, the rest `test`"
    rule = (
        f"it follows {escaped(design.split_column)}"
        if design.split_column
        else "each side has about half of a class's plots, as far apart as the layout allows"
    )
    group = design.group_column and f", and each {escaped(design.group_column)} is on one side"
    return rule + (group or "")


def _doubts(recipe: Recipe) -> list[str]:
    plots = (recipe.field.plots[plot] for plot in recipe.field.selected)
    return [
        f"TERRA-REF's records disagree on what grew in the plots of {escaped(cultivar)}. Its rows "
        "are flagged `doubtful_label`."
        for cultivar in sorted({str(plot.cultivar) for plot in plots if plot.doubtful})
    ]


def _command(recipe: Recipe) -> str:
    if recipe.field.design or not recipe.season:
        return "terraprep crop --manifest path/to/this/folder --source path/to/imagery --out data/"
    default, classes = recipe.season.default, set(recipe.classes)
    cultivars: str | None = ",".join(recipe.classes)
    if default and classes == set(default.cultivars):
        cultivars = None
    elif classes == in_both_splits(recipe.field.plots):
        cultivars = "all"
    options = {
        "season": recipe.season.number,
        "cultivars": cultivars,
        "from": recipe.first_day,
        "to": recipe.last_day,
        "camera": recipe.camera,
        "format": recipe.format,
        "size": recipe.size,
        "margin": recipe.margin,
        "offset": any(recipe.offset) and ",".join(map(str, recipe.offset)),
        "name": recipe.name,
        "out": "data/",
    }
    words = [word for key, value in options.items() if value for word in (f"--{key}", str(value))]
    return shlex.join(["terraprep", "crop", *words])
