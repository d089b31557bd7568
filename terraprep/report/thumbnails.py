"""Small copies of images, to put inside the page."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from terraprep.dataset.files import is_inside
from terraprep.dataset.images import UnreadableImage, decode_image
from terraprep.parallel import OnProgress, map_with_progress

_BOX_PX = 200
_ROOMY_BOX_PX = 400  # For a page with few images, which can be sharp in print and still be light.
_FEW = 400


def thumbnails(
    folder: Path, paths: Sequence[str], workers: int, on_progress: OnProgress
) -> list[str | None]:
    """Returns a small JPEG of each image in base64, or None where it cannot be read."""
    box = _ROOMY_BOX_PX if len(paths) <= _FEW else _BOX_PX

    def shrink(path: str) -> str | None:
        if not is_inside(path):
            return None
        data = io.BytesIO()
        try:
            small = decode_image(folder / path, least_side=box)
        except UnreadableImage:
            return None
        small.thumbnail((box, box), Image.Resampling.BILINEAR, reducing_gap=1)
        small.save(data, "JPEG", quality=75 if max(small.size) == box else 95)
        return base64.b64encode(data.getvalue()).decode()

    return list(map_with_progress(shrink, paths, workers, 8 * workers, on_progress))
