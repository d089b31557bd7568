"""Small pictures of the ground around plots, on the plots' own axes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import cv2
import numpy as np
import shapely

from terraprep.crop.frame_tasks import FrameCutter
from terraprep.crop.job import Job
from terraprep.errors import TerraprepError
from terraprep.geometry.camera import Lens
from terraprep.geometry.ground import Points
from terraprep.geometry.lattice import Lattice
from terraprep.geometry.turned import TurnedWindow
from terraprep.imagery.gantry.archived import ArchiveScan
from terraprep.imagery.gantry.frame import Damaged, NotAFrame, Pixels
from terraprep.imagery.gantry.listing import Capture, File, Wanted
from terraprep.imagery.mosaic.raster_file import fits_in_memory, open_mosaic, to_bytes
from terraprep.imagery.mosaic.survey import Survey
from terraprep.sampling import spread
from terraprep.storage.tar import BrokenArchive

MOST_DAYS = 5
FRAMES_A_DAY = 32
_MOST_DESCRIBED = 600
_PLACES_ALONG = 8
_MOST_PLOTS = 200
_MOSAIC_PIXELS = 200_000_000
_PATCH_PX = 256


@dataclass(frozen=True, slots=True)
class Patch:
    """Columns run across the plot, and rows along it."""

    rgb: Pixels
    middle: Points  # From the plot's middle, in metres.
    extent: Points
    is_perspective: bool  # Seen from above its middle, so that plants lean away from there.
    lean: float = 1.0  # How much nearer that middle a plant stands than it appears.


def mosaic_patches(survey: Survey, lattice: Lattice) -> Iterator[Patch]:
    with open_mosaic(survey.file) as mosaic:
        layout, pixel_m = lattice.layout, next(iter(survey.windows.values())).ground_m_per_px
        half = lattice.pitch / 2 + 2 * pixel_m
        corners = np.array([(-1, -1), (1, -1), (-1, 1)]) * half @ lattice.axes
        metres = layout.centres[:, None] + corners
        lonlat = layout.ground.to_lonlat(shapely.points(metres.reshape(-1, 2)))
        pixels = mosaic.to_pixels(shapely.get_coordinates(lonlat)).reshape(-1, 3, 2)
        shape = mosaic.dataset.shape[::-1]
        inside = np.flatnonzero(((pixels >= 0) & (pixels < shape)).all(axis=(1, 2)))
        count = np.clip(_MOSAIC_PIXELS * pixel_m**2 // (4 * half.prod()), 8, _MOST_PLOTS)
        for plot in filter(lattice.fits, spread(inside.tolist(), int(count))):
            window = TurnedWindow.within(metres[plot], pixels[plot])
            if not fits_in_memory(window):
                continue
            values, missing = mosaic.read(window)
            if missing is None or missing.mean() < 0.01:
                extent = np.multiply((window.width, window.height), window.ground_m_per_px)
                rgb = _small(to_bytes(values, missing, survey.white))
                yield Patch(rgb, np.zeros(2), extent, is_perspective=False)


class FrameSample:
    """Frames of a few days, from all along the plots, so that the alleys are among them."""

    def __init__(self, cutter: FrameCutter, lattice: Lattice) -> None:
        self._cutter, self._lattice = cutter, lattice
        self._chosen: dict[str, tuple[Lens, Points]] = {}
        self._days: Counter[str] = Counter()
        self._places: Counter[tuple[str, int]] = Counter()

    def captures(self, job: Job) -> Iterator[Capture]:
        by_day = defaultdict(list)
        for capture in job.listing.captures:
            by_day[capture.name[:10]].append(capture)
        for day in spread(list(by_day), MOST_DAYS):
            order = np.random.default_rng(0).permutation(len(by_day[day]))[:_MOST_DESCRIBED]
            yield from filter(self._wants, (by_day[day][number] for number in order))
        archives = spread(job.listing.archives, MOST_DAYS)
        yield from chain.from_iterable(self._archived(a, job.recipe.wanted) for a in archives)

    def patch(self, capture: Capture) -> tuple[str, Patch | None]:
        """With its day. None if its pixels are damaged."""
        (lens, middle), axes = self._chosen[capture.image_id], self._lattice.axes
        try:
            rgb = capture.frames[0].read(lens.optics.whole, lens.optics)
        except (Damaged, OSError):
            return capture.name[:10], None
        rgb = _small(np.ascontiguousarray(rgb[::4, ::4]))
        left, bottom, right, top = lens.view(lens.height_m).on_ground
        view = np.array([right - left, top - bottom])
        # The largest patch of about the view's shape that the turned view holds.
        extent = np.abs(axes) @ view
        extent *= (view / (np.abs(axes.T) @ extent)).min()
        to_pixel = (
            np.diag(np.divide(rgb.shape[1::-1], view) * (1, -1)) @ axes.T * extent / _PATCH_PX
        )
        origin = (np.subtract(rgb.shape[1::-1], 1) - to_pixel.sum(axis=1) * (_PATCH_PX - 1)) / 2
        turned: Any = cv2.warpAffine(
            rgb,
            np.column_stack([to_pixel, origin]),
            (_PATCH_PX, _PATCH_PX),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return capture.name[:10], Patch(turned, middle, extent, is_perspective=True)

    def _archived(self, archive: File, wanted: Wanted) -> Iterator[Capture]:
        try:
            scan = ArchiveScan(archive, wanted, frozenset(), self._wants)
            yield from islice(filter(self._wants, scan), FRAMES_A_DAY)
        except BrokenArchive as error:
            raise TerraprepError(f"{archive.path}: {error}. Copy it again.") from None

    def _wants(self, capture: Capture) -> bool:
        day, lattice = capture.name[:10], self._lattice
        if capture.image_id not in self._chosen and self._days[day] < FRAMES_A_DAY:
            with suppress(Damaged, NotAFrame, OSError):
                shot, (_, plot), _ = self._cutter.plan(capture.frames[0], capture.name)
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


def _small(rgb: Pixels) -> Pixels:
    size = np.minimum(rgb.shape[1::-1], _PATCH_PX).tolist()
    return np.asarray(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA))
