"""Turning a published copy into a dataset folder."""

import os
import shutil
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from terraprep import __version__
from terraprep.dataset.card import SYNTHETIC_NOTICE, write_card
from terraprep.dataset.claim import claim, existing_dataset
from terraprep.dataset.files import CARD, INFO, SCRATCH, SPLITS, class_folders
from terraprep.dataset.info import FORMAT_VERSION, DatasetInfo, SplitCounts, write_info
from terraprep.dataset.plots import write_plots
from terraprep.dataset.schema import IMPORT_COLUMNS, Row, table_schema
from terraprep.dataset.skipped import Skip, printable, write_skipped
from terraprep.dataset.split_tables import values, write_table
from terraprep.errors import TerraprepError, os_errors_explained
from terraprep.importers import plantclef, sorghum100
from terraprep.importers.copy import Contents, Copy, Record, Unreadable, open_copy
from terraprep.importers.images import copy_image, image_ids
from terraprep.parallel import OnProgress, ignore_progress, map_with_progress, worker_count
from terraprep.wording import first_few, in_brief


@dataclass(frozen=True, slots=True)
class Imported:
    name: str
    splits: dict[str, SplitCounts]
    skipped: list[Skip]
    notes: list[str]


def import_copy(
    path: str | os.PathLike[str],
    out: str | os.PathLike[str] = "data",
    *,
    workers: int | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Imported:
    """Imports the folder or zip at `path`. Image bytes are kept, and the copy is not changed."""
    source, folder, workers = Path(path).expanduser(), Path(out).expanduser(), worker_count(workers)
    real_source, real_folder = source.resolve(), folder.resolve()
    if real_folder.is_relative_to(real_source) or real_source.is_relative_to(real_folder):
        raise TerraprepError(f"One of {source} and {folder} holds the other. Choose another --out.")
    with os_errors_explained(folder), open_copy(source) as copy:
        contents = _read_layout(copy, source)
        info = _describe(contents, _is_synthetic(copy))
        _refuse_another_dataset(folder, contents)
        with claim(folder):
            _refuse_another_dataset(folder, contents)
            # Splits move into place whole: with no table, `load_dataset` would make up labels.
            staging = folder / SCRATCH / "staging"
            shutil.rmtree(staging, ignore_errors=True)
            try:
                tables = _stage(copy, contents, info, staging, workers, on_progress)
                skips = sorted({Skip(*map(printable, skip)) for skip in contents.skips})
                if not tables:
                    examples = first_few(f"{path}: {reason}" for path, reason in skips)
                    lines = [f"No image in {source} can be imported. Copy it again.", *examples]
                    raise TerraprepError("\n  ".join(lines))
                info = _install(folder, staging, info, contents.plots, tables, skips)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    return Imported(info.name, info.counts, skips, _notes(info))


def _read_layout(copy: Copy, source: Path) -> Contents:
    layouts: dict[str, Callable[[], Contents]] = {
        str(table): partial(read, copy, table)
        for name, read in (
            (sorghum100.KAGGLE_TABLE, sorghum100.read_kaggle),
            (sorghum100.AUTHORS_TABLE, sorghum100.read_authors),
        )
        for table in copy.named(name)
    }
    if sidecar := next(iter(plantclef.sidecars(copy).values()), None):
        layouts[str(sidecar)] = partial(plantclef.read_plantclef, copy)
    if len(layouts) > 1:
        raise TerraprepError(
            f"{source} holds more than one copy ({in_brief(layouts)}). Give the folder of one."
        )
    if not layouts:
        raise TerraprepError(
            f"{source} is in no layout that import knows. Give Kaggle's Sorghum-100 (with "
            f"{sorghum100.KAGGLE_TABLE}), the authors' (with {sorghum100.AUTHORS_TABLE}), or "
            "PlantCLEF images with XML sidecars. For gantry frames, use terraprep crop."
        )
    return layouts.popitem()[1]()


def _is_synthetic(copy: Copy) -> bool:
    """Returns whether the copy is the demo, which has Kaggle's layout as a competition."""
    with suppress(Unreadable):
        cards = (copy.read(card, 1 << 20) for card in copy.named(CARD.lower()))
        return any(SYNTHETIC_NOTICE.encode() in card for card in cards)
    return False


def _describe(contents: Contents, synthetic: bool) -> DatasetInfo:
    return DatasetInfo(
        format_version=FORMAT_VERSION,
        tool_version=__version__,
        name=f"synthetic-{contents.name}" if synthetic else contents.name,
        description=contents.description,
        limits=contents.limits,
        citations=contents.citations,
        licence=None,
        finished=False,
        synthetic=synthetic,
        command="terraprep import path/to/the/copy --out data/",
        counts=SplitCounts.by_split({}),
        classes=contents.classes,
        recipe=contents.recipe,
    )


def _refuse_another_dataset(folder: Path, contents: Contents) -> None:
    """Refuses a folder that holds a dataset, unless this is the same copy or one with more."""
    earlier = existing_dataset(folder)
    if earlier is None:
        return
    offered = {(printable(str(r.path)), r.split, r.label) for r in contents.records}
    held = {
        (source, split, cultivar)
        for split, table in earlier.tables.items()
        for source, cultivar in values(table, "source", "cultivar")
    }
    if earlier.info.recipe.get("layout") != contents.recipe["layout"] or not held <= offered:
        raise TerraprepError(
            f"{folder} already holds {earlier.info.name}, with other images or labels than this "
            "copy's. Choose another --out."
        )


def _stage(
    copy: Copy,
    contents: Contents,
    info: DatasetInfo,
    staging: Path,
    workers: int,
    on_progress: OnProgress,
) -> dict[str, pa.Table]:
    """Copies the images to `staging` and returns the tables. Bad images join `contents.skips`."""
    folders = class_folders(info.classes)
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(info.classes)}

    def stage(item: tuple[Record, str]) -> Row | Skip:
        record, image_id = item
        label = numbers.get(record.label)
        name = image_id if label is None else f"{folders[label]}/{image_id}"
        row = copy_image(copy, record, staging / record.split, name)
        if isinstance(row, Skip):
            return row
        flags = [*row["flags"], "synthetic"] if info.synthetic else row["flags"]
        return row | {"image_id": image_id, "label": label, "split": record.split, "flags": flags}

    rows: dict[str, list[Row]] = {split: [] for split in SPLITS}
    items = list(zip(contents.records, image_ids(contents.records), strict=True))
    with closing(map_with_progress(stage, items, workers, 4 * workers, on_progress)) as results:
        for result in results:
            if isinstance(result, Skip):
                contents.skips.append(result)
            else:
                rows[result["split"]].append(result)
    schema = table_schema(info.classes, IMPORT_COLUMNS)
    return {split: pa.Table.from_pylist(some, schema) for split, some in rows.items() if some}


