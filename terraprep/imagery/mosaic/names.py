"""Telling by its name whether a file may be a mosaic, and whether a user's text names it."""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

_RASTER_SUFFIXES = (".tif", ".tiff", ".jp2", ".vrt", ".img", ".gpkg")
_WORLD_FILES = {"png": "pgw", "jpg": "jgw", "jpeg": "jgw"}
_OTHER_RASTERS = re.compile(
    r".*\.(asc|bi[lp]|bmp|bsq|ecw|gtiff|hdf|j2k|kmz|mbtiles|nc|ntf|sid|webp)"
)
_ARCHIVES = (".7z", ".bz2", ".gz", ".rar", ".xz", ".zip", ".zst")
NO_WORLD_FILE = "it has no world file to say where it lies"


def is_raster(name: str, beside: Collection[str] | None) -> bool:
    """Returns whether a file may be a mosaic.

    A PNG or JPEG needs its world file `beside` it, unless it was named alone (`beside` is None).
    """
    stem, _, suffix = name.rpartition(".")
    if world := _WORLD_FILES.get(suffix.lower()):
        endings = (world, f"{suffix}w", "wld", f"{suffix}.aux.xml")
        return beside is None or any(
            f"{stem}.{e}" in beside for s in endings for e in (s, s.upper())
        )
    return name.lower().endswith(_RASTER_SUFFIXES)


def why_unread(name: str) -> str | None:
    """Returns why a file that may hold imagery is not read, or None for any other file."""
    name = name.lower()
    if name.rpartition(".")[2] in _WORLD_FILES:
        return NO_WORLD_FILE
    if _OTHER_RASTERS.fullmatch(name):
        return "its format is not read; save it as a GeoTIFF"
    return "mosaics are not read from archives; unpack it" if name.endswith(_ARCHIVES) else None


def is_pattern(text: str) -> bool:
    return re.search(r"[*?]|\[.+\]", text) is not None


def is_called(location: str, path: str, text: str) -> bool:
    """Returns whether `text` is the end of a file's location, or one of the folders in its `path`.

    It may leave out the extension, and hold the wildcards of a shell. Letter case is ignored.
    """
    parts, text = location.lower().split("/"), text.lower().removeprefix("./").rstrip("/")
    depth, inside = text.count("/") + 1, path.count("/")
    endings = ["/".join(parts[: len(parts) - up][-depth:]) for up in range(inside + 1)]
    endings.append(endings[0].rpartition(".")[0])
    return any(ending == text or fnmatchcase(ending, text) for ending in endings)


def is_ignored(location: str, path: str, ignore: Iterable[str]) -> bool:
    """Returns whether any of the texts given to `--ignore` names a file."""
    return any(is_called(location, path, text) for text in ignore)
