"""A cache of images at the sizes that models read, since crops have 4 to 8 megapixels."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from baselines.models.machine import Machine
from terraprep.dataset import TerraprepError
from terraprep.dataset.atomic import replacing
from terraprep.dataset.images import UnreadableImage, decode_image
from terraprep.dataset.reader import Reader
from terraprep.dataset.schema import Row


class ImageCache:
    """Resized images on disk, named by checksum so that all runs and dataset copies share them."""

    def __init__(self, machine: Machine) -> None:
        default = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "terraprep")
        self._folder = Path(machine.asked.cache or default).expanduser()
        self._machine = machine

    def read(self, sha256: str, side: int) -> np.ndarray:
        """Returns a cached image as RGB, with a shorter side of `side`."""
        path = self._path(sha256, side)
        try:
            return np.asarray(decode_image(path, side))
        except UnreadableImage:
            raise TerraprepError(f"{path} is damaged. Delete it, and run again.") from None

    def fill(self, reader: Reader, split: str, rows: Sequence[Row], sides: Sequence[int]) -> None:
        """Resizes and stores the images of `rows` that are not yet cached at each of `sides`."""
        machine = self._machine
        missing = {
            row["image_id"]
            for row in rows[machine.local_rank :: machine.local_processes]
            if not all(self._path(row["sha256"], side).exists() for side in sides)
        }
        if missing:
            machine.say(f"Resizing {len(missing):,} {split} images, once, into {self._folder}")
        images = reader.images(split, missing)
        with ThreadPoolExecutor(machine.cores) as pool:
            while some := list(islice(images, 16 * machine.cores)):
                list(pool.map(partial(self._add, split, sides), some))
        machine.wait_for_all()

    def _add(self, split: str, sides: Sequence[int], found: tuple[Row, bytes]) -> None:
        row, data = found
        try:
            if hashlib.sha256(data).hexdigest() != row["sha256"]:
                raise UnreadableImage("it does not match its checksum")
            images = {side: _resized(data, side) for side in sides}
        except UnreadableImage as error:
            raise TerraprepError(
                f"The image {split}/{row['file_name']} cannot be read: {error}. Check the dataset "
                "with terraprep verify."
            ) from None
        for side, image in images.items():
            with replacing(self._path(row["sha256"], side)) as partial_file:
                image.save(partial_file, quality=95, subsampling=0)

    def _path(self, sha256: str, side: int) -> Path:
        return self._folder / str(side) / sha256[:2] / f"{sha256}.jpg"


def _resized(data: bytes, side: int) -> Image.Image:
    """Resizes from the original, so that the result never depends on the other sizes cached."""
    upright = decode_image(data, side)
    width, height = (round(length * side / min(upright.size)) for length in upright.size)
    return upright.resize((width, height), Image.Resampling.BILINEAR)
