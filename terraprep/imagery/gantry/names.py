"""Telling the gantry's products, archives and other rasters apart by their names."""

import re

from terraprep.imagery.gantry.capture_time import capture_in

ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz")
GEOTIFF = re.compile(r"(rgb_geotiff_(?!.*mask).*_)(left|right)(\.tiff?)(\..+)?", re.IGNORECASE)
BIN = re.compile(r"(?:(.*)_)?([^_]+)\.bin", re.IGNORECASE)
METADATA = re.compile(r"(?:(.*)_)?metadata(?:_cleaned)?\.json", re.IGNORECASE)
SCAN_DAY = re.compile(r"(?:.*/)?stereoTop-(\d{4}-\d\d-\d\d)[^/]*", re.IGNORECASE)

# These products hold millions of files and no frame. Elsewhere, names and sizes tell frames apart.
OTHER_PRODUCTS = {
    "flirircamera",
    "ir_geotiff",
    "level_1_plots",
    "ps2top",
    "rgb_fullfield",
    "rgb_mask",
    "scanner3dtop",
}
_GANTRY_PRODUCT = re.compile(r"(rgb|ir)_(geotiff|mask|fullfield)|.*_ua-mac_", re.IGNORECASE)


def is_archive(name: str) -> bool:
    name = name.lower()
    return name.endswith(ARCHIVE_SUFFIXES) and name.partition("-")[0] not in OTHER_PRODUCTS


def is_unread_archive(name: str) -> bool:
    """Returns whether a file is a scan in a format that we do not read, or a partial download."""
    return bool(
        re.fullmatch(r"stereotop.*\.(zip|7z)|.*\.tar\.(.*\.)?(part|xz|bz2|zst)", name.lower())
    )


def is_gantry_product(path: str) -> bool:
    """Returns whether a file is the gantry's. Cut as a mosaic, it would show plots side-on."""
    return bool(capture_in(path) or _GANTRY_PRODUCT.match(path.rpartition("/")[2]))
