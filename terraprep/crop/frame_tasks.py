"""What a worker does with gantry frames: describe each, find its plot, and cut it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from terraprep.crop.result import ArchiveEnd, Batch, Crop, Fate, Outcome, Result
from terraprep.crop.stage import Stager
from terraprep.dataset.skipped import Skip, printable
from terraprep.geometry.camera import PixelWindow, Rig
from terraprep.geometry.plot_index import PlotIndex
from terraprep.imagery.gantry.capture_time import time_of
from terraprep.imagery.gantry.frame import Damaged, Frame, NotAFrame, Shot
from terraprep.imagery.gantry.listing import Capture, File, Wanted
from terraprep.imagery.gantry.raw import RawFrame
from terraprep.parallel import map_ahead
from terraprep.storage.source import Source

REACH_M = 0.25  # Just over half an alley.
MIN_SIDE_PX = 32
_REPORT_EVERY_S = 1.0


@dataclass(frozen=True, slots=True)
class FrameCutter:
    rig: Rig
    plots: PlotIndex
    selected: frozenset[int]
    stager: Stager

    def plan(self, frame: Frame, capture: str) -> tuple[Shot, Outcome, PixelWindow | None]:
        """From metadata alone. Raises `Damaged`, `NotAFrame` or `OSError`."""
        shot = frame.describe(self.rig, time_of(capture))
        lowest, highest = self.rig.lens_heights_m
        if not lowest <= shot.lens.height_m <= highest:
            reason = f"it puts the lens {shot.lens.height_m:.1f} m above the ground"
            raise Damaged(frame.path, f"its position is beyond the gantry's travel ({reason})")
        claimants = self.plots.claimants(shot.lens.position, REACH_M)
        if len(claimants) != 1:
            return shot, Outcome(Fate.SHARED_GROUND if claimants else Fate.OFF_MAP), None
        [plot] = claimants
        if plot not in self.selected:
            return shot, Outcome(Fate.NOT_SELECTED, plot), None
        window = self.plots.window(plot, shot.lens)
        if window is None or min(window.width, window.height) < MIN_SIDE_PX:
            return shot, Outcome(Fate.OUT_OF_VIEW, plot), None
        return shot, Outcome(Fate.CROPPED, plot), window

    def gives_a_crop(self, capture: Capture) -> bool:
        try:
            return self.plan(capture.frames[0], capture.name)[2] is not None
        except (Damaged, NotAFrame):
            return False

    def examine(self, capture: Capture) -> Result:
        """Of the first copy that is sound."""
        result = Result(capture.image_id, capture.signature, Outcome(Fate.NOT_A_FRAME))
        for frame in capture.frames:
            try:
                shot, outcome, window = self.plan(frame, capture.name)
                is_cut = window and self.stager.folder
                pixels = frame.read(window, self.rig.optics) if window and is_cut else None
            except NotAFrame:
                continue
            except (Damaged, OSError) as error:
                result.outcome, result.signature = Outcome(Fate.DAMAGED), None
                result.skips.append(_skip(frame, error))
                continue
            result.outcome, result.source = outcome, printable(frame.path)
            if window and outcome.plot is not None:
                columns = self.stager.columns(window, 0.0, shot.lens.ground_m_per_px)
                columns |= {"camera": frame.camera, "scan": shot.scan}
                flags = ["synthetic"] * shot.synthetic
                result.crop = Crop(outcome.plot, time_of(capture.name), flags, columns)
                if pixels is not None:
                    self.stager.stage(result.crop, pixels)
            break
        return result


@dataclass(frozen=True, slots=True)
class CaptureTask:
    cutter: FrameCutter
    captures: Sequence[Capture]

    def __call__(self) -> Iterator[Batch]:
        self.cutter.stager.require_reachable()
        results = [self.cutter.examine(capture) for capture in self.captures]
        for capture, result in zip(self.captures, results, strict=True):
            for frame in capture.frames if result.skips else ():
                if isinstance(frame.root, Source):
                    frame.root.require_reachable()
        yield Batch(results)


@dataclass(frozen=True, slots=True)
class ArchiveTask:
    """One reader, since a stream cannot be shared, and `threads` that cut what it reads."""

    cutter: FrameCutter
    archive: File
    key: str
    wanted: Wanted
    done: frozenset[str]
    threads: int

    def __call__(self) -> Iterator[Batch]:
        from terraprep.imagery.gantry.archived import ArchiveScan
        from terraprep.storage.tar import BrokenArchive, CorruptArchive

        self.cutter.stager.require_reachable()
        self.archive.source.require_reachable()
        needs_pixels = self.cutter.gives_a_crop if self.cutter.stager.folder else None
        scan = ArchiveScan(self.archive, self.wanted, self.done, needs_pixels)
        fault: BrokenArchive | None = None

        def captures() -> Iterator[Capture]:
            nonlocal fault
            try:
                yield from scan
            except BrokenArchive as error:
                fault = error

        results, due = [], time.monotonic() + _REPORT_EVERY_S
        examined = map_ahead(self.cutter.examine, captures(), self.threads, self.threads + 1)
        with closing(examined):
            for result in examined:
                results.append(result)
                if time.monotonic() > due:
                    self.cutter.stager.require_reachable()  # It goes when the run is stopped.
                    yield Batch(results, self.key)
                    results, due = [], time.monotonic() + _REPORT_EVERY_S
        path, is_corrupt = printable(self.archive.path), isinstance(fault, CorruptArchive)
        end = ArchiveEnd(path, scan.other_days, scan.unusable, str(fault or "") or None, is_corrupt)
        yield Batch(results, self.key, end)


def _skip(frame: Frame, error: Damaged | OSError) -> Skip:
    if isinstance(error, Damaged):
        return Skip(printable(error.path), error.reason)
    is_json = isinstance(frame, RawFrame) and str(error.filename).endswith(frame.metadata_path)
    path = frame.metadata_path if isinstance(frame, RawFrame) and is_json else frame.path
    if isinstance(error, FileNotFoundError):
        return Skip(printable(path), f"the {'JSON' if is_json else 'image'} is missing")
    return Skip(printable(path), f"the file cannot be read ({error.strerror})")
