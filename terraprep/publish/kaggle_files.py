"""What a Kaggle dataset holds: folders of images, and CSV tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from terraprep.dataset import card
from terraprep.dataset.files import CARD, PLOTS
from terraprep.dataset.opening import Dataset
from terraprep.dataset.split_tables import values
from terraprep.dataset.spreadsheet import csv_bytes
from terraprep.publish.card_parts import column_blocks, plots_sentence
from terraprep.publish.disclosure import Disclosure
from terraprep.publish.release import Release, read_image, total_bytes

SUBTITLE = "Labelled plant images with a fixed train and test split"


@dataclass(frozen=True, slots=True)
class KaggleFiles:
    subtitle: str
    small: dict[str, bytes]  # The card and the tables, by name.
    images: dict[str, Callable[[], bytes]]  # A reader for each path, in the order of writing.
    size_bytes: int  # Of the images.
    disclosure: Disclosure

    def read(self, path: str) -> tuple[str, bytes]:
        return path, self.images[path]()


def dataset_files(dataset: Release, coordinates: bool) -> KaggleFiles:
    """Returns the files to publish, which include `plots.parquet` only with `coordinates`."""
    info = dataset.info
    columns = next(iter(dataset.tables.values())).column_names
    use = [
        "Each split is a folder of images and a table of the same name, such as `train/` and "
        "`train.csv`. `classes.csv` names the labels.",
        plots_sentence(dataset) if coordinates else "",
        *column_blocks(dataset, columns),
    ]
    sections = {"Use": use}
    if not dataset.disclosure.has_own_data:  # Otherwise the command needs the Hub's layout.
        sections["Rebuild"] = card.rebuild(info)
    small = {
        CARD: card.card_body(info, sections).encode(),
        "classes.csv": csv_bytes(("label", "name"), enumerate(info.classes)),
        **{f"{split}.csv": csv_bytes(columns, _rows(dataset, split)) for split in dataset.tables},
        **({PLOTS: dataset.plots} if coordinates else {}),
    }
    images: dict[str, Callable[[], bytes]] = {
        f"{split}/{name}": partial(read_image, dataset, split, name, sha256)
        for split, table in dataset.tables.items()
        for name, sha256 in values(table, "file_name", "sha256")
    }
    disclosure = dataset.disclosure if coordinates else dataset.disclosure.without_plot_table()
    return KaggleFiles(SUBTITLE, small, images, total_bytes(dataset), disclosure)


def _rows(dataset: Dataset, split: str) -> Iterator[list[object]]:
    table = dataset.tables[split]
    for row in values(table, *table.column_names):
        yield [" ".join(cell) if isinstance(cell, list) else cell for cell in row]
