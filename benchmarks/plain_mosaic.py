"""`rasterio.mask` a plot at a time: the yardstick for mosaics. It does not turn the crops.

Usage: plain_mosaic.py PLOTS MOSAIC OUT PROCESSES
"""

import sys
from functools import cache
from multiprocessing import Pool
from pathlib import Path

import geopandas
import numpy as np
import rasterio.mask
from PIL import Image

PLOTS, MOSAIC, OUT = map(Path, sys.argv[1:4])
opened = cache(rasterio.open)


def crop(number, outline):
    bands, _ = rasterio.mask.mask(opened(MOSAIC), [outline], crop=True, indexes=[1, 2, 3])
    Image.fromarray(np.moveaxis(bands, 0, -1)).save(
        OUT / f"{number}.jpg", quality=95, subsampling=0
    )


if __name__ == "__main__":
    OUT.mkdir()
    with Pool(int(sys.argv[4])) as pool:
        pool.starmap(crop, enumerate(geopandas.read_file(PLOTS).geometry))