def _install(
    folder: Path,
    staging: Path,
    info: DatasetInfo,
    plots: list[Row],
    tables: dict[str, pa.Table],
    skips: list[Skip],
) -> DatasetInfo:
    """Moves the staged splits into `folder`, and returns the finished dataset's description."""
    done = replace(info, finished=True, counts=SplitCounts.by_split(tables))
    earlier = existing_dataset(folder)
    if earlier and earlier.info.images > done.images:
        raise TerraprepError(
            f"{folder} holds {earlier.info.images:,} images, and only {done.images:,} of the "
            f"copy's can be read now, so it was left as it is. See its {INFO}, or choose another "
            "--out."
        )
    for split, table in tables.items():  # First, so that a full disk costs no earlier image.
        write_table(staging, split, table)
    write_info(folder, info)
    for split in SPLITS:
        if (folder / split).exists():
            (folder / split).rename(staging / f"earlier {split}")
        if split in tables:
            (staging / split).rename(folder / split)
    write_plots(folder, plots)
    write_skipped(folder, skips)
    write_card(folder, done, next(iter(tables.values())).column_names)
    write_info(folder, done)
    return done


def _notes(info: DatasetInfo) -> list[str]:
    notes = []
    for split, counts in info.counts.items():
        empty = len(info.classes) - counts.classes
        if not counts.images:
            notes.append(f"The {split} split has no images, so load_dataset will not show it.")
        elif not counts.classes:
            notes.append(f"The {split} split has no labels.")
        elif empty:
            notes.append(f"{empty} of {len(info.classes)} classes have no images in {split}.")
    return [*notes, "The copy keeps its own licence, which publish will ask for."]
