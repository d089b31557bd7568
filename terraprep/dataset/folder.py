"""A dataset folder, opened for reading."""

import os
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from terraprep.dataset.files import INFO
from terraprep.dataset.info import DatasetInfo, read_info
from terraprep.dataset.tables import read_tables
from terraprep.errors import TerraprepError


@dataclass(frozen=True, slots=True)
class DatasetFolder:
    path: Path
    info: DatasetInfo
    tables: dict[str, pa.Table]  # Of the splits that have images.


def open_dataset(folder: str | os.PathLike[str]) -> DatasetFolder:
    path = Path(folder).expanduser()
    if not (path / INFO).is_file():
        within = [found.parent for found in sorted(path.glob(f"*/{INFO}"))]
        remedy = within[0] if within else "the folder that `terraprep crop` or `import` wrote"
        raise TerraprepError(f"{path} is not a terraprep dataset: it has no {INFO}. Give {remedy}.")
    return DatasetFolder(path, read_info(path), read_tables(path))
