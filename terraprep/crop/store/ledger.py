"""What a dataset holds and has examined, kept in memory, and how each result changes that."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple, cast

import pyarrow as pa

from terraprep.crop.result import Crop, Result
from terraprep.crop.store.journal import Entry
from terraprep.crop.store.resume_index import Examined, InputRecord, ResumeIndex
from terraprep.crop.store.skips import SkipList
from terraprep.dataset.files import SPLITS
from terraprep.dataset.info import SplitCounts
from terraprep.dataset.schema import Row
from terraprep.dataset.skipped import read_skipped
from terraprep.dataset.split_tables import values
from terraprep.errors import TerraprepError
from terraprep.imagery.inputs import Input, StoredScene
from terraprep.imagery.scene import Fate, Outcome, SceneId
from terraprep.imagery.sensors import WORST_RANK, copy_rank, scene_of_unrecorded
from terraprep.recipe.wanted import Wanted


class StoredCrop(NamedTuple):
    """The columns of a crop's row that a run needs."""

    split: str
    file_name: str
    source: str
    plot: str
    label: int
    size_bytes: int
    date: int | None  # In days since 1970.
    exposure: float | None  # A dry run has none of these four.
    dark_fraction: float | None
    sharpness: float | None
    green_cover: float | None

    @property
    def figures(self) -> tuple[float, ...]:
        return cast(tuple[float, ...], self[-4:])

    @property
    def path(self) -> str:
        return f"{self.split}/{self.file_name}"


