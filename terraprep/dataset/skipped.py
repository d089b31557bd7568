"""`skipped.csv`: the inputs that were damaged or unusable."""

import csv
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from terraprep.dataset.files import SKIPPED, replace_file
from terraprep.dataset.spreadsheet import csv_bytes


class Skip(NamedTuple):
    path: str
    reason: str


def printable(path: str) -> str:
    """Escapes the bytes of a path that are not UTF-8, which a table cannot hold."""
    return os.fsencode(path).decode(errors="backslashreplace")


def write_skipped(folder: Path, skips: Iterable[Skip]) -> None:
    # `./` stops a spreadsheet from taking a path for a formula, and leaves it a path.
    rows = (
        (path if path[:1].isalnum() else f"./{path}", reason) for path, reason in sorted(set(skips))
    )
    replace_file(folder, SKIPPED, csv_bytes(Skip._fields, rows))


def read_skipped(folder: Path) -> list[Skip]:
    if not (folder / SKIPPED).exists():
        return []
    with (folder / SKIPPED).open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = [row for row in csv.reader(file) if len(row) == 2 and tuple(row) != Skip._fields]
    return [Skip(path.removeprefix("./"), reason) for path, reason in rows]
