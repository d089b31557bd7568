"""The script that a capable user would write instead: the yardstick for `terraprep crop`.

It makes the same crops of every Season 4 cultivar, a process a core, with no tables, checksums,
quality figures or resuming. Usage: plain_crop.py raw|geotiff jpeg|png SOURCE OUT
"""

import csv
import json
import math
import os
import sys
from functools import cache
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from PIL import Image

KIND, FORMAT, SOURCE, OUT = *sys.argv[1:3], *map(Path, sys.argv[3:])
if KIND == "raw":
    import cv2

    cv2.setNumThreads(1)
else:
    import pyproj
    import rasterio

with open(Path(__file__).parent.parent / "manifests/season-4.csv") as table:
    PLOTS = list(csv.DictReader(table))
RANGE, COLUMN = (np.array([int(plot[key]) for plot in PLOTS]) for key in ("range", "column"))
X = -3.45058 + 3.98404234 * RANGE - 0.00166604 * COLUMN
Y = 25.64302 + 0.0003854 * RANGE - 1.53009634 * COLUMN


def plan(x, y, height):
    """The folder and the window's rows and columns, for a lens at (x, y, height)."""
    gaps = np.hypot((abs(X - x) - 3.50082 / 2).clip(0), (abs(Y - y) - 1.53009634 / 2).clip(0))
    plot = gaps.argmin()
    if gaps[plot] > 0.25 or PLOTS[plot]["border"] == "true":
        return None
    north, west = X[plot] - x, Y[plot] - y

    def span(offset, size, pixels, view):
        scale = pixels / (view * height / 2)
        start, stop = (pixels / 2 - (offset + side * size / 2) * scale for side in (1, -1))
        return slice(max(0, math.ceil(start)), min(pixels, math.floor(stop)))

    folder = OUT / ("train" if RANGE[plot] >= 28 else "test") / PLOTS[plot]["cultivar"]
    return folder, span(north, 3.50082, 3296, 1.015), span(west, 1.53043, 2472, 0.749)


def save(pixels, folder, frame):
    folder.mkdir(parents=True, exist_ok=True)
    image, stem = Image.fromarray(pixels), folder / f"{frame.parent.name}_left"
    if FORMAT == "png":
        image.save(f"{stem}.png", compress_level=1)  # Its fastest that compresses.
    else:
        image.save(f"{stem}.jpg", quality=95, subsampling=0)


def crop_raw(frame):
    metadata = json.loads(Path(str(frame).replace("left.bin", "metadata.json")).read_text())
    gantry = metadata["lemnatec_measurement_metadata"]["gantry_system_variable_metadata"]
    x, y, z = (float(gantry[f"position {axis} [m]"]) for axis in "xyz")
    if planned := plan(x + 0.877 - 0.17, y + 2.276, z + 0.578 + 1.64):
        folder, rows, columns = planned
        mosaic = np.fromfile(frame, np.uint8).reshape(2472, 3296)
        rgb = np.rot90(cv2.cvtColor(mosaic, cv2.COLOR_BayerGRBG2RGB))
        save(rgb[rows, columns], folder, frame)


@cache
def utm():
    return pyproj.Proj("EPSG:32612")


def to_gantry(lon, lat):
    east, north = utm()(lon - 0.000020308287, lat + 0.000015258894)
    axes = [[0.009, -0.9986], [1.0002, 0.0078]]
    return np.linalg.solve(axes, [east - 409012.2032, north - 3659974.971])


def crop_geotiff(frame):
    with rasterio.open(frame) as tiff:
        bounds = tiff.bounds
        one, other = to_gantry(bounds.left, bounds.top), to_gantry(bounds.right, bounds.bottom)
        height = ((one[0] - other[0]) * 2 / 1.015 - 1.64) / 0.426 + 1.64
        if planned := plan(*(one + other) / 2, height):
            folder, rows, columns = planned
            bands = tiff.read(window=rasterio.windows.Window.from_slices(rows, columns))
            save(np.moveaxis(bands.astype(np.uint8), 0, -1), folder, frame)


if __name__ == "__main__":
    crop, pattern = (crop_raw, "*_left.bin") if KIND == "raw" else (crop_geotiff, "*_left.tif")
    with Pool(len(os.sched_getaffinity(0))) as pool:
        pool.map(crop, sorted(SOURCE.rglob(pattern)), chunksize=4)
