"""Parquet shards that embed the image files unchanged."""

import hashlib
import re
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from terraprep.dataset.schema import features_metadata
from terraprep.dataset.split_tables import values
from terraprep.parallel import OnProgress, map_with_progress
from terraprep.publish.release import Release, read_image, total_bytes

SHARD_PATH = re.compile(r"data/(train|test)-\d{5}-of-\d{5}\.parquet")
# The Hub advises 100 files a commit, and only one commit is atomic. Beyond this, shards grow.
MOST_SHARDS = 94
MOST_PACKED_AT_ONCE = 3  # Bounds the memory and the scratch space.

_ROW_GROUP_BYTES = 32_000_000
_IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])


@dataclass(frozen=True, slots=True)
class Shard:
    split: str
    path: str
    rows: pa.Table
    size_bytes: int


def plan_shards(dataset: Release, shard_bytes: int) -> list[Shard]:
    """Shuffles each split's rows, and divides them into shards of about `shard_bytes`."""
    shard_bytes = max(shard_bytes, -(-total_bytes(dataset) // (MOST_SHARDS - 2)))
    shards = []
    for split, table in dataset.tables.items():
        # Shuffled, or a streaming reader would get one class at a time. By a hash and not a seed,
        # so that the order is the same with every version of every library.
        keys = [hashlib.sha256(image.encode()).digest() for image in table["image_id"].to_pylist()]
        parts = _parts(table.take(sorted(range(len(keys)), key=keys.__getitem__)), shard_bytes)
        for number, rows in enumerate(parts):
            path = f"data/{split}-{number:05}-of-{len(parts):05}.parquet"
            shards.append(Shard(split, path, rows, int(rows["size_bytes"].to_numpy().sum())))
    return shards


def shard_schema(dataset: Release) -> pa.Schema:
    table = next(iter(dataset.tables.values()))
    fields = [pa.field("image", _IMAGE) if f.name == "file_name" else f for f in table.schema]
    return pa.schema(fields, features_metadata(dataset.info.classes, image={"_type": "Image"}))


def pack(
    dataset: Release, shards: Sequence[Shard], folder: Path, at_once: int, on_progress: OnProgress
) -> Generator[Shard, None, None]:
    """Writes and yields each shard under `folder`, at most `at_once` ahead of the caller."""
    schema = shard_schema(dataset)
    (folder / "data").mkdir()

    def write(shard: Shard) -> Shard:
        plain = [name for name in schema.names if name not in ("image", "flags")]
        with pq.ParquetWriter(
            folder / shard.path,
            schema,
            compression=dict.fromkeys(plain, "zstd"),  # Images are compressed already.
            use_dictionary=plain,
            write_statistics=plain,
            write_page_index=True,
            use_content_defined_chunking=True,  # Without it, many images share one page.
        ) as writer:
            for rows in _parts(shard.rows, _ROW_GROUP_BYTES):
                writer.write_table(_with_images(dataset, shard.split, rows, schema))
        return shard

    return map_with_progress(write, shards, at_once, at_once, on_progress)


def _with_images(dataset: Release, split: str, rows: pa.Table, schema: pa.Schema) -> pa.Table:
    files = [read_image(dataset, split, *file) for file in values(rows, "file_name", "sha256")]
    images = pa.StructArray.from_arrays(
        [pa.array(files, pa.binary()), rows["file_name"].combine_chunks()], fields=list(_IMAGE)
    )
    return pa.table(
        [images if name == "image" else rows[name] for name in schema.names], schema=schema
    )


def _parts(table: pa.Table, most_bytes: int) -> list[pa.Table]:
    """Cuts a table into about equal parts, which exceed `most_bytes` by less than one image."""
    sizes = table["size_bytes"].to_numpy()
    count = -(-int(sizes.sum()) // most_bytes)
    part_of_row = (sizes.cumsum() - sizes) * count // sizes.sum()
    starts = np.unique(part_of_row, return_index=True)[1].tolist()
    return [table.slice(start, stop - start) for start, stop in pairwise([*starts, len(table)])]
