"""Reading a table of image names and cultivars."""

from pathlib import PurePosixPath
from typing import NamedTuple

from terraprep.errors import TerraprepError
from terraprep.importers.copy import Copy, Unreadable
from terraprep.tables.reading import parse_csv
from terraprep.tables.rows import MAX_TABLE_BYTES
from terraprep.tables.sheet import heading_key

_NAME_HEADINGS = ("image", "filename")


class LabelRow(NamedTuple):
    place: str
    name: str
    cultivar: str


def read_label_table(copy: Copy, path: PurePosixPath) -> list[LabelRow]:
    try:
        data = copy.read(path, MAX_TABLE_BYTES)
    except Unreadable as error:
        raise TerraprepError(f"{path}: {error}. Copy the table again.") from None
    sheet = parse_csv(data, str(path), ["cultivar", *_NAME_HEADINGS])
    names = sheet.find(*_NAME_HEADINGS)
    labels = [heading for heading in sheet.columns if heading_key(heading) == "cultivar"]
    if len(labels) > 1:
        raise TerraprepError(f"{path} has two cultivar columns. Delete the wrong one.")
    if not (names and labels):
        raise TerraprepError(
            f"{path} has no header with the columns image (or filename) and cultivar. Add it."
        )
    rows = zip(sheet.places, sheet.columns[names], sheet.columns[labels[0]], strict=True)
    listed = (
        LabelRow(place, (name or "").replace("\\", "/").rpartition("/")[2], cultivar or "")
        for place, name, cultivar in rows
    )
    return [row for row in listed if row.name and row.name[0] != "."]  # Kaggle's has `.DS_Store`.
