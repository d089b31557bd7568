"""Decoding a dataset's images as `load_dataset` does: with Pillow, and upright by their EXIF."""

import io
from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError

MAX_IMAGE_PIXELS = 80_000_000  # Under Pillow's own limit, so that `load_dataset` never objects.


class UnreadableImage(Exception):
    """An image cannot be decoded. The argument is the reason."""


def decode_image(file: bytes | Path, least_side: int | None = None) -> Image.Image:
    """Returns a JPEG or PNG as upright RGB.

    With `least_side`, a large JPEG is halved as it is decoded, which is much faster, for as long
    as both sides stay at least that long.
    """
    try:
        with Image.open(
            io.BytesIO(file) if isinstance(file, bytes) else file, formats=("JPEG", "PNG")
        ) as image:
            if least_side:
                image.draft("RGB", (least_side, least_side))
            elif image.width * image.height > MAX_IMAGE_PIXELS:
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(image, in_place=True)
            return image if image.mode == "RGB" else image.convert("RGB")
    except Image.DecompressionBombError:
        reason = f"the image is over the limit of {MAX_IMAGE_PIXELS:,} pixels"
    except UnidentifiedImageError:
        reason = "it is not a JPEG or PNG image"
    except (OSError, SyntaxError, ValueError) as error:
        reason = f"the image is cut short or damaged ({error})"
    raise UnreadableImage(reason)
