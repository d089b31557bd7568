"""What the two forms of a gantry frame, raw and GeoTIFF, have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime

from terraprep.geometry.camera import Camera, Lens, Optics, PixelWindow, Rig
from terraprep.imagery.scene import Damaged, Pixels
from terraprep.storage.source import Files


class NotAFrame(Exception):
    """A file is named like a frame, but is a sound file of another product."""


@dataclass(frozen=True, slots=True)
class Shot:
    """What a frame's metadata says."""

    lens: Lens
    scan: str | None
    synthetic: bool


@dataclass(slots=True)  # Not frozen, which is slow to make for each of a month's captures.
class Frame(ABC):
    """One lens's picture from one capture, at `path` under `root`."""

    root: Files
    path: str
    camera: Camera

    @abstractmethod
    def describe(self, rig: Rig, taken: datetime) -> Shot:
        """Reads the frame's metadata. Raises `Damaged`, `NotAFrame` or `OSError`."""

    @abstractmethod
    def read(self, window: PixelWindow, optics: Optics) -> Pixels:
        """Decodes a window as north-up RGB. Raises `Damaged` or `OSError`."""

    def damage(self, error: OSError) -> Damaged:
        """Returns the damage that an error in reading one of the frame's files amounts to."""
        return unreadable(self.path, "image", error)


@dataclass(slots=True)
class AbsentFrame(Frame):
    """A frame that the archive's layout promises, and that is not there."""

    reason: str

    def describe(self, rig: Rig, taken: datetime) -> Shot:
        raise Damaged(self.path, self.reason)

    def read(self, window: PixelWindow, optics: Optics) -> Pixels:
        raise Damaged(self.path, self.reason)


def unreadable(path: str, kind: str, error: OSError) -> Damaged:
    if isinstance(error, FileNotFoundError):
        return Damaged(path, f"the {kind} is missing")
    return Damaged(path, f"the file cannot be read ({error.strerror})")
