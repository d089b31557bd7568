"""The pictures that gantry frames give to `overlay` and `align`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from typing import Any

import cv2
import numpy as np
import shapely
from PIL import Image

from terraprep.errors import TerraprepError
from terraprep.field.plot import Field
from terraprep.geometry.camera import Lens
from terraprep.geometry.ground import Points
from terraprep.geometry.lattice import Lattice
from terraprep.imagery.gantry.archive import Archive
from terraprep.imagery.gantry.archive_scan import ArchiveScan
from terraprep.imagery.gantry.capture import Capture, gantry_layout
from terraprep.imagery.gantry.frame import NotAFrame
from terraprep.imagery.pictures import PATCH_PX, Backdrop, Patch, Sample, patch_sized
from terraprep.imagery.scene import Damaged
from terraprep.parallel import OnProgress, map_ahead
from terraprep.sampling import spread
from terraprep.storage.tar import BrokenArchive

MOST_DAYS = 5
FRAMES_A_DAY = 32
_MOST_DESCRIBED = 600
_PLACES_ALONG = 8
_FRAME_SCALE = 0.5
_BEYOND_FRAME = 0.15  # Of its size: a plot is longer than the view, and its ends should show.


def frame_backdrop(field: Field, capture: Capture) -> Backdrop:
    """Returns a picture of a frame, with a border in which the ends of its plots can show."""
    (rig, layout), frame = gantry_layout(field), capture.frames[0]
    shot, outcome, window = capture.aim()
    size = np.array([rig.optics.width_px, rig.optics.height_px])
    pixels = Image.fromarray(frame.read(rig.optics.whole, rig.optics))
    corner, within = (size * _FRAME_SCALE * _BEYOND_FRAME).astype(int), size * _FRAME_SCALE
    picture = Image.new("RGB", tuple((within + 2 * corner).astype(int).tolist()), "#30363b")
    picture.paste(pixels.reduce(round(1 / _FRAME_SCALE)), tuple(corner.tolist()))

    def placed(shapes: np.ndarray) -> np.ndarray:
        return np.asarray(shapely.transform(shapes, lambda xy: xy * _FRAME_SCALE + corner))

    outlines = shapely.transform(layout.outlines, shot.lens.to_pixel, interleaved=False)
    crops = [shapely.box(window.left, window.top, window.right, window.bottom)] if window else []
    plot = None if outcome.plot is None else field.plots[outcome.plot]
    below = f" {plot.name}, {plot.label or 'no label'}." if plot else ""
    verdict = f"Crop of {window.width} x {window.height} px:" if window else ""
    caption = [
        f"{'Synthetic frame' if shot.synthetic else 'Frame'} {capture.image_id}, north up.",
        (verdict or f"No crop: the frame is {str(outcome.fate).removeprefix('with ')}.") + below,
    ]
    lens = tuple((corner + within / 2).tolist())
    return Backdrop(picture, placed(outlines), placed(np.array(crops, object)), lens, caption)


def frame_samples(
    field: Field, inputs: Sequence[Capture | Archive], workers: int, on_progress: OnProgress
) -> Iterator[Sample]:
    """Yields the patches of a few days, each day by itself.

    An alley's edges would mislead if they were seen with plants of two sizes.
    """
    lattice = Lattice.of(gantry_layout(field)[1])
    by_day: dict[str, list[Patch]] = defaultdict(list)
    chooser = _FrameChooser(lattice)
    with closing(map_ahead(chooser.patch, chooser.captures(inputs), workers, workers)) as patches:
        for done, (day, patch) in enumerate(patches, 1):
            by_day[day] += [patch] if patch else []
            on_progress(done, 0)
    yield from (Sample(day, lattice, by_day[day]) for day in sorted(by_day))


class _FrameChooser:
    """Chooses frames of a few days from all along the plots, so that the alleys are among them."""

    def __init__(self, lattice: Lattice) -> None:
        self._lattice = lattice
        self._chosen: dict[str, tuple[Lens, Points]] = {}
        self._days: Counter[str] = Counter()
        self._places: Counter[tuple[str, int]] = Counter()

    def captures(self, inputs: Sequence[Capture | Archive]) -> Iterator[Capture]:
        by_day = defaultdict(list)
        for each in inputs:
            if isinstance(each, Capture):
                by_day[each.name].append(each)
        for day in spread(list(by_day), MOST_DAYS):
            order = np.random.default_rng(0).permutation(len(by_day[day]))[:_MOST_DESCRIBED]
            yield from filter(self._wants, (by_day[day][number] for number in order))
        for archive in spread([each for each in inputs if isinstance(each, Archive)], MOST_DAYS):
            try:
                scan = ArchiveScan(archive, self._wants)
                yield from islice(filter(self._wants, scan), FRAMES_A_DAY)
            except BrokenArchive as error:
                raise TerraprepError(f"{archive.name}: {error}. Copy it again.") from None

    def patch(self, capture: Capture) -> tuple[str, Patch | None]:
        """Returns a frame's day, and its patch unless its pixels are damaged."""
        (lens, middle), axes = self._chosen[capture.image_id], self._lattice.axes
        try:
            rgb = capture.frames[0].read(lens.optics.whole, lens.optics)
        except (Damaged, OSError):
            return capture.name, None
        rgb = patch_sized(np.ascontiguousarray(rgb[::4, ::4]))
        left, bottom, right, top = lens.view(lens.height_m).on_ground
        view = np.array([right - left, top - bottom])
        # The largest patch of about the view's shape that the turned view holds.
        extent = np.abs(axes) @ view
        extent *= (view / (np.abs(axes.T) @ extent)).min()
        to_pixel = np.diag(np.divide(rgb.shape[1::-1], view) * (1, -1)) @ axes.T * extent / PATCH_PX
        origin = (np.subtract(rgb.shape[1::-1], 1) - to_pixel.sum(axis=1) * (PATCH_PX - 1)) / 2
        turned: Any = cv2.warpAffine(
            rgb,
            np.column_stack([to_pixel, origin]),
            (PATCH_PX, PATCH_PX),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return capture.name, Patch(turned, middle, extent, is_perspective=True)

    def _wants(self, capture: Capture) -> bool:
        day, lattice = capture.name, self._lattice
        if capture.image_id not in self._chosen and self._days[day] < FRAMES_A_DAY:
            with suppress(Damaged, NotAFrame, OSError):
                shot, (_, plot), _ = capture.aim()
                if plot is None or not lattice.fits(plot):
                    return False
                middle = lattice.axes @ (
                    shot.lens.position.on_ground - lattice.layout.centres[plot]
                )
                place = day, int(middle[1] / lattice.pitch[1] % 1 * _PLACES_ALONG)
                if self._places[place] < 2 * FRAMES_A_DAY / _PLACES_ALONG:
                    self._chosen[capture.image_id] = shot.lens, middle
                    self._places[place] += 1
                    self._days[day] += 1
        return capture.image_id in self._chosen
