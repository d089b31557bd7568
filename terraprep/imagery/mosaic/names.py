"""Telling by its name whether a file may be a mosaic."""

from collections.abc import Collection

_RASTER_SUFFIXES = (".tif", ".tiff", ".jp2", ".vrt", ".img")
_WORLD_FILES = {"png": "pgw", "jpg": "jgw", "jpeg": "jgw"}


def is_raster(name: str, beside: Collection[str] | None) -> bool:
    """Returns whether a file may be a mosaic. A photograph needs a world file in `beside`.

    `beside` is None for a file that was named alone, which needs none.
    """
    stem, _, suffix = name.rpartition(".")
    if world := _WORLD_FILES.get(suffix.lower()):
        sidecars = (f"{stem}.{world}", f"{name}w", f"{stem}.wld", f"{name}.aux.xml")
        return beside is None or any(sidecar in beside for sidecar in sidecars)
    return name.lower().endswith(_RASTER_SUFFIXES)
