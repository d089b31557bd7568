"""A month of captures that fits on a disk: metadata of their own, and linked or absent pixels."""

import os
import re
import struct
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import tifffile

from terraprep.demo.archive import write_geotiff, write_raw
from terraprep.field.season import load_season
from terraprep.geometry.coordinates import GantryPoint
from terraprep.imagery.gantry.capture_time import ARIZONA, name_of

JUNE, Z = datetime(2017, 6, 1, 8, tzinfo=ARIZONA), 2.5
MOST_LINKS = 60_000  # ext4 allows 65,000 to a file.
LINKS_A_HEADER = 35  # Captures within a minute can share a header, whose time then still fits.
PIXELS = np.random.default_rng(0).integers(60, 90, (3296, 2472, 3), np.uint8)


def write_raw_month(root: Path, captures: int, seed: int) -> None:
    template = write_raw(root.with_name("raw"), JUNE, GantryPoint(0, 0), Z, {"left": PIXELS})
    [image], [sidecar] = template.glob("*.bin"), template.glob("*.json")
    text, data = sidecar.read_text(), image.read_bytes()
    for number, (folder, taken, place) in enumerate(_captures(root, captures, seed)):
        if number % MOST_LINKS == 0:
            image.unlink()
            image.write_bytes(data)
        os.link(image, folder / image.name)
        own = text.replace(f"{JUNE:%m/%d/%Y %H:%M:%S}", f"{taken:%m/%d/%Y %H:%M:%S}")
        for axis, metres in (("x", place.x), ("y", place.y)):
            own = re.sub(rf'(position {axis} \[m\]": ")0', rf"\g<1>{metres:.3f}", own)
        (folder / sidecar.name).write_text(own)


def write_geotiff_month(root: Path, captures: int, seed: int) -> None:
    """Sparse files, of which only the headers are real."""
    rig = load_season(4).rig

    def footprint(place: GantryPoint):
        return rig.footprint(rig.lens(place, Z, "left", JUNE.date()))

    template = write_geotiff(
        root.with_name("tiff"), JUNE, "left", footprint(GantryPoint(0, 0)), PIXELS
    )
    with tifffile.TiffFile(template) as tiff:
        page = tiff.pages.first
        header = template.read_bytes()[: min(page.dataoffsets)]
        corner = struct.pack("<2d", *page.tags.valueof("ModelTiepointTag")[3:5])
    first, day = template, None
    for number, (folder, taken, place) in enumerate(_captures(root, captures, seed)):
        path = folder / f"rgb_geotiff_L1_ua-mac_{folder.name}_left.tif"
        if number % LINKS_A_HEADER and day == taken.day:
            os.link(first, path)
            continue
        first, day, north_west = path, taken.day, footprint(place).north_west
        times = (moment.isoformat(timespec="seconds").encode() for moment in (JUNE, taken))
        moved = header.replace(corner, struct.pack("<2d", north_west.lon, north_west.lat))
        path.write_bytes(moved.replace(*times))
        os.truncate(path, template.stat().st_size)


def _captures(root: Path, count: int, seed: int) -> Iterator[tuple[Path, datetime, GantryPoint]]:
    places = np.random.default_rng(seed).uniform((3, 0), (207, 22), (count, 2)).tolist()
    for number, place in enumerate(places):
        day, within = divmod(number, -(-count // 30))
        taken = JUNE + timedelta(day, within * 1.497)
        folder = root / str(taken.date()) / name_of(taken)
        folder.mkdir(parents=True)
        yield folder, taken, GantryPoint(*place)
