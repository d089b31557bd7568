"""The interface that every kind of input offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from terraprep.geometry.camera import Camera, Lens, Optics, PixelWindow, Rig
from terraprep.storage.source import Files

Pixels = NDArray[np.uint8]


class Damaged(Exception):
    """An input that should give a frame and cannot. `path` is the file at fault."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason


class NotAFrame(Exception):
    """A sound file of another product that is named like a frame."""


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
        """Reads metadata only. Raises `Damaged`, `NotAFrame` or `OSError`."""

    @abstractmethod
    def read(self, window: PixelWindow, optics: Optics) -> Pixels:
        """North-up RGB. Raises `Damaged` or `OSError`."""


@dataclass(slots=True)
class AbsentFrame(Frame):
    """Where the archive's layout promises a frame and there is none."""

    reason: str

    def describe(self, rig: Rig, taken: datetime) -> Shot:
        raise Damaged(self.path, self.reason)

    def read(self, window: PixelWindow, optics: Optics) -> Pixels:
        raise Damaged(self.path, self.reason)
