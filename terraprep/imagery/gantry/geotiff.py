"""Level 1 GeoTIFFs: the north-up frame, whose bounds give back the lens."""

import logging
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from xml.etree import ElementTree

import numpy as np
from tifffile import TiffFile, TiffFileError, TiffPage

from terraprep.geometry.camera import Footprint, Optics, PixelWindow, Rig
from terraprep.geometry.coordinates import LonLat
from terraprep.imagery.gantry.capture_time import check_recorded_time
from terraprep.imagery.gantry.frame import Frame, NotAFrame, Shot
from terraprep.imagery.gantry.tiff_window import NotBytes, read_window
from terraprep.imagery.scene import Damaged, Pixels

# Its complaints about a damaged file would only repeat skipped.csv, across the progress bar.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

# The parsers and codecs have no one error for bytes that make no sense.
_PARSING_ERRORS = (
    ArithmeticError,
    LookupError,
    RuntimeError,
    SyntaxError,
    TiffFileError,
    TypeError,
    ValueError,
    struct.error,
)


@dataclass(slots=True)
class GeoTiffFrame(Frame):
    def describe(self, rig: Rig, taken: datetime) -> Shot:
        with self._page(rig.optics, "the TIFF header is cut short or malformed") as page:
            tags = _gdal_tags(page)
            footprint = _footprint(page)
        lens = rig.lens_from_footprint(footprint) if footprint else None
        if lens is None:
            raise Damaged(self.path, "the TIFF has no lon/lat bounds that fit the camera's view")
        if "datetime" in tags:
            try:
                check_recorded_time(tags["datetime"], taken)
            except ValueError as error:
                raise Damaged(self.path, str(error)) from None
        return Shot(lens, scan=None, synthetic=tags.get("synthetic") == "true")

    def read(self, window: PixelWindow, optics: Optics) -> Pixels:
        with self._page(optics, "the TIFF's pixels cannot be decoded") as page:
            try:
                return read_window(page, partial(self.root.read, self.path), window)
            except NotBytes:
                reason = "the TIFF holds values that are not bytes, 0 to 255"
                raise Damaged(self.path, reason) from None

    @contextmanager
    def _page(self, optics: Optics, reason: str) -> Iterator[TiffPage]:
        """Opens and checks the image's header. Nonsense in the file is damage, for `reason`."""
        try:
            with self.root.open(self.path) as file, TiffFile(file, name="frame.tif") as tiff:
                self._check_layout(tiff.pages.first, optics, tiff.filehandle.size)
                yield tiff.pages.first
        except _PARSING_ERRORS as error:
            raise Damaged(self.path, f"{reason} ({error})") from None

    def _check_layout(self, page: TiffPage, optics: Optics, file_bytes: int) -> None:
        if not (page.imagewidth and page.imagelength and page.dataoffsets):
            raise ValueError("it lists no pixels")
        if (page.imagewidth, page.imagelength) != (optics.width_px, optics.height_px):
            raise NotAFrame
        last = max(page.dataoffsets)
        end = last + page.databytecounts[-1 - page.dataoffsets[::-1].index(last)]
        if end > file_bytes:
            raise Damaged(self.path, f"the TIFF is cut short: {file_bytes:,} of {end:,} bytes")
        if 0 in page.databytecounts:
            raise Damaged(self.path, "some of the TIFF's rows were never written")
        if page.samplesperpixel != 3:
            raise Damaged(self.path, f"the TIFF has {page.samplesperpixel} bands, not 3")
        if page.dtype not in (np.uint8, np.float32):
            raise Damaged(self.path, f"the TIFF holds {page.dtype}, not bytes or float32")


def _gdal_tags(page: TiffPage) -> dict[str, str]:
    items = ElementTree.fromstring(page.tags.valueof("GDAL_METADATA", "<none/>"))
    return {item.get("name", ""): item.text for item in items if item.text}


def _footprint(page: TiffPage) -> Footprint | None:
    scale, tie = page.tags.valueof("ModelPixelScaleTag"), page.tags.valueof("ModelTiepointTag")
    if scale is None or tie is None:
        return None
    west, north = tie[3] - tie[0] * scale[0], tie[4] + tie[1] * scale[1]
    east, south = west + page.imagewidth * scale[0], north - page.imagelength * scale[1]
    return Footprint(LonLat(west, north), LonLat(east, south))
