"""The folders in which files are gathered before an upload, or on their way to `--to`."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from terraprep.dataset.atomic import write_bytes
from terraprep.errors import TerraprepError

_PARTIAL = ".terraprep-partial"
_MOVING = "moving.txt"


@contextmanager
def scratch(needed_bytes: int) -> Iterator[Path]:
    """Gives a temporary folder, after checking that its disk has enough room."""
    with tempfile.TemporaryDirectory(prefix="terraprep-") as folder:
        _require_space(Path(folder), needed_bytes, "the temporary folder", "Set TMPDIR to another")
        yield Path(folder)


def require_empty(to: Path, dataset: Path) -> None:
    if to.resolve().is_relative_to(dataset.resolve()):
        raise TerraprepError(f"{to} is inside the dataset. Give --to a folder outside it.")
    if to.exists() and (to.is_file() or set(to.iterdir()) - {to / _PARTIAL, *_moved_so_far(to)}):
        raise TerraprepError(f"{to} is not empty. Give --to a new or empty folder.")


@contextmanager
def filling(to: Path, needed_bytes: int) -> Iterator[Path]:
    """Gives a hidden folder to write in, and moves its files into `to` once all are written."""
    _discard_unfinished(to)
    partial = to / _PARTIAL
    (partial / "files").mkdir(parents=True)
    try:
        _require_space(partial, needed_bytes, "the --to folder", "Choose another")
        yield partial / "files"
        # The JSON files move last, since they tell a client that the folder is a dataset.
        names = sorted(os.listdir(partial / "files"), key=lambda name: name.endswith(".json"))
        write_bytes(partial / _MOVING, "\n".join(names).encode())
        for name in names:
            (partial / "files" / name).rename(to / name)
        (partial / _MOVING).unlink()
    finally:
        _discard_unfinished(to)


def _moved_so_far(to: Path) -> list[Path]:
    listing = to / _PARTIAL / _MOVING
    names = listing.read_text().splitlines() if listing.exists() else []
    return [path for path in to.iterdir() if path.name in names] if names else []


def _discard_unfinished(to: Path) -> None:
    """Undoes an unfinished move into `to`, and deletes the hidden folder."""
    for path in _moved_so_far(to):
        path.rename(to / _PARTIAL / "files" / path.name)
    shutil.rmtree(to / _PARTIAL, ignore_errors=True)


def _require_space(folder: Path, needed: int, name: str, remedy: str) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise TerraprepError(
            f"This needs {needed / 1e6:,.0f} MB in {name}, whose disk has {free / 1e6:,.0f} MB "
            f"free. {remedy} disk."
        )
