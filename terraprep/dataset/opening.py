"""Opening a dataset: a folder that `crop` or `import` wrote, or the shards that `publish` wrote."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from terraprep.dataset.files import HUB_INFO, INFO
from terraprep.dataset.info import DatasetInfo, read_info
from terraprep.dataset.split_tables import read_shard_tables, read_tables
from terraprep.errors import TerraprepError


@dataclass
class Dataset:
    """An open dataset. Its tables are read when they are first used."""

    path: Path
    info: DatasetInfo
    is_sharded: bool

    @cached_property
    def tables(self) -> dict[str, pa.Table]:
        """Returns the table of each split that has images."""
        if self.is_sharded:
            return read_shard_tables(self.path, self.info.classes)
        return read_tables(self.path)


def open_dataset(folder: str | os.PathLike[str], *, accept_shards: bool = False) -> Dataset:
    """Opens the dataset in a folder, or says which folder was probably meant."""
    path = Path(folder).expanduser()
    if (path / INFO).is_file():
        return Dataset(path, read_info(path / INFO), is_sharded=False)
    if accept_shards and (path / HUB_INFO).is_file():
        return Dataset(path, read_info(path / HUB_INFO), is_sharded=True)
    within = [found.parent for found in sorted(path.glob(f"*/{INFO}"))]
    remedy = within[0] if within else "the folder that `terraprep crop` or `import` wrote"
    raise TerraprepError(f"{path} is not a terraprep dataset: it has no {INFO}. Give {remedy}.")
