"""Checking that a dataset's tables, images and description agree with each other."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from terraprep.dataset.archive_days import ArchiveDay
from terraprep.dataset.files import INFO, PLOTS, SPLITS, TABLE, is_inside, is_litter
from terraprep.dataset.info import SplitCounts
from terraprep.dataset.opening import Dataset, open_dataset
from terraprep.dataset.plots import read_plots
from terraprep.dataset.schema import COLUMNS, class_names
from terraprep.dataset.skipped import printable
from terraprep.dataset.split_tables import values
from terraprep.errors import TerraprepError
from terraprep.parallel import OnProgress, ignore_progress, map_ahead, worker_count
from terraprep.storage.local import LocalSource

_FILES_PER_TASK = 32
_NEVER_NULL = ("file_name", "image_id", "sha256", "size_bytes")


@dataclass(frozen=True, slots=True)
class Verdict:
    """What verifying a dataset found. It is sound if there are no `faults`."""

    images: int
    faults: list[str]
    empty_classes: dict[str, list[str]]  # For each split that has labels.
    missing_days: list[str]  # Days, and spans of days, with no image.
    archive_days: dict[str, ArchiveDay]


def verify_dataset(
    folder: str | os.PathLike[str] = "data",
    *,
    workers: int | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Verdict:
    """Checks a dataset folder for faults. It reads every image once, and changes nothing."""
    return verify(open_dataset(folder), worker_count(workers), on_progress)


def verify(dataset: Dataset, workers: int, on_progress: OnProgress) -> Verdict:
    images = sum(table.num_rows for table in dataset.tables.values())
    if faults := list(_schema_faults(dataset)):
        return Verdict(images, faults, {}, [], {})  # The other checks need the columns.
    faults = [
        *_count_faults(dataset),
        *_label_faults(dataset),
        *_leaks(dataset),
        *_plot_faults(dataset),
        *_file_faults(dataset, workers, on_progress),
        *_stray_files(dataset),
    ]
    archive_days = dataset.info.archive_days if dataset.info.finished else {}
    return Verdict(images, faults, _empty_classes(dataset), _missing_days(dataset), archive_days)


def _schema_faults(dataset: Dataset) -> Iterator[str]:
    for split, table in dataset.tables.items():
        for name, (kind, _) in COLUMNS.items():
            if name not in table.column_names:
                yield f"{split}/{TABLE} has no column {name}"
            elif table[name].type != kind:
                yield f"{split}/{TABLE}: {name} is {table[name].type}, not {kind}"
            elif name in _NEVER_NULL and table[name].null_count:
                yield f"{split}/{TABLE}: some rows have no {name}"
        if dataset.info.label_column not in table.column_names:
            yield f"{split}/{TABLE} has no column {dataset.info.label_column} to name its classes"
    if len({tuple(table.column_names) for table in dataset.tables.values()}) > 1:
        yield "The splits' tables have different columns"


def _count_faults(dataset: Dataset) -> Iterator[str]:
    if not dataset.info.finished:
        yield "The run that makes this dataset is unfinished: run its command again"
    for split, found in SplitCounts.by_split(dataset.tables).items():
        recorded = dataset.info.counts[split]
        if found != recorded:
            yield f"{split}/{TABLE} has {found}, but {INFO} says {recorded}"
    ids = Counter(image for table in dataset.tables.values() for image in values(table, "image_id"))
    yield from (f"{image} is the id of {rows} rows" for (image,), rows in ids.items() if rows > 1)


def _label_faults(dataset: Dataset) -> Iterator[str]:
    if (check := dataset.info.label_check) and check.is_blocking:
        yield f"{check} {check.remedy}"
    classes = dict(enumerate(dataset.info.classes))
    if len(set(classes.values())) < len(classes):
        yield f"{INFO} names a class twice"
    for split, table in dataset.tables.items():
        if class_names(table.schema) != dataset.info.classes:
            yield f"The classes of {split}/{TABLE} are not those of {INFO}, in the same order"
        for name, label, shown in values(table, "file_name", "label", dataset.info.label_column):
            if label is not None and label not in classes:
                yield f"{split}/{name} has label {label}, and there are {len(classes)} classes"
            elif classes.get(label) != (None if shown is None else str(shown)):
                yield f"{split}/{name} is labelled {classes.get(label)}, but shows {shown}"


def _leaks(dataset: Dataset) -> Iterator[str]:
    if len(dataset.tables) < len(SPLITS):
        return
    train, test = (dataset.tables[split] for split in SPLITS)
    kept_apart = ("plot", "observation", dataset.info.column_for("group_column"))
    for column in (name for name in train.column_names if name in kept_apart):
        shared = set(values(train, column)) & set(values(test, column)) - {(None,)}
        yield from (f"The {column} {name} is in both splits" for (name,) in sorted(shared))
    training = dict(values(train, "sha256", "file_name"))
    for digest, name in values(test, "sha256", "file_name"):
        if digest in training:
            yield f"The same image is in both splits: train/{training[digest]} and test/{name}"


def _plot_faults(dataset: Dataset) -> Iterator[str]:
    try:
        mapped = {(row["plot"], row["label"], row["split"]) for row in read_plots(dataset.path)}
    except (TerraprepError, KeyError):
        yield f"{PLOTS} is missing or damaged"
        return
    for split, table in dataset.tables.items():
        rows = values(table, "plot", "label")
        wrong = {plot for plot, label in rows if (plot, label, split) not in mapped}
        for plot in sorted(wrong - {None}):
            yield f"{plot} has rows in {split} whose label or split is not the one in {PLOTS}"


def _file_faults(dataset: Dataset, workers: int, on_progress: OnProgress) -> Iterator[str]:
    files: list[tuple[Any, ...]] = [
        (split, *row)
        for split, table in dataset.tables.items()
        for row in values(table, "file_name", "size_bytes", "sha256")
    ]

    def check(start: int) -> list[str | None]:
        return [_file_fault(dataset.path, *file) for file in files[start : start + _FILES_PER_TASK]]

    done = 0
    on_progress(done, len(files))
    starts = range(0, len(files), _FILES_PER_TASK)
    with closing(map_ahead(check, starts, workers, 2 * workers)) as results:
        for faults in results:
            yield from filter(None, faults)
            done += len(faults)
            on_progress(done, len(files))


def _file_fault(folder: Path, split: str, name: str, size: int, digest: str) -> str | None:
    if not is_inside(name):
        return f"{split}/{TABLE} names a file outside its folder: {name}"
    try:
        with open(os.path.join(folder, split, name), "rb", buffering=0) as file:
            if (found := os.fstat(file.fileno()).st_size) != size:
                return f"{split}/{name} has {found:,} bytes, not {size:,}, so its checksum is wrong"
            if hashlib.file_digest(file, "sha256").hexdigest() != digest:
                return f"{split}/{name} does not match its checksum"
    except FileNotFoundError:
        return f"{split}/{name} is missing"
    except OSError as error:
        return f"{split}/{name} cannot be read ({error.strerror})"
    return None


def _stray_files(dataset: Dataset) -> Iterator[str]:
    """Finds the files that have no row, which `load_dataset` would drop without a word."""
    for split in SPLITS:
        table = dataset.tables.get(split)
        listed = {TABLE, *(table["file_name"].to_pylist() if table else ())}
        if not (dataset.path / split).is_dir():
            continue
        for folder in LocalSource(str(dataset.path / split)).walk():
            for name in folder.names:
                if not is_litter(name) and folder.path + name not in listed:
                    yield f"{split}/{printable(folder.path + name)} has no row: delete it"


def _empty_classes(dataset: Dataset) -> dict[str, list[str]]:
    empty = {}
    for split, table in dataset.tables.items():
        if labels := set(table["label"].unique().drop_null().to_pylist()):
            empty[split] = [name for n, name in enumerate(dataset.info.classes) if n not in labels]
    return empty


def _missing_days(dataset: Dataset) -> list[str]:
    """Returns the recipe's days that have no image, with consecutive days as one span."""
    days, tables = dataset.info.recipe_days, dataset.tables.values()
    present = {day for table in tables for day in table["date"].unique().to_pylist()}
    gaps = [list(run) for has_images, run in groupby(days, present.__contains__) if not has_images]
    return [f"{gap[0]} to {gap[-1]}" if len(gap) > 1 else str(gap[0]) for gap in gaps]
