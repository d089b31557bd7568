"""Reading and writing the splits' tables."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from terraprep.dataset.files import SPLITS, TABLE, replace_file, shard_glob
from terraprep.dataset.schema import class_names, with_later_columns
from terraprep.errors import TerraprepError


def read_tables(folder: Path) -> dict[str, pa.Table]:
    """Returns the table of each split of a dataset folder that has images."""
    tables = {}
    for split in SPLITS:
        path = folder / split / TABLE
        if path.exists():
            try:
                with pq.ParquetFile(path) as file:
                    tables[split] = with_later_columns(file.read())
            except (pa.ArrowException, OSError) as error:
                raise TerraprepError(
                    f"{path} cannot be read ({error}). Restore it from a copy, or delete all of "
                    f"{path.parent} and make that split again from every day's source."
                ) from None
    return tables


def read_shard_tables(folder: Path, classes: list[str]) -> dict[str, pa.Table]:
    """Returns the same tables from published shards, without reading their images."""
    tables = {}
    for split in SPLITS:
        parts = []
        for shard in sorted(folder.glob(shard_glob(split))):
            with open_shard(shard) as file:
                require_classes(file.schema_arrow, classes, folder)
                plain = [name for name in file.schema_arrow.names if name != "image"]
                names = file.read(["image.path"]).flatten()["image.path"]
                parts.append(file.read(plain).add_column(0, "file_name", names))
        if parts:
            tables[split] = with_later_columns(pa.concat_tables(parts))
    return tables


@contextmanager
def open_shard(path: Path) -> Iterator[pq.ParquetFile]:
    """Opens a published shard, and turns a failure to read it into a message."""
    try:
        with pq.ParquetFile(path) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise TerraprepError(f"{path} cannot be read ({error}). Copy it again.") from None


def require_classes(schema: pa.Schema, classes: list[str], folder: Path) -> None:
    """Refuses a table whose class numbers do not mean what the dataset says they do."""
    if class_names(schema) != classes:
        raise TerraprepError(f"The files of {folder} disagree on its classes. Copy it again.")


def write_table(folder: Path, split: str, table: pa.Table) -> None:
    """Writes a split's table, sorted so that the same rows always give the same bytes."""
    if table.num_rows:
        ordered = table.sort_by("file_name").combine_chunks()
        replace_file(folder, f"{split}/{TABLE}", parquet_bytes(ordered))
    elif (folder / split).exists():
        # `load_dataset` fails on a split that has a table and no rows.
        (folder / split / TABLE).unlink(missing_ok=True)
        with suppress(OSError):
            (folder / split).rmdir()


def values(table: pa.Table, *columns: str) -> Iterator[tuple[Any, ...]]:
    """Yields a tuple for each row, with its values in `columns`."""
    return zip(*(table[name].to_pylist() for name in columns), strict=True)


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    return bytes(sink.getvalue())
