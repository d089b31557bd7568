"""A flight's mosaic as a scene, which shows many plots and is shared among workers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, NamedTuple

from terraprep.dataset.skipped import Skip, printable
from terraprep.errors import TerraprepError
from terraprep.geometry.camera import PixelWindow
from terraprep.geometry.turned import TurnedWindow
from terraprep.imagery.inputs import Input
from terraprep.imagery.mosaic.raster_file import (
    MAX_PLOT_PIXELS,
    MAX_SIDE_PX,
    fits_in_memory,
    open_mosaic,
)
from terraprep.imagery.scene import (
    Damaged,
    Fate,
    Outcome,
    Pixels,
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


class Cut(NamedTuple):
    """Where one plot lies in a mosaic."""

    plot: int
    plot_name: str
    window: TurnedWindow


@dataclass(slots=True)
class Flight(Scene, Input):
    id: SceneId
    file: File
    version: str  # Of the file in which the cuts were placed.
    day: date | None
    white: float
    is_striped: bool
    cuts: dict[str, Cut]  # By the id of the image.
    signature: int | None = None
    key: str = ""
    facts: Sequence[Any] = ()
    replaces: Sequence[str] = ()

    @property
    def path(self) -> str:
        return self.file.path

    @property
    def name(self) -> str:
        return printable(self.file.path)

    @property
    def images(self) -> list[str]:
        return list(self.cuts)

    def remainder(self, done: frozenset[str], worst_rank: int) -> "Flight":
        return replace(self, cuts={i: cut for i, cut in self.cuts.items() if i not in done})

    def parts(self, workers: int) -> Iterator["Flight"]:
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
        return [self._view(image, cut.plot, cut.window) for image, cut in self.cuts.items()]

    def read(self, views: Sequence[View]) -> Iterator[Raster | Rejected]:
        try:
            with open_mosaic(self.file) as mosaic:
                for view in views:
                    values, missing = mosaic.read(self.cuts[view.image_id].window)
                    yield self._if_whole(view.image_id, Raster(values, missing, self.white))
        except Damaged as error:
            # Its header was sound, so going on would quietly leave out part of the field.
            raise TerraprepError(
                f"{self.path}: {error.reason}. Copy it again, or take it out of --source."
            ) from None
        if self.file.source.version(self.path) != self.version:
            raise TerraprepError(
                f"{self.path} changed during the run, so its plots may have moved. Run the "
                "same command again when nothing is writing to it."
            )

    def _view(self, image: str, plot: int, window: TurnedWindow) -> View | Rejected:
        if min(window.width, window.height) < MIN_SIDE_PX:
            return self._rejected(image, f"is under {MIN_SIDE_PX} pixels wide")
        if not fits_in_memory(window):
            limits = f"{MAX_PLOT_PIXELS:,} pixels, or {MAX_SIDE_PX:,} on a side"
            return self._rejected(image, f"spans over {limits}; divide it")
        left, top = map(math.floor, window.first)
        box = PixelWindow(left, top, window.width, window.height)
        rotation = round(window.rotation, 3) + 0.0  # The sum is never minus zero.
        return View(image, plot, box, rotation, window.ground_m_per_px, self.day)

    def _if_whole(self, image: str, raster: Raster) -> Raster | Rejected:
        if raster.missing is not None and (share := raster.missing.mean()) > MOST_MISSING:
            return self._rejected(image, f"has no data in {share:.0%} of its pixels")
        if (share := _blank_share(raster.rgb)) > MOST_BLANK:
            return self._rejected(image, f"is pure black or white in {share:.0%} of its pixels")
        return raster

    def _rejected(self, image: str, reason: str) -> Rejected:
        cut = self.cuts[image]
        skip = Skip(f"{self.name}#{image}", f"plot {cut.plot_name} {reason}")
        return Rejected(image, Outcome(Fate.OUT_OF_VIEW, cut.plot), skip)


def _blank_share(pixels: Pixels) -> float:
    sums = pixels[:: 1 + len(pixels) // 64, :: 1 + pixels.shape[1] // 64].sum(axis=2)
    return float(max((sums == 0).mean(), (sums == 3 * 255).mean()))
