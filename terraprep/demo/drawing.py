"""Draws what a lens sees of a synthetic field: soil, and plants that lean out in perspective."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from terraprep.geometry.camera import Lens
from terraprep.geometry.coordinates import GantryBox
from terraprep.imagery.scene import Pixels

_SHRINK = 2  # Drawn at half size and enlarged, which also softens it as a lens would.
_PLANTS_PER_ROW = 22
_LEAVES_PER_PLANT = 7


@dataclass(frozen=True, slots=True)
class Look:
    leaf: tuple[int, int, int]
    midrib: tuple[int, int, int]
    length_m: float
    width_m: float
    height_m: float


DISTINCT_LOOKS = (
    Look((40, 105, 50), (225, 235, 200), length_m=0.36, width_m=0.075, height_m=0.9),
    Look((140, 175, 50), (170, 200, 90), length_m=0.40, width_m=0.030, height_m=1.2),
    Look((60, 140, 125), (40, 95, 90), length_m=0.22, width_m=0.070, height_m=0.6),
    Look((95, 125, 55), (150, 50, 90), length_m=0.32, width_m=0.050, height_m=1.0),
)
PLAIN_LOOK = Look((85, 140, 60), (120, 165, 90), length_m=0.30, width_m=0.045, height_m=0.8)


def draw_frame(lens: Lens, plots: Sequence[tuple[GantryBox, Look]], growth: float) -> Pixels:
    """Draws a full-size frame, north up. At a `growth` of 1, plants have their look's size."""
    optics, view = lens.optics, lens.view(lens.height_m)
    canvas = _soil(lens)
    leaves = [
        leaf
        for box, look in plots
        if box.inset(-0.5).overlaps(view)
        for leaf in _leaves(box, look, growth)
    ]
    for outline, look, light in sorted(leaves, key=lambda leaf: leaf[0][:, 2].mean()):
        points = _project(lens, outline)
        blade, midrib = points[: 2 * len(points) // 3], points[2 * len(points) // 3 :]
        cv2.fillPoly(canvas, [blade], [light * level for level in look.leaf], cv2.LINE_AA)
        colour = [light * level for level in look.midrib]
        cv2.polylines(canvas, [midrib], False, colour, 3, cv2.LINE_AA)
    return cast(Pixels, cv2.resize(canvas, (optics.width_px, optics.height_px)))


def _soil(lens: Lens) -> Pixels:
    width, height = lens.optics.width_px // _SHRINK, lens.optics.height_px // _SHRINK
    random = np.random.default_rng(zlib.crc32(repr(lens.position).encode()))
    clods = sum(
        cv2.resize(random.normal(0, 0.05, (height // px, width // px)), (width, height))
        for px in (5, 25, 120)
    )
    return np.clip(np.multiply.outer(1 + clods, (150, 122, 98)), 0, 255).astype(np.uint8)


def _leaves(box: GantryBox, look: Look, growth: float) -> list[tuple[np.ndarray, Look, float]]:
    """Returns each leaf's points (x, y, height; edges, then midrib), look and share of light."""
    random = np.random.default_rng(zlib.crc32(repr(box).encode()))
    along = np.linspace(0, 1, 9)
    half_width = growth * look.width_m / 2 * np.sin(np.pi * along**0.7)
    leaves = []
    for y in np.interp([0.25, 0.75], [0, 1], [box.east, box.west]):
        for x in np.linspace(box.south + 0.15, box.north - 0.15, _PLANTS_PER_ROW):
            stem = np.array([x, y, 0]) + random.normal(0, 0.02, 3)
            for rank in np.linspace(0.3, 1, _LEAVES_PER_PLANT):
                angle = random.uniform(0, math.tau) + random.normal(0, 0.3) * along
                reach = growth * look.length_m * random.uniform(0.7, 1.1) * along
                height = growth * look.height_m * (rank + 0.15 * np.sin(0.8 * np.pi * along))
                cos, sin = np.cos(angle), np.sin(angle)
                midrib = stem + np.stack([reach * cos, reach * sin, height], axis=1)
                across = np.stack([-sin * half_width, cos * half_width, 0 * along], axis=1)
                outline = np.concatenate([midrib + across, (midrib - across)[::-1], midrib])
                leaves.append((outline, look, (0.45 + 0.6 * rank) * random.uniform(0.85, 1.1)))
    return leaves


def _project(lens: Lens, points: np.ndarray) -> np.ndarray:
    optics = lens.optics
    nearness = optics.distance_m / (lens.height_m - points[:, 2])
    across = 0.5 + (lens.position.y - points[:, 1]) * nearness / optics.east_west_m
    down = 0.5 + (lens.position.x - points[:, 0]) * nearness / optics.north_south_m
    pixels = np.stack([across * optics.width_px, down * optics.height_px], axis=1)
    return np.asarray(pixels / _SHRINK, np.int32)
