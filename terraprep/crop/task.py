"""The one loop that every worker runs: plan a scene, read its views, and encode them."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from terraprep.crop.result import Batch, Result
from terraprep.crop.staging import Stager
from terraprep.dataset.skipped import printable
from terraprep.imagery.inputs import Ending, Input
from terraprep.imagery.scene import Fate, Outcome, Raster, Rejected, Scene, View
from terraprep.parallel import map_ahead

_REPORT_EVERY_S = 1.0


@dataclass(frozen=True, slots=True)
class Task:
    """A worker's share of the inputs: several small ones, part of a large one, or one stream."""

    inputs: Sequence[Input]
    stager: Stager
    threads: int = 0  # For a stream, which has one reader: the threads that cut what it reads.

    def __call__(self) -> Iterator[Batch]:
        self.stager.require_reachable()
        batch, due = Batch([]), time.monotonic() + _REPORT_EVERY_S
        for each in self.inputs:
            batch.stream = each.key if each.is_stream else None
            batch.is_checked_first = each.is_checked_first
            for found in self._cut_all(each):
                if isinstance(found, Ending):
                    batch.ending = found
                    continue
                for result in found:
                    # Damage can be mended without changing the signature, so it is tried again.
                    result.signature = None if result.was_damaged else each.signature
                batch.results += found
                if each.is_stream and time.monotonic() > due:
                    self.stager.require_reachable()  # Its folder goes when the run is stopped.
                    yield Batch(batch.results, batch.stream, is_partial=True)
                    batch.results, due = [], time.monotonic() + _REPORT_EVERY_S
        yield batch

    def _cut_all(self, each: Input) -> Iterator[list[Result] | Ending]:
        def cut(scene: Scene | Ending) -> list[Result] | Ending:
            return scene if isinstance(scene, Ending) else self._cut_any_copy(scene)

        scenes = each.scenes(with_pixels=self.stager.folder is not None)
        if self.threads:
            with closing(map_ahead(cut, scenes, self.threads, self.threads + 1)) as results:
                yield from results
        else:
            yield from map(cut, scenes)

    def _cut_any_copy(self, scene: Scene) -> list[Result]:
        """Cuts a scene from the first of its copies that can be read."""
        results = self._cut(scene)
        if any(result.outcome.fate.is_sound for result in results):
            return results
        if (copy := scene.next_copy()) is None:
            return results
        return list(map(_after_failure, results, self._cut_any_copy(copy)))

    def _cut(self, scene: Scene) -> list[Result]:
        planned = scene.plan()
        results = [_rejection(scene, each) for each in planned if isinstance(each, Rejected)]
        views = [view for view in planned if isinstance(view, View)]
        is_read = views and self.stager.folder
        rasters: Iterator[Raster | Rejected | None] = (
            scene.read(views) if is_read else iter([None] * len(views))
        )
        for view, raster in zip(views, rasters, strict=True):
            if isinstance(raster, Rejected):
                results.append(_rejection(scene, raster))
                continue
            outcome = Outcome(Fate.CROPPED if view.is_kept else Fate.ONLY_MEASURED, view.plot)
            result = Result(view.image_id, scene.id, printable(scene.path), outcome)
            result.crop = self.stager.crop(view, raster) if view.is_kept else None
            result.figures = raster.figures if raster else None
            results.append(result)
        return results


def _rejection(scene: Scene, rejected: Rejected) -> Result:
    image_id, outcome, skip = rejected
    result = Result(image_id, scene.id, printable(scene.path), outcome)
    result.skips, result.was_damaged = [skip] if skip else [], outcome.fate is Fate.DAMAGED
    return result


def _after_failure(failed: Result, later: Result) -> Result:
    """Returns a later copy's result, with any damage that an earlier copy had."""
    if failed.was_damaged:
        later.skips, later.was_damaged = failed.skips + later.skips, True
        if not later.outcome.fate.is_sound:
            later.outcome = failed.outcome
    return later
