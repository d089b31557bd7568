"""What a Kaggle dataset holds: folders of images, and CSV tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from terraprep.dataset import card
from terraprep.dataset.files import CARD
from terraprep.dataset.opening import Dataset
from terraprep.dataset.split_tables import values
from terraprep.dataset.spreadsheet import csv_bytes
from terraprep.publish.release import read_image

SUBTITLE = "Labelled plant images with a fixed train and test split"


@dataclass(frozen=True, slots=True)
class KaggleFiles:
    subtitle: str
    small: dict[str, bytes]  # The card and the tables, by name.
    images: dict[str, Callable[[], bytes]]  # A reader for each path, in the order of writing.

    def read(self, path: str) -> tuple[str, bytes]:
        return path, self.images[path]()


def dataset_files(dataset: Dataset) -> KaggleFiles:
    info = dataset.info
    columns = next(iter(dataset.tables.values())).column_names
    use = [
        "Each split is a folder of images and a table of the same name, such as `train/` and "
        "`train.csv`. `classes.csv` names the labels.",
        card.column_table(columns),
    ]
    small = {
        CARD: card.card_body(info, {"Use": use, "Rebuild": card.rebuild(info)}).encode(),
        "classes.csv": csv_bytes(("label", "name"), enumerate(info.classes)),
        **{f"{split}.csv": csv_bytes(columns, _rows(dataset, split)) for split in dataset.tables},
    }
    images: dict[str, Callable[[], bytes]] = {
        f"{split}/{name}": partial(read_image, dataset, split, name, sha256)
        for split, table in dataset.tables.items()
        for name, sha256 in values(table, "file_name", "sha256")
    }
    return KaggleFiles(SUBTITLE, small, images)


def _rows(dataset: Dataset, split: str) -> Iterator[list[object]]:
    table = dataset.tables[split]
    for row in values(table, *table.column_names):
        yield [" ".join(cell) if isinstance(cell, list) else cell for cell in row]
