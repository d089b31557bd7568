"""Giving a competition's images one size and one encoding, since a crop's size tells its plot."""

import io
import math
from dataclasses import dataclass
from statistics import median_low
from typing import Any

from PIL import Image

from terraprep.dataset.images import decode_image
from terraprep.dataset.opening import Dataset
from terraprep.dataset.split_tables import values

_MOST_PIXELS = 1024 * 1024  # As in Kaggle's copy of Sorghum-100.
_MOST_TRIMMED = 0.05
_ENCODINGS: dict[str, dict[str, Any]] = {
    ".jpg": {"format": "JPEG", "quality": 95, "subsampling": "4:4:4"},
    ".png": {"format": "PNG", "compress_level": 1},
}


@dataclass(frozen=True, slots=True)
class OneSize:
    """The size and the format of all of a competition's images."""

    width: int
    height: int
    suffix: str
    sizes_differ: bool  # In the dataset.
    total_bytes: int  # An estimate.

    @classmethod
    def of(cls, dataset: Dataset) -> "OneSize":
        """Returns the median width and height, shrunk in proportion to about a megapixel."""
        columns = "width", "height", "size_bytes", "file_name"
        rows = [row for table in dataset.tables.values() for row in values(table, *columns)]
        widths, heights, _, names = zip(*rows, strict=True)
        typical = median_low(widths), median_low(heights)
        scale = min(1, math.sqrt(_MOST_PIXELS / math.prod(typical)))
        width, height = (max(1, round(side * scale)) for side in typical)
        return cls(
            width,
            height,
            ".png" if all(name.lower().endswith(".png") for name in names) else ".jpg",
            sizes_differ=len(set(zip(widths, heights, strict=True))) > 1,
            total_bytes=sum(size * width * height // (w * h) for w, h, size, _ in rows),
        )

    def fit(self, file: bytes, size: tuple[int, int], chance: float) -> bytes:
        """Returns the middle of an image at this size, with no padding, stretching or metadata.

        `chance`, from 0 to 1, trims a little more. Without that, the images that were nearest to
        this size would stay sharper than the others, and keep their JPEG blocks.
        """
        share = 1 - _MOST_TRIMMED * chance if self.sizes_differ else 1
        scale = max(self.width / size[0], self.height / size[1]) / share
        image = decode_image(file, math.ceil(min(size) * scale))
        span = min(image.width / self.width, image.height / self.height) * share
        left = max(0, (image.width - self.width * span) / 2)
        top = max(0, (image.height - self.height * span) / 2)
        box = left, top, image.width - left, image.height - top
        fitted = image.resize((self.width, self.height), Image.Resampling.BICUBIC, box)
        fitted.info = {}  # Pillow would write its comment and colour profile again.
        data = io.BytesIO()
        fitted.save(data, **_ENCODINGS[self.suffix])
        return data.getvalue()
