"""Raw captures: a Bayer mosaic, with the gantry's position in a JSON file beside it."""

from dataclasses import dataclass
from datetime import datetime
from typing import cast

import cv2
import numpy as np

from terraprep.geometry.camera import Optics, PixelWindow, Rig
from terraprep.imagery.gantry.capture_time import check_recorded_time
from terraprep.imagery.gantry.frame import Frame, NotAFrame, Shot, unreadable
from terraprep.imagery.gantry.raw_metadata import MAX_JSON_BYTES, parse_metadata
from terraprep.imagery.scene import Damaged, Pixels

_LIT_ROW = 16 * 40  # In a picture this bright, no row of the sensor reads all zeros.


@dataclass(slots=True)
class RawFrame(Frame):
    metadata_path: str
    has_image: bool
    has_metadata: bool

    def describe(self, rig: Rig, taken: datetime) -> Shot:
        if not self.has_metadata:
            raise Damaged(self.metadata_path, "the JSON is missing")
        data = self.root.read(self.metadata_path, 0, MAX_JSON_BYTES + 1)
        try:
            metadata = parse_metadata(data, self.camera, rig.optics)
            if metadata.time is not None:
                check_recorded_time(metadata.time, taken)
        except ValueError as error:
            raise Damaged(self.metadata_path, str(error)) from None
        except NotAFrame:
            if self.has_image:
                raise Damaged(self.metadata_path, "the JSON is another sensor's") from None
            raise
        if not self.has_image:
            raise Damaged(self.path, "the image is missing")
        size, expected = self.root.size(self.path), rig.optics.width_px * rig.optics.height_px
        if size != expected:
            raise Damaged(self.path, f"the image has {size:,} bytes, not {expected:,}")
        lens = rig.lens(metadata.position, metadata.z, self.camera, taken.date())
        return Shot(lens, metadata.scan, metadata.synthetic)

    def damage(self, error: OSError) -> Damaged:
        if str(error.filename).endswith(self.metadata_path):
            return unreadable(self.metadata_path, "JSON", error)
        return unreadable(self.path, "image", error)

    def read(self, window: PixelWindow, optics: Optics) -> Pixels:
        left, right = _with_apron(window.left, window.right, optics.width_px)
        top, bottom = _with_apron(window.top, window.bottom, optics.height_px)
        # North up is a quarter turn anticlockwise, so the window's columns are the file's rows.
        row_bytes = optics.height_px
        data = self.root.read(self.path, left * row_bytes, (right - left) * row_bytes)
        if len(data) != (right - left) * row_bytes:
            raise Damaged(self.path, "the image was cut short while it was being read")
        rows = np.frombuffer(data, np.uint8).reshape(-1, row_bytes)
        sums = rows[:, :: row_bytes // 16].sum(axis=1)
        if sums.max() > _LIT_ROW and not rows[sums == 0].any(axis=1).all():
            raise Damaged(self.path, "the image has a hole of zeros, as a broken transfer leaves")
        # Turning the mosaic moves a third of the bytes that turning RGB would. GRBG becomes RGGB.
        mosaic = cv2.rotate(
            rows[:, row_bytes - bottom : row_bytes - top], cv2.ROTATE_90_COUNTERCLOCKWISE
        )
        rgb = cast(Pixels, cv2.cvtColor(mosaic, cv2.COLOR_BayerRGGB2RGB))
        return rgb[window.top - top : window.bottom - top, window.left - left : window.right - left]


def _with_apron(start: int, stop: int, size: int) -> tuple[int, int]:
    """Widens a span by its edge pixels' neighbours, to even bounds that keep the Bayer phase."""
    return max(0, start - 1) // 2 * 2, min(size, (stop + 2) // 2 * 2)
