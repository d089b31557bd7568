"""Numbers that stand for names, and say nothing about them."""

from collections.abc import Sequence
from datetime import date

from terraprep.dataset.opening import Dataset
from terraprep.dataset.split_tables import values
from terraprep.publish.disclosure import have_same_values

Aliases = dict[str, dict[str, str]]  # By column, and then by the stored value.


def aliases(dataset: Dataset, columns: Sequence[str]) -> Aliases:
    """Numbers each column's values in the order of their first images, such as `group-7`.

    Images are in order of date and then of checksum. Both are published, so the numbers reveal no
    more than which rows share a value. They need no secret to be the same each time, and a later
    flight leaves them as they were.
    """
    numbered = [column for column in columns if column != "file_name"]
    images = [
        (day or date.max, sha256, top, left, names)
        for table in dataset.tables.values()
        for day, sha256, top, left, *names in values(
            table, "date", "sha256", "window_top", "window_left", *numbered
        )
    ]
    images.sort(key=lambda image: image[:-1])
    found: Aliases = {}
    for place, column in enumerate(numbered):
        names = dict.fromkeys(name for *_, own in images if (name := own[place]) is not None)
        noun = _noun(dataset, column)
        found[column] = {name: f"{noun}-{number}" for number, name in enumerate(names, 1)}
    if ids := found.get("image_id"):
        found["file_name"] = {
            name: f"{name.partition('/')[0]}/{ids[image]}.{name.rpartition('.')[2]}"
            for table in dataset.tables.values()
            for image, name in values(table, "image_id", "file_name")
        }
    return found


def _noun(dataset: Dataset, column: str) -> str:
    """Returns the word before a number, which keeps it from being taken for a real entry's."""
    group = dataset.info.column_for("group_column")
    if group and column != "plot" and have_same_values(dataset, column, group):
        return "group"
    return column.removesuffix("_id")
