"""The dataset folder while `crop` adds to it.

A crop is staged by a worker, entered in the journal, moved into place, and at the next commit
written to a table. Recovery after a kill is just that commit, so every run exercises it.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from terraprep.crop.completeness import count_days
from terraprep.crop.describe import describe
from terraprep.crop.journal import Entry, Journal
from terraprep.crop.memory import Memory, Seen, SeenArchive
from terraprep.crop.recipe import Recipe
from terraprep.crop.result import Batch, Fate, Result, preference
from terraprep.crop.rows import Labeller
from terraprep.crop.skips import SkipList
from terraprep.dataset.card import write_card
from terraprep.dataset.claim import existing_dataset
from terraprep.dataset.files import CARD, INFO, PLOTS, SKIPPED, SPLITS, TABLE
from terraprep.dataset.info import DatasetInfo, write_info
from terraprep.dataset.plots import write_plots
from terraprep.dataset.schema import carried_columns, table_schema
from terraprep.dataset.skipped import read_skipped, write_skipped
from terraprep.dataset.tables import read_tables, values, write_table
from terraprep.errors import TerraprepError
from terraprep.field.rows import plot_rows


class Held(NamedTuple):
    path: str
    source: str
    intact: bool

    @property
    def from_raw(self) -> bool:
        return not preference(self.source)[0]


class Store:
    """Use it only while holding the folder's lock."""

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        dataset = existing_dataset(folder)
        earlier = dataset.info if dataset else None
        self.folder, self._asked = folder, recipe
        self.recipe = recipe.stored_as(earlier.recipe, str(folder)) if earlier else recipe
        self.is_new, self.finished = earlier is None, bool(earlier and earlier.finished)
        self.begun = False
        self._days = earlier.archive_days if earlier else {}
        self.journal = Journal(folder)
        if earlier is None:
            self.journal.forget()  # `rm -r data/*` leaves it behind.
        self.memory, self.tables = Memory.read(folder), read_tables(folder)
        if earlier:
            _refuse_lost_tables(folder, earlier, self.tables)
        design = recipe.field.design
        self._carried = carried_columns(design.carried if design else {})
        self._labeller = Labeller(recipe)
        self._synthetic = _is_synthetic(self.tables)
        self._to_do: set[str] = set()
        self._settled: dict[str, tuple[bool, str]] = {}  # The best copy so far in this run.
        self.skips = SkipList(read_skipped(folder))
        if self.journal.has_entries:
            self.commit()
            self.skips = SkipList(self.skips.lines())
        self.journal.clear_staging()
        self.held = _held_crops(folder, self.tables)
        self.new_sizes: dict[str, int] = {}  # Of each crop that this run wrote.

    def expect(self, recipe: Recipe, to_do: set[str]) -> None:
        """`to_do` names the days and files that would be left unfinished by a stop."""
        self._asked, self._to_do = recipe, to_do
        if self.is_new:
            self.recipe = recipe

    def record(self, batch: Batch, staging: Path) -> None:
        within = os.path.relpath(staging, self.folder)
        self._enter([self._entry(result, batch.archive, within) for result in batch.results])

    def withdraw(self, images: Iterable[str], *, to_remake: bool) -> None:
        """Takes crops out. Those that are `to_remake` then count as lost."""
        entries = []
        for image in images:
            held, seen = self.held.pop(image, None), self.memory.images.get(image)
            self.new_sizes.pop(image, None)
            entries.append(
                Entry(image, seen if to_remake else None, withdrawn=held.path if held else None)
            )
        self._enter(entries)

    def finish(self, whole: set[str]) -> DatasetInfo:
        self.finished, self.recipe = True, self.recipe.spanning(self._asked)
        self.memory.unfinished -= whole
        return self.commit()

    def begin(self) -> None:
        """Until a crop changes, a run that fails or is stopped leaves the dataset as it was."""
        if not self.begun:
            self.begun, self.finished = True, False
            self.recipe = self.recipe.spanning(self._asked)
            self.memory.unfinished |= self._to_do
            self.commit()

    def commit(self) -> DatasetInfo:
        """Brings the tables, the card and `dataset.json` up to date with the journal."""
        if entries := self.journal.entries():
            kept = {e.image_id: e.move and e.move[1] for e in entries if e.row or e.withdrawn}
            for entry in entries:
                # A later entry may have put a crop where this one withdrew another.
                is_refilled = entry.withdrawn and entry.withdrawn == kept.get(entry.image_id)
                self._apply(replace(entry, withdrawn=None) if is_refilled else entry)
            self._merge_tables(entries)
        synthetic = bool(self._synthetic)
        # A count seldom falls, so it waits until no archive can still turn out to be corrupt.
        if self.finished and not synthetic:
            self._days = count_days(self.recipe, self.memory, self.tables, self._days)
        info = describe(
            self.recipe, self.tables, self._days, finished=self.finished, synthetic=synthetic
        )
        # `dataset.json` comes first, to mark the folder as ours, unless it says all is done.
        if not self.finished:
            write_info(self.folder, info)
        write_skipped(self.folder, self.skips.lines())
        if not (self.folder / PLOTS).exists():
            write_plots(self.folder, plot_rows(self.recipe.field), self._carried)
        write_card(self.folder, info, table_schema((), self._carried).names)
        self.memory.write(self.folder)
        write_info(self.folder, info)
        self.journal.clear_entries()
        return info

    def lost_crops(self) -> list[str]:
        """The ids of crops that were made once, and whose file or row is now gone or changed."""
        made = (i for i, seen in self.memory.images.items() if seen.outcome.fate is Fate.CROPPED)
        return sorted({i for i in (*made, *self.held) if not self.has(i)})

    def has(self, image_id: str) -> bool:
        return image_id in self.held and self.held[image_id].intact

    def discard(self) -> None:
        """Takes back a dataset that has no image, so that any other recipe can use the folder."""
        for name in (CARD, PLOTS, SKIPPED, INFO):
            (self.folder / name).unlink(missing_ok=True)

    def _entry(self, result: Result, archive: str | None, staging: str) -> Entry:
        image, rank = result.image_id, preference(result.source)
        earlier, held = self.memory.images.get(image), self.held.get(image)
        # An archive has its own record, and leaves that of a copy in a folder alone.
        signature = (earlier and earlier.signature) if archive else result.signature
        entry = Entry(image, Seen(signature, result.outcome), archive, result.skips)
        is_outdone = image in self._settled and (
            not result.outcome.fate.is_sound or self._settled[image] <= rank
        )
        is_outdone |= bool(held and held.intact and held.from_raw and result.source and rank[0])
        if is_outdone:
            entry.seen = Seen(signature, earlier.outcome if earlier else result.outcome)
        elif result.outcome.fate.is_sound:
            self._settled[image] = rank
            self.new_sizes.pop(image, None)
            entry.withdrawn = self.held.pop(image).path if held else None
            if crop := result.crop:
                self._refuse_mixture(result.source, "synthetic" in crop.flags)
                path = self._labeller.path(image, crop)
                entry.row = self._labeller.row(result, crop)
                entry.move = (f"{staging}/{crop.staged}", path)
                self.held[image] = Held(path, result.source, intact=True)
                self.new_sizes[image] = crop.columns["size_bytes"]
        return entry

    def _refuse_mixture(self, source: str, synthetic: bool) -> None:
        if self._synthetic not in (None, synthetic):
            kind, other = ("synthetic", "real") if synthetic else ("real", "synthetic")
            raise TerraprepError(
                f"{source} is a {kind} frame, and {self.folder} holds {other} ones. Keep the "
                "demo's frames out of --source, and crop each kind to its own --out."
            )
        self._synthetic = synthetic

    def _enter(self, entries: list[Entry]) -> None:
        if any(entry.row or entry.withdrawn for entry in entries):
            self.begin()
        self.journal.append(entries)
        for entry in entries:
            self._apply(entry)

    def _apply(self, entry: Entry) -> None:
        if entry.seen:
            self.memory.images[entry.image_id] = entry.seen
        else:
            self.memory.images.pop(entry.image_id, None)
        if entry.archive:
            self.memory.archives.setdefault(entry.archive, SeenArchive()).images.add(entry.image_id)
        self.skips.examined(entry.image_id, entry.skips)
        staged, path = (f"{self.folder}/{each}" for each in entry.move or ("", ""))
        if entry.withdrawn and entry.withdrawn != (entry.move and entry.move[1]):
            (self.folder / entry.withdrawn).unlink(missing_ok=True)
            with suppress(OSError):
                (self.folder / entry.withdrawn).parent.rmdir()
        if entry.move and os.path.exists(staged):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.replace(staged, path)

    def _merge_tables(self, entries: list[Entry]) -> None:
        schema = table_schema(self.recipe.classes, self._carried)
        changed = {e.image_id: e.row for e in entries if e.row or e.withdrawn}
        if not changed:
            return
        tables = {}
        for split in SPLITS:
            rows = [row for row in changed.values() if row and row["split"] == split]
            table = pa.Table.from_pylist(rows, schema)
            if split in self.tables:
                earlier = self.tables[split].cast(schema)
                stale = pc.is_in(earlier["image_id"], pa.array(changed.keys(), pa.string()))
                table = pa.concat_tables([earlier.filter(pc.invert(stale)), table])
            write_table(self.folder, split, table)
            if table.num_rows:
                tables[split] = table
        self.tables, self._synthetic = tables, _is_synthetic(tables)


def _refuse_lost_tables(folder: Path, info: DatasetInfo, tables: dict[str, pa.Table]) -> None:
    """Going on would leave images with no row, to which `load_dataset` gives no label."""
    for split, counts in info.counts.items():
        if counts.images and split not in tables and any((folder / split).glob("*/*")):
            raise TerraprepError(
                f"{folder / split / TABLE} is missing. Restore it from a copy, or delete all of "
                f"{folder / split} and make that split again from every day's source."
            )


def _is_synthetic(tables: dict[str, pa.Table]) -> bool | None:
    """None until there is a row to tell by. Rows are all of one kind."""
    return next(("synthetic" in table["flags"][0].as_py() for table in tables.values()), None)


def _held_crops(folder: Path, tables: dict[str, pa.Table]) -> dict[str, Held]:
    held = {}
    for split, table in tables.items():
        for image, name, source, size in values(
            table, "image_id", "file_name", "source", "size_bytes"
        ):
            path = f"{split}/{name}"
            try:
                intact = os.path.getsize(os.path.join(folder, path)) == size
            except FileNotFoundError:
                intact = False
            held[image] = Held(path, source, intact)
    return held
