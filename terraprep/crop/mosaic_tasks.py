"""What a worker does with some plots of a mosaic."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from terraprep.crop.result import Batch, Crop, Fate, Outcome, Result
from terraprep.crop.stage import Stager
from terraprep.dataset.skipped import Skip, printable
from terraprep.errors import TerraprepError
from terraprep.geometry.camera import PixelWindow
from terraprep.geometry.turned import TurnedWindow
from terraprep.imagery.gantry.frame import Damaged, Pixels
from terraprep.imagery.gantry.listing import File
from terraprep.imagery.mosaic.raster_file import (
    MAX_PLOT_PIXELS,
    MAX_SIDE_PX,
    Mosaic,
    fits_in_memory,
    open_mosaic,
    to_bytes,
)

MIN_SIDE_PX = 4
MOST_MISSING = 0.02  # Beyond a few holes, a model would learn the black.
MOST_BLANK = 0.2  # Fill that the file does not declare. Shadows and glints come to less.


class Cut(NamedTuple):
    image_id: str
    plot: int
    plot_name: str
    window: TurnedWindow


@dataclass(frozen=True, slots=True)
class MosaicTask:
    stager: Stager
    file: File
    version: str  # Of the file in which the cuts were placed.
    signature: int
    day: date | None
    white: float
    cuts: Sequence[Cut]

    def __call__(self) -> Iterator[Batch]:
        self.stager.require_reachable()
        self.file.source.require_reachable()
        if self.stager.folder is None:
            yield Batch([self._examine(cut, None) for cut in self.cuts])
            return
        try:
            with open_mosaic(self.file) as mosaic:
                results = [self._examine(cut, mosaic) for cut in self.cuts]
        except Damaged as error:
            # Its header was sound, so going on would quietly leave out part of the field.
            raise TerraprepError(
                f"{self.file.path}: {error.reason}. Copy it again, or take it out of --source."
            ) from None
        if self.file.source.version(self.file.path) != self.version:
            raise TerraprepError(
                f"{self.file.path} changed during the run, so its plots may have moved. Run the "
                "same command again when nothing is writing to it."
            )
        yield Batch(results)

    def _examine(self, cut: Cut, mosaic: Mosaic | None) -> Result:
        window = cut.window
        if min(window.width, window.height) < MIN_SIDE_PX:
            return self._unusable(cut, f"is under {MIN_SIDE_PX} pixels wide")
        if not fits_in_memory(window):
            limits = f"{MAX_PLOT_PIXELS:,} pixels, or {MAX_SIDE_PX:,} on a side"
            return self._unusable(cut, f"spans over {limits}; divide it")
        left, top = map(math.floor, window.first)
        columns = self.stager.columns(
            PixelWindow(left, top, window.width, window.height),
            round(window.rotation, 3) + 0.0,
            window.ground_m_per_px,
        )
        crop = Crop(cut.plot, self.day, [], columns)
        if mosaic:
            values, missing = mosaic.read(window)
            if missing is not None:
                if (share := missing.mean()) > MOST_MISSING:
                    return self._unusable(cut, f"has no data in {share:.0%} of its pixels")
                crop.flags.append("nodata")
            pixels = to_bytes(values, missing, self.white)
            if (share := _blank_share(pixels)) > MOST_BLANK:
                return self._unusable(cut, f"is pure black or white in {share:.0%} of its pixels")
            self.stager.stage(crop, pixels)
        outcome = Outcome(Fate.CROPPED, cut.plot)
        return Result(cut.image_id, self.signature, outcome, printable(self.file.path), crop)

    def _unusable(self, cut: Cut, reason: str) -> Result:
        path = printable(self.file.path)
        skip = Skip(f"{path}#{cut.image_id}", f"plot {cut.plot_name} {reason}")
        outcome = Outcome(Fate.OUT_OF_VIEW, cut.plot)
        return Result(cut.image_id, self.signature, outcome, path, skips=[skip])


def _blank_share(pixels: Pixels) -> float:
    sums = pixels[:: 1 + len(pixels) // 64, :: 1 + pixels.shape[1] // 64].sum(axis=2)
    return float(max((sums == 0).mean(), (sums == 3 * 255).mean()))
