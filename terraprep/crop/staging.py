"""Turning a view's pixels into a file in the staging folder."""

import hashlib
import socket
import uuid
from dataclasses import dataclass
from pathlib import Path

from terraprep.crop.encode import encode, estimated_bytes, shrink, stored_size
from terraprep.crop.result import Crop
from terraprep.dataset.quality import exposure_flags, measure
from terraprep.errors import TerraprepError
from terraprep.imagery.scene import Raster, View


@dataclass(frozen=True, slots=True)
class Stager:
    """Encodes crops into `folder`, the only place where workers write. A dry run has none."""

    size: int | None
    format: str
    folder: Path | None

    def crop(self, view: View, raster: Raster | None) -> Crop:
        """Writes a view's image and measures it. Without pixels, it only estimates the size."""
        window = view.window
        width, height = stored_size(window.width, window.height, self.size)
        m_per_px = view.ground_m_per_px * (window.width / width)
        columns = view.columns | {
            "window_left": window.left,
            "window_top": window.top,
            "window_width": window.width,
            "window_height": window.height,
            "window_rotation": view.rotation,
            "width": width,
            "height": height,
            "ground_m_per_px": round(m_per_px, 8),
        }
        if raster is None or self.folder is None:
            columns["size_bytes"] = estimated_bytes(width * height, m_per_px, self.format)
            return Crop(view.plot, view.taken, view.flags, columns)
        pixels = shrink(raster.rgb, width, height)
        data, figures = encode(pixels, self.format), measure(pixels)
        name = uuid.uuid4().hex  # A cluster may run a task twice, even at once.
        (self.folder / name).write_bytes(data)
        columns |= figures | {"sha256": hashlib.sha256(data).hexdigest(), "size_bytes": len(data)}
        flags = exposure_flags(figures) + view.flags
        if raster.missing is not None:
            flags.append("nodata")
        return Crop(view.plot, view.taken, flags, columns, name)

    def require_reachable(self) -> None:
        if self.folder and not self.folder.is_dir():
            raise TerraprepError(
                f"A worker on {socket.gethostname()} cannot see {self.folder.parents[2]}. Put "
                "--out on a file system that every worker has at the same path."
            )
