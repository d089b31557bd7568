"""One file of a flight as a scene: its whole mosaic, or one of its tiles."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from terraprep.dataset.skipped import Skip, printable
from terraprep.errors import TerraprepError
from terraprep.geometry.camera import PixelWindow
from terraprep.geometry.turned import TurnedWindow
from terraprep.imagery.figures import plot_figures
from terraprep.imagery.inputs import Input
from terraprep.imagery.mosaic.raster_file import (
    MAX_PLOT_PIXELS,
    MAX_SIDE_PX,
    Mosaic,
    fits_in_memory,
    open_mosaic,
)
from terraprep.imagery.scene import (
    Damaged,
    Fate,
    Outcome,
    Raster,
    Rejected,
    Scene,
    SceneId,
    View,
)
from terraprep.storage.source import File

MIN_SIDE_PX = 4
MOST_MISSING = 0.02  # Beyond a few holes, a model would learn the black.
MOST_BLANK = 0.2  # Fill that the file does not declare. Shadows and glints come to less.

# Tiles on a task's edge are decoded twice, so tasks are large and compact.
_TASK_PIXELS = 48_000_000
_LEAST_TASK_PIXELS = 2_000_000
_MEASURED_PX = 128


class Filler(NamedTuple):
    """Where a plot lies in another tile of the flight, which may have what its own tile lacks."""

    file: File
    version: str
    white: float
    window: TurnedWindow


class Cut(NamedTuple):
    """Where one plot lies in a tile."""

    plot: int
    plot_name: str
    window: TurnedWindow
    fillers: Sequence[Filler]
    is_selected: bool  # If not, it is only measured, for the check on the labels.


def figures_window(window: TurnedWindow) -> TurnedWindow:
    """Returns the part of a plot that the check on the labels measures."""
    return window.rows(_measured_rows(window.width, window.height))


def _measured_rows(width: int, height: int) -> range:
    """Returns all of a small plot's rows, or a band across the middle of a large one."""
    count = min(height, max(width // 4, _MEASURED_PX**2 // max(width, 1)))
    return range((height - count) // 2, (height - count) // 2 + count)


@dataclass(slots=True)
class Tile(Scene, Input):
    is_checked_first = True

    id: SceneId
    flight: str  # Equal for the tiles of one.
    file: File
    map_crs: str | None
    version: str  # Of the file in which the cuts were placed.
    taken: date | None
    white: float
    is_striped: bool
    cuts: dict[str, Cut]  # By the id of the image.
    signature: int | None = None
    key: str = ""
    facts: Sequence[Any] = ()
    keeps_crops: bool = False

    @property
    def path(self) -> str:
        return self.file.path

    @property
    def name(self) -> str:
        return printable(self.file.path)

    @property
    def images(self) -> list[str]:
        return list(self.cuts)

    def remainder(self, done: frozenset[str], worst_rank: int) -> "Tile":
        return replace(self, cuts={i: cut for i, cut in self.cuts.items() if i not in done})

    def parts(self, workers: int) -> Iterator["Tile"]:
        sizes = {image: cut.window.width * cut.window.height for image, cut in self.cuts.items()}
        total = sum(sizes.values())
        count = workers * math.ceil(total / (_TASK_PIXELS * workers))
        most = max(_LEAST_TASK_PIXELS, total / max(count, 1))
        band_px = 1 if self.is_striped else most**0.5

        def place(image: str) -> tuple[float, float]:
            x, y = self.cuts[image].window.first
            return y // band_px, x

        group, pixels = dict[str, Cut](), 0.0
        for image in sorted(self.cuts, key=place):
            group[image] = self.cuts[image]
            pixels += sizes[image]
            if pixels >= most:
                yield replace(self, cuts=group)
                group, pixels = {}, pixels - most
        if group:
            yield replace(self, cuts=group)

    def scenes(self, with_pixels: bool) -> Iterator[Scene]:
        self.file.source.require_reachable()
        yield self

    def plan(self) -> list[View | Rejected]:
        return [self._view(image, cut) for image, cut in self.cuts.items()]

    def read(self, views: Sequence[View]) -> Iterator[Raster | Rejected]:
        try:
            with ExitStack() as stack:
                opened = cache(lambda file: stack.enter_context(open_mosaic(file, self.map_crs)))
                for view in views:
                    yield self._checked(view.image_id, self._raster(view.image_id, opened))
        except Damaged as error:
            # Its header was sound, so going on would quietly leave out part of the field.
            raise TerraprepError(
                f"{printable(error.path)}: {error.reason}. Copy it again, or leave it out with "
                "--ignore."
            ) from None
        fillers = {(f.file, f.version) for cut in self.cuts.values() for f in cut.fillers}
        for file, version in {(self.file, self.version), *fillers}:
            if file.source.version(file.path) != version:
                raise TerraprepError(
                    f"{printable(file.path)} changed during the run, so its plots may have moved. "
                    "Run the same command again when nothing is writing to it."
                )

    def _view(self, image: str, cut: Cut) -> View | Rejected:
        window = cut.window
        if min(window.width, window.height) < MIN_SIDE_PX:
            return self._rejected(image, f"is under {MIN_SIDE_PX} pixels wide")
        if not fits_in_memory(window):
            limits = f"{MAX_PLOT_PIXELS:,} pixels, or {MAX_SIDE_PX:,} on a side"
            return self._rejected(image, f"spans over {limits}; divide it")
        left, top = map(math.floor, window.first)
        box = PixelWindow(left, top, window.width, window.height)
        rotation = round(window.rotation, 3) + 0.0  # The sum is never minus zero.
        view = View(image, cut.plot, box, rotation, window.ground_m_per_px, self.taken)
        view.is_kept = cut.is_selected
        return view

    def _raster(self, image: str, opened: Callable[[File], Mosaic]) -> Raster:
        """Reads a plot, and fills what its tile lacks from the flight's other tiles."""
        cut = self.cuts[image]
        raster = Raster(*opened(self.file).read(cut.window), self.white)
        for filler in cut.fillers:
            if not raster.blank.any():
                break
            other = Raster(*opened(filler.file).read(filler.window), filler.white)
            raster = raster.filled_from(other)
        return raster

    def _checked(self, image: str, raster: Raster) -> Raster | Rejected:
        """Rejects a plot that is not whole, and measures any other."""
        if raster.missing is not None and (share := raster.missing.mean()) > MOST_MISSING:
            return self._rejected(image, f"has no data in {share:.0%} of its pixels")
        rgb = raster.rgb
        sums = rgb[:: 1 + len(rgb) // 64, :: 1 + rgb.shape[1] // 64].sum(axis=2)
        if (share := max((sums == 0).mean(), (sums == 3 * 255).mean())) > MOST_BLANK:
            return self._rejected(image, f"is pure black or white in {share:.0%} of its pixels")
        rows = _measured_rows(rgb.shape[1], len(rgb))
        step = max(1, math.isqrt(len(rows) * rgb.shape[1]) // _MEASURED_PX)
        part = np.s_[rows.start : rows.stop : step, ::step]
        figures = plot_figures(rgb[part], None if raster.missing is None else raster.missing[part])
        raster.figures = [round(figure, 4) for figure in figures.tolist()]
        return raster

    def _rejected(self, image: str, reason: str) -> Rejected:
        cut = self.cuts[image]
        if not cut.is_selected:
            return Rejected(image, Outcome(Fate.ONLY_MEASURED, cut.plot))
        skip = Skip(f"{self.name}#{image}", f"plot {cut.plot_name} {reason}")
        return Rejected(image, Outcome(Fate.OUT_OF_VIEW, cut.plot), skip)
