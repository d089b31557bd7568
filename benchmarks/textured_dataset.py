"""A dataset to time training on: real photographs at the size of crops. It needs no GDAL."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import Image

from terraprep.dataset.files import SCRATCH
from terraprep.dataset.info import FORMAT_VERSION, DatasetInfo, SplitCounts, write_info
from terraprep.dataset.schema import table_schema
from terraprep.dataset.split_tables import write_table

CLASSES = [f"class-{number}" for number in range(100)]


def write_dataset(folder: Path, images: int, photos: Path, seed: int) -> None:
    """Only a training split, whose labels mean nothing."""
    files = sorted(path for path in photos.iterdir() if path.suffix in (".jpeg", ".jpg", ".png"))
    for name in ("train", SCRATCH):
        (folder / name).mkdir(parents=True)

    def write(number: int) -> dict:
        rgb = np.asarray(Image.open(files[number % len(files)]).convert("RGB").resize((1700, 2800)))
        noise = np.random.default_rng([seed, number]).integers(-3, 4, rgb.shape, np.int16)
        path = folder / f"train/{number}.jpg"
        Image.fromarray((rgb + noise).clip(0, 255).astype(np.uint8)).save(
            path, quality=95, subsampling=0
        )
        return {
            "file_name": path.name,
            "image_id": path.stem,
            "label": number % len(CLASSES),
            "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
            "size_bytes": path.stat().st_size,
        }

    with ThreadPoolExecutor() as pool:
        table = pa.Table.from_pylist(list(pool.map(write, range(images))), table_schema(CLASSES))
    write_table(folder, "train", table)
    info = DatasetInfo(
        format_version=FORMAT_VERSION,
        tool_version="",
        name="benchmark",
        description="",
        limits=[],
        citations=[],
        licence=None,
        finished=True,
        synthetic=True,
        command="",
        counts=SplitCounts.by_split({"train": table}),
        classes=CLASSES,
        recipe={},
    )
    write_info(folder, info)