class Ledger:
    """A dataset's crops, resume index and skipped inputs. It never writes, so a dry run has one."""

    def __init__(self, folder: Path, index: ResumeIndex, tables: dict[str, pa.Table]) -> None:
        self._folder, self.index, self.skips = folder, index, SkipList(read_skipped(folder))
        self.crops = {
            image: StoredCrop(split, *columns)
            for split, table in tables.items()
            for image, *columns in values(
                _with_plain_days(table), "image_id", *StoredCrop._fields[1:]
            )
        }
        # A dataset's rows are all real or all synthetic.
        self.is_synthetic = any("synthetic" in t["flags"][0].as_py() for t in tables.values())
        self.new_crops: set[str] = set()
        self._changed_on_disk: set[str] = set()
        self._best_copies: dict[str, tuple[int, str]] = {}  # Of the images seen in this run.

    def start_run(self) -> None:
        """Takes what has been applied so far as the past, and checks the crops' files."""
        self.skips, self.new_crops = SkipList(self.skips.lines()), set()
        for image, crop in self.crops.items():
            try:
                size = os.path.getsize(f"{self._folder}/{crop.path}")
            except FileNotFoundError:
                size = None
            if size != crop.size_bytes:
                self._changed_on_disk.add(image)

    def has(self, image_id: str) -> bool:
        """Returns whether the image's crop is there, and intact."""
        return image_id in self.crops and image_id not in self._changed_on_disk

    def examined(self, image_id: str) -> Examined:
        """Returns an image's record, or what its crop implies if the index has been lost."""
        if record := self.index.images.get(image_id):
            return record
        fate = Fate.CROPPED if image_id in self.crops else Fate.DAMAGED
        return Examined(None, Outcome(fate), scene_of_unrecorded(image_id))

    def scene_of(self, image_id: str) -> SceneId:
        return self.examined(image_id).scene

    def stored_scenes(self) -> dict[str, StoredScene]:
        """Returns what the rows say about each scene that has crops, by its name."""
        crops: dict[SceneId, list[StoredCrop]] = defaultdict(list)
        for image, crop in self.crops.items():
            crops[self.scene_of(image)._replace(day=None)].append(crop)
        scenes = {}
        for scene, some in crops.items():
            first, plots = some[0], frozenset(crop.plot for crop in some)
            day = None if first.date is None else str(date(1970, 1, 1) + timedelta(first.date))
            scenes[scene.name] = StoredScene(scene.sensor, first.source, day, plots)
        return scenes

    def pending(self, inputs: Iterable[Input], wanted: Wanted) -> Iterator[Input]:
        """Yields what is left to do of each input: its images that are new, changed or lost."""
        for each in inputs:
            images, may_have_more = each.images, False
            if len(images) == 1 and self._is_done(images[0], each):
                continue  # A month has over 100,000 of these, and nearly all are done.
            if each.is_stream:
                record = self.index.inputs.get(each.key, InputRecord())
                images, days = list(record.images), record.other_days
                may_have_more = days is None or any(map(wanted.has_day, days))
            done = [image for image in images if self._is_done(image, each)]
            if may_have_more or len(done) < len(images):
                worst = max(map(self._rank_to_match, images), default=WORST_RANK)
                if remainder := each.remainder(frozenset(done), worst):
                    yield remainder

    def entry_for(
        self, result: Result, stream: str | None, row_of: Callable[[Result, Crop], Row]
    ) -> Entry:
        """Decides what a result changes. Of several copies of an image, only the best counts."""
        image, is_sound = result.image_id, result.outcome.fate.is_sound
        copy, earlier = (copy_rank(result.source), result.source), self.index.images.get(image)
        best = self._best_copies.get(image)
        if is_sound:
            is_outdone = (best is not None and best <= copy) or copy[0] > self._rank_to_match(image)
        else:
            is_outdone = best is not None
        outcome = earlier.outcome if is_outdone and earlier else result.outcome
        # A stream has its own record, and leaves the signature of a copy in a folder alone.
        signature = (earlier and earlier.signature) if stream else result.signature
        entry = Entry(
            image, Examined(signature, outcome, result.scene, result.figures), stream, result.skips
        )
        if is_sound and not is_outdone:
            self._best_copies[image] = copy
            entry.withdrawn = self.crops[image].path if image in self.crops else None
            if result.crop:
                self._refuse_mixture(result.source, "synthetic" in result.crop.flags)
                entry.row = row_of(result, result.crop)
        return entry

    def withdrawal(self, image_id: str, *, to_remake: bool) -> Entry:
        """Returns the entry that takes a crop out. One that is `to_remake` then counts as lost."""
        crop, record = self.crops.get(image_id), self.index.images.get(image_id)
        return Entry(image_id, record if to_remake else None, withdrawn=crop and crop.path)

    def apply(self, entry: Entry) -> None:
        image = entry.image_id
        if entry.seen:
            self.index.images[image] = entry.seen
        else:
            self.index.images.pop(image, None)
        if entry.archive:
            self.index.record_of(entry.archive).images.add(image)
        self.skips.examined((image, entry.seen.scene.name) if entry.seen else (image,), entry.skips)
        if entry.withdrawn:
            self.crops.pop(image, None)
            self.new_crops.discard(image)
            self._changed_on_disk.discard(image)
        if entry.row:
            self.crops[image] = StoredCrop._make(map(entry.row.get, StoredCrop._fields))
            self.new_crops.add(image)
            self.is_synthetic = "synthetic" in entry.row["flags"]

    def lost_crops(self) -> set[str]:
        """Returns the crops that were made once, and whose file or row is now gone or changed."""
        made = {i for i, seen in self.index.images.items() if seen.outcome.fate is Fate.CROPPED}
        return (made - self.crops.keys()) | self._changed_on_disk

    def _is_done(self, image_id: str, source: Input) -> bool:
        seen = self.index.images.get(image_id)
        if not source.has_pixels and (self.has(image_id) or (seen and seen.signature is not None)):
            return True  # Its pixels were deleted to free space, which is not damage.
        if source.keeps_crops and self.has(image_id):
            return True
        if seen is None or source.signature not in (None, seen.signature):
            return False
        return seen.outcome.fate is not Fate.CROPPED or self.has(image_id)

    def _rank_to_match(self, image_id: str) -> int:
        """Returns the rank of the copy that a crop is from. No worse copy may replace it."""
        return copy_rank(self.crops[image_id].source) if self.has(image_id) else WORST_RANK

    def _refuse_mixture(self, source: str, is_synthetic: bool) -> None:
        if self.crops and self.is_synthetic != is_synthetic:
            kind, other = ("synthetic", "real") if is_synthetic else ("real", "synthetic")
            raise TerraprepError(
                f"{source} is a {kind} frame, and {self._folder} holds {other} ones. Keep the "
                "demo's frames out of --source, and crop each kind to its own --out."
            )


def _with_plain_days(table: pa.Table) -> pa.Table:
    """Returns the table with its dates as numbers, as they are in the journal's rows."""
    return table.set_column(
        table.column_names.index("date"), "date", table["date"].cast(pa.int32())
    )


def split_counts(crops: Iterable[StoredCrop]) -> dict[str, SplitCounts]:
    by_split: dict[str, list[StoredCrop]] = {split: [] for split in SPLITS}
    for crop in crops:
        by_split[crop.split].append(crop)
    return {
        split: SplitCounts(
            images=len(some),
            plots=len({crop.plot for crop in some}),
            classes=len({crop.label for crop in some}),
            size_bytes=sum(crop.size_bytes for crop in some),
        )
        for split, some in by_split.items()
    }
