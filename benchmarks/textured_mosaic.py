"""A drone trial to time: a tiled mosaic of real photographs, and a map of turned plots."""

import math
from pathlib import Path

import cv2
import geopandas
import numpy as np
import rasterio
import shapely
from textured_archive import textures

CRS, TURN, TILE = "EPSG:32612", 12, 2048
PLOT_M, PITCH_M = (1.5, 4.0), (1.6, 4.8)


def write_trial(folder: Path, plots: int, pixel_m: float, photos: Path, seed: int) -> int:
    """Writes `plots.gpkg` and `flight/june.tif`, and returns the mosaic's pixels."""
    random, across = np.random.default_rng(seed), math.isqrt(3 * plots)
    corners = np.stack(np.divmod(np.arange(plots), across)[::-1], 1) * PITCH_M
    boxes = geopandas.GeoSeries(shapely.box(*corners.T, *(corners + PLOT_M).T), crs=CRS)
    outlines = boxes.rotate(TURN, (0, 0)).translate(409_000, 3_660_000)
    entries = [f"entry-{n // 4}" for n in random.permutation(plots)]
    (folder / "flight").mkdir(parents=True)
    geopandas.GeoDataFrame({"entry": entries}, geometry=outlines).to_file(folder / "plots.gpkg")
    left, bottom, right, top = np.add(outlines.total_bounds, (-1, -1, 1, 1))
    width, height = (round(metres / pixel_m) for metres in (right - left, top - bottom))
    transform = rasterio.Affine(pixel_m, 0, left, 0, -pixel_m, top)
    tiles = [cv2.cvtColor(t[:TILE, :TILE], cv2.COLOR_RGB2RGBA) for t in textures(photos, random)]
    # As photogrammetry programs export it.
    layout = {"tiled": True, "compress": "deflate", "predictor": 2, "zlevel": 1, "bigtiff": "yes"}
    layout |= {"photometric": "rgb", "alpha": "yes", "num_threads": "all_cpus"}
    with rasterio.open(
        folder / "flight/june.tif",
        "w",
        "GTiff",
        width,
        height,
        4,
        CRS,
        transform,
        "uint8",
        **layout,
    ) as mosaic:
        for y in range(0, height, TILE):
            for x in range(0, width, TILE):
                tile = tiles[random.integers(len(tiles))][: height - y, : width - x]
                tile = np.roll(tile, random.integers(TILE, size=2), (0, 1))
                window = rasterio.windows.Window(x, y, *tile.shape[1::-1])
                mosaic.write(np.moveaxis(tile, -1, 0), window=window)
    return width * height
