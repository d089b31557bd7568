"""From a window's pixels to a file in the staging folder."""

import hashlib
import socket
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from terraprep.crop.encode import encode, estimated_bytes, shrink, stored_size
from terraprep.crop.result import Crop
from terraprep.dataset.quality import exposure_flags, measure
from terraprep.errors import TerraprepError
from terraprep.geometry.camera import PixelWindow
from terraprep.imagery.gantry.frame import Pixels


@dataclass(frozen=True, slots=True)
class Stager:
    """Workers write only under `folder`. With none, they decode nothing and sizes are estimates."""

    size: int | None
    format: str
    folder: Path | None

    def columns(self, window: PixelWindow, rotation: float, m_per_px: float) -> dict[str, Any]:
        width, height = stored_size(window.width, window.height, self.size)
        shrunk_by = window.width / width
        return {
            "window_left": window.left,
            "window_top": window.top,
            "window_width": window.width,
            "window_height": window.height,
            "window_rotation": rotation,
            "width": width,
            "height": height,
            "ground_m_per_px": round(m_per_px * shrunk_by, 8),
            "size_bytes": estimated_bytes(width * height, m_per_px * shrunk_by, self.format),
        }

    def stage(self, crop: Crop, pixels: Pixels) -> None:
        assert self.folder is not None
        pixels = shrink(pixels, crop.columns["width"], crop.columns["height"])
        data = encode(pixels, self.format)
        crop.staged = uuid.uuid4().hex  # A cluster may run a task twice, even at once.
        (self.folder / crop.staged).write_bytes(data)
        figures = measure(pixels)
        crop.flags = exposure_flags(figures) + crop.flags
        crop.columns |= {"sha256": hashlib.sha256(data).hexdigest(), "size_bytes": len(data)}
        crop.columns |= figures

    def require_reachable(self) -> None:
        if self.folder and not self.folder.is_dir():
            raise TerraprepError(
                f"A worker on {socket.gethostname()} cannot see {self.folder.parents[2]}. Put "
                "--out on a file system that every worker has at the same path."
            )
