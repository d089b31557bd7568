"""Synthetic scans of Season 4's plots, with any number of cultivars, for measuring the checks."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np

from terraprep.demo.archive import write_raw
from terraprep.demo.drawing import Look, draw_frame
from terraprep.field.season import load_season
from terraprep.geometry.coordinates import GantryPoint
from terraprep.imagery.gantry.capture_time import ARIZONA

SEASON = load_season(4)


def plot_looks(random: np.random.Generator, really: dict[str, str]) -> list[Look]:
    """Each cultivar has its own green and leaf, and each of its plots a vigour and a tint.

    `really` names, for some cultivars, the one that was sown in their place.
    """
    cultivars, looks = {}, []
    for plot in SEASON.planting:
        sown = really.get(plot.cultivar, plot.cultivar)
        leaf = random.uniform((50, 110, 40), (120, 165, 85))
        midrib = leaf + random.uniform(0, 1) * (np.array([230, 235, 200]) - leaf)
        sizes = random.uniform((0.24, 0.03, 0.6), (0.4, 0.075, 1.1)).tolist()
        look = cultivars.setdefault(sown, Look(tuple(leaf), tuple(midrib), *sizes))
        vigour, tint = random.normal(1, 0.05), random.normal(1, 0.03, 3)
        sizes = {name: getattr(look, name) * vigour for name in ("length_m", "width_m", "height_m")}
        looks.append(replace(look, leaf=tuple(look.leaf * tint), **sizes))
    return looks


def write_scan(
    root: Path,
    day: int,
    growth: float,
    places: list[GantryPoint],
    looks: list[Look],
    random: np.random.Generator,
    map_error: tuple[float, float] = (0, 0),
) -> None:
    """A left frame over each place. The plants lie `map_error` east and north of the map."""
    start, z = datetime(2017, 6, day, 9, tzinfo=ARIZONA), 1 + 1.3 * growth
    plots = list(zip(SEASON.boxes(), looks, strict=True))
    lights = random.uniform(0.8, 1.15, (len(places), 1)) * random.normal(1, 0.02, (len(places), 3))
    origin = SEASON.rig.lens(GantryPoint(0, 0), z, "left", start.date())

    def capture(number: int) -> None:
        place = places[number]
        rgb = draw_frame(replace(origin, position=place), plots, growth)
        lit = cv2.transform(rgb, np.diag(lights[number]))
        x, y = (
            place.x - origin.position.x + map_error[1],
            place.y - origin.position.y - map_error[0],
        )
        gantry = GantryPoint(round(x, 3), round(y, 3))
        write_raw(root, start + number * timedelta(seconds=1.497), gantry, z, {"left": lit})

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(capture, range(len(places))))
