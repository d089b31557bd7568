"""The pictures that each kind of imagery gives to `overlay` and `align`."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from terraprep.geometry.ground import Points, Shapes
from terraprep.geometry.lattice import Lattice
from terraprep.imagery.scene import Pixels

PATCH_PX = 256


@dataclass(frozen=True, slots=True)
class Backdrop:
    """A picture of one scene, and where the plots and their crops lie in its pixels."""

    picture: Image.Image
    outlines: Shapes  # Of every plot of the field.
    crops: Shapes
    lens: tuple[float, ...] | None  # The point below the lens, in a frame.
    caption: list[str]


@dataclass(frozen=True, slots=True)
class Patch:
    """A small picture of the ground around a plot. Columns run across it, and rows along it."""

    rgb: Pixels
    middle: Points  # From the plot's middle, in metres.
    extent: Points
    is_perspective: bool  # Seen from above its middle, so that plants lean away from there.
    lean: float = 1.0  # How much nearer that middle a plant stands than it appears.


class Sample(NamedTuple):
    """The patches of one mosaic or of one day's frames, and the pattern of the plots in them."""

    name: str
    lattice: Lattice
    patches: list[Patch]


def patch_sized(rgb: Pixels) -> Pixels:
    """Shrinks each side that is longer than a patch's."""
    size = np.minimum(rgb.shape[1::-1], PATCH_PX).tolist()
    return np.asarray(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA))
