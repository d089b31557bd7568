"""What the two pictures share: colours, text, and a file that is safe to replace."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from terraprep.dataset.atomic import replacing
from terraprep.dataset.files import require_replaceable

INK, PAPER = "#1d2327", "#ffffff"
_SOFTWARE = "terraprep"


@cache
def font(size: int) -> Any:
    return ImageFont.load_default(size)


def drawable(text: str) -> str:
    """Returns text on one line and without accents, which Pillow's font would draw as boxes."""
    letters = unicodedata.normalize("NFKD", " ".join(text.split()))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def captioned(
    picture: Image.Image, lines: Sequence[str], legend: Sequence[tuple[str, str]]
) -> Image.Image:
    """Adds a legend, of colours and their meanings, and lines of text below a picture."""
    size = max(15, min(picture.size) // 60)
    step, letters = size * 3 // 2, font(size)
    entries = [3 * size + letters.getlength(meaning) for _, meaning in legend]
    width = max(picture.width, int(max(sum(entries), *map(letters.getlength, lines))) + 2 * size)
    sheet = Image.new("RGB", (width, picture.height + step * (len(lines) + 2)), PAPER)
    sheet.paste(picture, ((width - picture.width) // 2, 0))
    pen, x, y = ImageDraw.Draw(sheet), float(size), picture.height + step
    for (colour, meaning), length in zip(legend, entries, strict=True):
        pen.rectangle((x, y - size / 4, x + size, y + size / 4), colour, INK)
        pen.text((x + 1.4 * size, y), meaning, INK, letters, "lm")
        x += length
    for number, line in enumerate(lines, 1):
        pen.text((size, y + number * step), drawable(line), INK, letters, "lm")
    return sheet


def require_picture_path(path: Path) -> None:
    require_replaceable(path, "picture", f"Software\0{_SOFTWARE}".encode(), ".png")


def save(picture: Image.Image, path: Path) -> None:
    """Writes a PNG that is marked as ours, so that a later run may replace it."""
    notes = PngInfo()
    notes.add_text("Software", _SOFTWARE)
    with replacing(path) as partial:
        picture.save(partial, pnginfo=notes, compress_level=1)
