"""What the codecs alone take for a dataset's crops, on every core, with the best libraries."""

import io
import os
import time
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pyarrow.parquet as pq
import rasterio
from PIL import Image

from terraprep.crop.encode import encode
from terraprep.geometry.camera import Optics, PixelWindow
from terraprep.imagery.gantry.raw import RawFrame
from terraprep.storage.local import LocalSource

SAMPLE = 40
FULL_COLOUR = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
ENCODERS = {
    "jpeg": [
        lambda rgb: encode(rgb, "jpeg"),
        lambda rgb: cv2.imencode(".jpg", rgb, (cv2.IMWRITE_JPEG_QUALITY, 95, *FULL_COLOUR)),
        lambda rgb: Image.fromarray(rgb).save(io.BytesIO(), "JPEG", quality=95, subsampling=0),
    ],
    "png": [
        lambda rgb: encode(rgb, "png"),
        lambda rgb: cv2.imencode(".png", rgb),
    ],
}


def codec_seconds(source: Path, dataset: Path, format: str) -> float:
    """With the fastest library for each step, timed on a sample and scaled by pixels."""
    rows = [
        row for table in dataset.glob("*/*.parquet") for row in pq.read_table(table).to_pylist()
    ]
    sample, cores = rows[:: -(-len(rows) // SAMPLE)], len(os.sched_getaffinity(0))
    with get_context("spawn").Pool(cores) as pool:
        times = pool.starmap(_time_codecs, [(source, row, format) for row in sample], 1)
    fastest = sum(np.sum(step, axis=0).min() for step in zip(*times, strict=True))
    every, sampled = (sum(row["width"] * row["height"] for row in some) for some in (rows, sample))
    return fastest * every / sampled / cores


def _time_codecs(source: Path, row: dict, format: str) -> list[list[float]]:
    """Of each step, with each library."""
    cv2.setNumThreads(1)
    box = [row[f"window_{key}"] for key in ("left", "top", "width", "height")]
    path, steps = source / row["source"], []
    if path.suffix == ".bin":
        frame = RawFrame(LocalSource(str(source)), row["source"], "left", "", True, True)
        rgb = frame.read(PixelWindow(*box), Optics(2472, 3296, 0, 0, 0)).copy()
    else:
        with rasterio.open(path) as tiff:
            window, data = rasterio.windows.Window(*box), path.read_bytes()
            decoders = [lambda: tiff.read(window=window), lambda: imagecodecs.tiff_decode(data)]
            steps.append(list(map(_seconds, decoders)))
            rgb = np.moveaxis(tiff.read(window=window), 0, -1).astype(np.uint8, order="C")
    return [*steps, [_seconds(encoder, rgb) for encoder in ENCODERS[format]]]


def _seconds(step: Callable, *arguments: object) -> float:
    start = time.perf_counter()
    step(*arguments)
    return time.perf_counter() - start
