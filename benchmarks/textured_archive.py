"""An archive to time: real photographs, stored as full-size frames all over the field."""

import os
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
from archive_layout import copy_frame, rewrite_band_by_band

from terraprep.demo.archive import write_geotiff, write_raw
from terraprep.field.season import load_season
from terraprep.geometry.coordinates import GantryPoint
from terraprep.imagery.gantry.capture_time import ARIZONA

TEXTURES = 12


def textures(photos: Path, random: np.random.Generator) -> list[np.ndarray]:
    """Enlarged photographs are too smooth, so they get a sensor's noise of 2 grey levels."""
    files = sorted(path for path in photos.iterdir() if path.suffix in (".jpeg", ".jpg", ".png"))
    frames = []
    for file in random.choice(files, TEXTURES):
        rgb = cv2.resize(cv2.imread(file)[..., ::-1], (2472, 3296), interpolation=cv2.INTER_CUBIC)
        frames.append(np.clip(rgb + random.normal(0, 2, rgb.shape), 0, 255).astype(np.uint8))
    return frames


def write_archive(root: Path, kind: str, captures: int, photos: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    rig, frames, first_copies = load_season(4).rig, textures(photos, random), {}
    for number in range(captures):
        taken = datetime(2017, 6, 9, 9, tzinfo=ARIZONA) + number * timedelta(seconds=1.497)
        x, y, z = random.uniform((3.0, 0.0, 1.5), (207.0, 22.0, 3.5)).round(3).tolist()
        # Each half of the field has its own textures, so that no image is in both splits.
        texture = number * 2 % TEXTURES + (x > 105.4)
        gantry, rgb = GantryPoint(x, y), frames[texture]
        if kind == "geotiff":
            lens = rig.lens(gantry, z, "left", taken.date())
            footprint = rig.footprint(lens)
            if texture in first_copies:
                copy_frame(first_copies[texture], root, taken, footprint)
            else:
                first_copies[texture] = write_geotiff(root, taken, "left", footprint, rgb)
                rewrite_band_by_band(first_copies[texture])
            continue
        [image] = write_raw(root, taken, gantry, z, {"left": rgb}).glob("*.bin")
        if first_copies.setdefault(texture, image) != image:
            image.unlink()
            os.link(first_copies[texture], image)
