"""The demo: a few passes of the gantry over a synthetic Season 4, then the real pipeline."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from terraprep.crop.run import crop_frames
from terraprep.crop.summary import Summary
from terraprep.demo.archive import write_geotiff, write_raw
from terraprep.demo.drawing import DISTINCT_LOOKS, PLAIN_LOOK, draw_frame
from terraprep.errors import TerraprepError, os_errors_explained
from terraprep.field.season import Season, load_season
from terraprep.geometry.camera import Camera
from terraprep.geometry.coordinates import GantryPoint
from terraprep.imagery.gantry.capture_time import ARIZONA
from terraprep.parallel import OnProgress, ignore_progress, worker_count
from terraprep.recipe.making import season_recipe
from terraprep.recipe.options import PathLike

_CULTIVARS = ("PI_144134", "PI_152923", "PI_154987", "PI_257599")
_LOOKS = dict(zip(_CULTIVARS, DISTINCT_LOOKS, strict=True))
_CAMERAS: tuple[Camera, ...] = ("left", "right")
_MARKER = "SYNTHETIC.txt"
_MARKER_TEXT = "Everything in this folder is synthetic, drawn by `terraprep demo`.\n"
_MOST_DRAWN_AT_ONCE = 8  # Each drawing holds a few hundred megabytes.


@dataclass(frozen=True, slots=True)
class _Scan:
    start: datetime
    z: float
    growth: float
    is_raw: bool
    offsets_m: tuple[tuple[float, float], ...]  # Of the left lens from each plot's centre.


_SCANS = (
    _Scan(datetime(2017, 6, 2, 10, 30, tzinfo=ARIZONA), 1.6, 0.7, True, ((-1.2, 0.1), (0.4, -0.4))),
    _Scan(datetime(2017, 6, 14, 11, 0, tzinfo=ARIZONA), 2.2, 1.0, True, ((-0.3, 0.4), (1.3, -0.1))),
    _Scan(datetime(2017, 6, 27, 12, 0, tzinfo=ARIZONA), 2.7, 1.25, False, ((0.2, 0.15),)),
)


def run_demo(
    out: PathLike = "demo",
    *,
    workers: int | None = None,
    on_drawn: OnProgress = ignore_progress,
    on_cropped: OnProgress = ignore_progress,
) -> Summary:
    """Writes synthetic frames under `out/archive`, and crops them into `out/data`."""
    folder, workers = Path(out).expanduser(), worker_count(workers)
    if folder.exists() and not (folder / _MARKER).exists() and any(folder.iterdir()):
        raise TerraprepError(f"{folder} is not empty, and is not a demo. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).write_text(_MARKER_TEXT)
    recipe = season_recipe(4, cultivars=_CULTIVARS)
    season = load_season(4)
    stops = list(_stops(season))
    on_drawn(0, len(stops))
    with os_errors_explained(folder), ThreadPoolExecutor(min(workers, _MOST_DRAWN_AT_ONCE)) as pool:
        captures = pool.map(partial(_capture, season, folder / "archive"), stops)
        for done, _ in enumerate(captures, 1):
            on_drawn(done, len(stops))
    return crop_frames(
        recipe, folder / "archive", folder / "data", workers=workers, on_progress=on_cropped
    )


def _stops(season: Season) -> Iterator[tuple[_Scan, datetime, GantryPoint]]:
    """Yields the gantry's stops: over each selected plot, a border plot and off the field."""
    plots = list(zip(season.planting, season.boxes(), strict=True))
    selected = [box.centre for plot, box in plots if plot.cultivar in _CULTIVARS]
    for scan in _SCANS:
        places = [GantryPoint(c.x + x, c.y + y) for c in selected for x, y in scan.offsets_m]
        if scan is _SCANS[0]:
            border = next(box.centre for plot, box in plots if plot.border)
            places += [border, GantryPoint(border.x, border.y + 2)]
        lens = season.rig.lens(GantryPoint(0, 0), scan.z, "left", scan.start.date()).position
        for number, place in enumerate(places):
            gantry = GantryPoint(round(place.x - lens.x, 3), round(place.y - lens.y, 3))
            yield scan, scan.start + number * timedelta(seconds=1.497), gantry


def _capture(season: Season, root: Path, stop: tuple[_Scan, datetime, GantryPoint]) -> None:
    scan, taken, gantry = stop
    rig = season.rig
    looks = (_LOOKS.get(plot.cultivar, PLAIN_LOOK) for plot in season.planting)
    plots = list(zip(season.boxes(), looks, strict=True))
    lenses = {camera: rig.lens(gantry, scan.z, camera, taken.date()) for camera in _CAMERAS}
    frames = {camera: draw_frame(lens, plots, scan.growth) for camera, lens in lenses.items()}
    if scan.is_raw:
        write_raw(root, taken, gantry, scan.z, frames)
        return
    for camera, rgb in frames.items():
        write_geotiff(root / "season-4", taken, camera, rig.footprint(lenses[camera]), rgb)
