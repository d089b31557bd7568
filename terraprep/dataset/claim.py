"""Checking and locking the folder that a dataset is to be written in."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from terraprep.dataset.files import INFO, SCRATCH, refuse_among_images
from terraprep.dataset.lock import locked
from terraprep.dataset.opening import Dataset, open_dataset
from terraprep.errors import TerraprepError

_NOT_USERS_FILES = {SCRATCH, ".DS_Store", "lost+found"}


def existing_dataset(folder: Path) -> Dataset | None:
    """Opens the dataset at an `--out`, or returns None if that is new or empty.

    A folder that holds anything else is refused.
    """
    refuse_among_images(folder)
    if not folder.exists():
        return None
    if not folder.is_dir():
        raise TerraprepError(f"{folder} is a file. Give --out a new or empty folder.")
    names = {path.name for path in folder.iterdir()} - _NOT_USERS_FILES
    if INFO in names:
        return open_dataset(folder)
    if names:
        raise TerraprepError(
            f"{folder} is not a terraprep dataset, and is not empty (it holds {min(names)}). "
            "Give --out a new or empty folder."
        )
    return None


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Locks a folder against other runs, and leaves it as it was if no dataset is written."""
    created = not folder.exists()
    (folder / SCRATCH).mkdir(parents=True, exist_ok=True)
    refusal = f"Another terraprep run is writing to {folder}. Wait for it, or choose another --out."
    unused = False
    try:
        with locked(folder / SCRATCH / "lock", refusal):
            try:
                yield
            finally:
                if unused := not (folder / INFO).exists():
                    shutil.rmtree(folder / SCRATCH, ignore_errors=True)
    finally:
        if unused and created:
            with suppress(OSError):
                folder.rmdir()
