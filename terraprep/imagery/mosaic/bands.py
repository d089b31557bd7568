"""Telling which of a raster's bands are red, green and blue."""

import re
from typing import Any

from terraprep.imagery.scene import Damaged

_COLOURS = ("red", "green", "blue")
_NOT_A_COLOUR = re.compile(
    r"nir|edge|infra|swir|lwir|therm|temp|nd[vrw][ie]|height|\b(re|ir|d[es]m)\b"
)


def colour_bands(dataset: Any, path: str) -> dict[str, int]:
    """Returns each colour's band, from 1. Names outrank the tags, which GDAL writes by default."""
    names = [_band_name(text or "") for text in dataset.descriptions]
    tags = [kind.name for kind in dataset.colorinterp]
    data = [
        band for band, tag in enumerate(tags, 1) if tag != "alpha" and names[band - 1] != "alpha"
    ]
    if all(names.count(colour) == 1 for colour in _COLOURS):
        return {colour: names.index(colour) + 1 for colour in _COLOURS}
    if all(colour in tags for colour in _COLOURS):
        bands = [tags.index(colour) + 1 for colour in _COLOURS]
        if len(data) > 3 and bands == [1, 2, 3] and dataset.dtypes[0] != "uint8":
            raise Damaged(
                path,
                f"the raster has {len(data)} bands, and its tags are only GDAL's defaults; name "
                "its red, green and blue in the bands' descriptions",
            )
    else:
        is_untagged = all(tags[band - 1] in ("gray", "undefined") for band in data)
        bands = data if is_untagged and "complex" not in dataset.dtypes[0] else []
    if len(bands) != 3:
        reason = f"of its {dataset.count} bands, no three are tagged red, green and blue"
        raise Damaged(path, f"the raster is not RGB: {reason}")
    if any(names[band - 1] not in ("", c) for c, band in zip(_COLOURS, bands, strict=True)):
        described = ", ".join(text or "unnamed" for text in dataset.descriptions)
        raise Damaged(path, f"the raster is not RGB: its bands are named {described[:200]}")
    return dict(zip(_COLOURS, bands, strict=True))


def _band_name(description: str) -> str:
    """Returns a colour, `alpha` or `other`, or nothing for a text such as `Band 1`."""
    words = re.findall("[a-z]+", description.lower())
    if _NOT_A_COLOUR.search(" ".join(words)):
        return "other"
    return next(
        (
            name
            for name in (*_COLOURS, "alpha")
            if name in words or description.strip().lower() == name[0]
        ),
        "",
    )
