"""Seeded rows of many textures, in TIFFs that libtiff and others have compressed."""

import io

import numpy as np
import rasterio
import tifffile

from terraprep.imagery.gantry.tiff_window import read_window


def random_image(random):
    """A few rows, from noise that fills the code table to runs that make very long strings."""
    width = int(random.choice([1, 2, random.integers(1, 400), random.integers(400, 6000)]))
    samples = 3 * width

    def row():
        levels = random.integers(0, 256, random.choice([1, 2, 4, 30, 256]))
        run, period = random.choice([1, 1, 2, 7, 300]), random.choice([1, 3, 17, 100, samples])
        drift = np.cumsum(random.integers(-2, 3, samples)) * random.integers(2)
        return (np.resize(np.repeat(random.choice(levels, period), run), samples) + drift) % 256

    rows = np.array([row() for _ in range(random.integers(1, 5))])
    return rows.reshape(-1, width, 3).astype(random.choice([np.uint8, np.float32]))


def compressed(image, encoder):
    file = io.BytesIO()
    if encoder == "libtiff":
        height, width, count = image.shape
        options = {"dtype": image.dtype, "compress": "lzw", "blockysize": 1}
        with rasterio.open(file, "w", "GTiff", width, height, count, **options) as tiff:
            tiff.write(np.moveaxis(image, -1, 0))
    else:
        tifffile.imwrite(file, image, photometric="rgb", compression="lzw", rowsperstrip=1)
    return file.getvalue()


def page_of(data):
    return tifffile.TiffFile(io.BytesIO(data)).pages.first


def ours(data, window):
    return read_window(page_of(data), lambda start, most: data[start : start + most], window)
