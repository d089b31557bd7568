"""GeoTIFFs laid out as TERRA-REF's writer leaves them.

It flushes each band in turn, so over half of a file is earlier copies of its strips. The directory
is at the end, and a few strips lie far from their neighbours.
"""

import os
import re
from datetime import datetime
from pathlib import Path

import rasterio
import tifffile
from rasterio.windows import Window

from terraprep.demo.archive import geotiff_path
from terraprep.geometry.camera import Footprint

STRAY_ROWS = (2900, 40, 1650, 1651, 700)


def rewrite_band_by_band(path: Path) -> None:
    """Gives a packed frame the archive's layout, with the same pixels and tags."""
    with rasterio.open(path) as packed:
        bands, profile, tags = packed.read(), packed.profile, packed.tags()
    most_of_blue = bands[2].copy()
    most_of_blue[STRAY_ROWS, :] = 0
    with rasterio.open(path, "w", **profile) as tiff:
        tiff.write(bands[0], 1)
    for number, band in ((2, bands[1]), (3, most_of_blue)):
        with rasterio.open(path, "r+") as tiff:
            tiff.write(band, number)
    for row in STRAY_ROWS:
        with rasterio.open(path, "r+") as tiff:
            tiff.write(bands[2, row : row + 1], 3, window=Window(0, row, tiff.width, 1))
    with rasterio.open(path, "r+") as tiff:
        tiff.update_tags(**tags)


def copy_frame(frame: Path, root: Path, taken: datetime, footprint: Footprint) -> None:
    """Stores a frame again as another capture, which is much faster than encoding it again.

    The dead strips before the first live one become a hole in the file, so that hundreds of
    frames fit in the page cache. A reader that asks for them still gets that many bytes.
    """
    path = geotiff_path(root, taken, "left")
    with tifffile.TiffFile(frame) as tiff:
        first_live = min(tiff.pages.first.dataoffsets)
    with open(frame, "rb") as original, open(path, "wb") as copy:
        copy.write(original.read(1 << 16))
        copy.seek(original.seek(first_live, os.SEEK_SET))
        copy.write(original.read())
    with tifffile.TiffFile(path, mode="r+b") as tiff:
        page, north_west, south_east = tiff.pages.first, footprint.north_west, footprint.south_east
        across = (south_east.lon - north_west.lon) / page.imagewidth
        down = (north_west.lat - south_east.lat) / page.imagelength
        page.tags["ModelPixelScaleTag"].overwrite((across, down, 0.0))
        page.tags["ModelTiepointTag"].overwrite((0, 0, 0, north_west.lon, north_west.lat, 0))
        tags, time = page.tags["GDAL_METADATA"], taken.isoformat(timespec="seconds")
        tags.overwrite(re.sub(r'(?<="datetime">)[^<]*', time, tags.value))
