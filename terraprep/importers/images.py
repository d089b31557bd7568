"""Copying a record's image, byte for byte, and measuring it on the way."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from terraprep.dataset.images import UnreadableImage, decode_image
from terraprep.dataset.quality import exposure_flags, measure
from terraprep.dataset.schema import Row
from terraprep.dataset.skipped import Skip, printable
from terraprep.importers.copy import Copy, Record, Unreadable

MAX_IMAGE_BYTES = 256 << 20


def image_ids(records: Sequence[Record]) -> list[str]:
    """Returns ids that are safe as file names, and unique even where letter case is ignored."""
    stems = [re.sub(r"[^A-Za-z0-9_-]", "_", record.path.stem)[:100] for record in records]
    uses = Counter(stem.lower() for stem in stems)
    return [stem if uses[stem.lower()] == 1 else f"{stem}~{n}" for n, stem in enumerate(stems)]


def copy_image(copy: Copy, record: Record, split_folder: Path, name: str) -> Row | Skip:
    """Copies an image to `name` plus its extension, and returns its row or why it is skipped."""
    source = printable(str(record.path))
    try:
        data = copy.read(record.path, MAX_IMAGE_BYTES)
        pixels = np.asarray(decode_image(data))
    except (Unreadable, UnreadableImage) as error:
        return Skip(source, str(error))
    suffix = ".png" if data.startswith(b"\x89PNG") else ".jpg"
    target = split_folder / (name + suffix)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(data)
    figures = measure(pixels)
    return record.columns | {
        "file_name": name + suffix,
        "cultivar": record.label,
        "source": source,
        "original_name": printable(record.columns["original_name"]),
        "width": pixels.shape[1],
        "height": pixels.shape[0],
        "flags": record.columns.get("flags", []) + exposure_flags(figures),
        "sha256": hashlib.sha256(data).hexdigest(),
        "size_bytes": len(data),
        **figures,
    }
