"""Writing a run's changes to the dataset folder, so that a kill at any moment loses nothing.

A crop is staged by a worker, entered in the journal, moved into place, and at the next commit
written to a table. Recovery after a kill is just that commit, so every run exercises it.
"""

import os
import shutil
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from terraprep.crop.store.journal import JOURNAL, Entry, append_entries, read_entries
from terraprep.crop.store.resume_index import INDEX, ResumeIndex
from terraprep.dataset.card import write_card
from terraprep.dataset.files import CARD, INFO, PLOTS, SCRATCH, SKIPPED, SPLITS
from terraprep.dataset.info import DatasetInfo, write_info
from terraprep.dataset.plots import write_plots
from terraprep.dataset.schema import Row, carried_columns, table_schema
from terraprep.dataset.skipped import Skip, write_skipped
from terraprep.dataset.split_tables import write_table
from terraprep.field.plot import Field
from terraprep.field.rows import plot_rows

_STAGING = f"{SCRATCH}/staging"


class Writer:
    """Writes to a dataset folder. Use it only while holding the folder's lock."""

    def __init__(self, folder: Path, field: Field, tables: dict[str, pa.Table]) -> None:
        self._folder, self._field, self._tables = folder, field, tables
        self._carried = carried_columns(field.design.carried)
        self._schema = table_schema(field.classes, self._carried)
        # The run's own, and so out of reach of a killed run's last workers.
        self._staging = f"{_STAGING}/{uuid.uuid4().hex}"

    @property
    def was_interrupted(self) -> bool:
        return (self._folder / JOURNAL).exists()

    def forget_runs(self) -> None:
        for name in (JOURNAL, INDEX):
            (self._folder / name).unlink(missing_ok=True)

    def new_staging(self) -> Path:
        self.clear_staging()
        staging = (self._folder / self._staging).absolute()
        staging.mkdir(parents=True)
        return staging

    def clear_staging(self) -> None:
        shutil.rmtree(self._folder / _STAGING, ignore_errors=True)

    def move_of(self, staged: str, row: Row) -> tuple[str, str]:
        """Returns where a staged crop is and where it belongs, within the dataset."""
        return f"{self._staging}/{staged}", f"{row['split']}/{row['file_name']}"

    def enter(self, entries: Sequence[Entry]) -> None:
        append_entries(self._folder, entries)
        for entry in entries:
            self._move_files(entry, entry.move and entry.move[1])

    def lacks_a_table(self, entries: Sequence[Entry]) -> bool:
        """Returns whether a crop went to a split with no table, where labels would be made up."""
        return any(entry.row and entry.row["split"] not in self._tables for entry in entries)

    def commit(self, info: DatasetInfo, skips: Sequence[Skip], index: ResumeIndex) -> None:
        """Brings the tables, the card and `dataset.json` up to date with the journal."""
        entries = [entry for entry in read_entries(self._folder) if entry.row or entry.withdrawn]
        latest = {entry.image_id: entry for entry in entries}
        for entry in entries:
            last_move = latest[entry.image_id].move
            self._move_files(entry, last_move and last_move[1])
        if latest:
            self._merge_tables(latest)
        # `dataset.json` comes first, to mark the folder as ours, unless it says all is done.
        if not info.finished:
            write_info(self._folder, info)
        write_skipped(self._folder, skips)
        if not (self._folder / PLOTS).exists():
            write_plots(self._folder, plot_rows(self._field), self._carried)
        write_card(self._folder, info, self._schema.names)
        index.write(self._folder)
        write_info(self._folder, info)
        (self._folder / JOURNAL).unlink(missing_ok=True)

    def discard(self) -> None:
        """Takes back a dataset that has no image, so that any other recipe can use the folder."""
        for name in (CARD, PLOTS, SKIPPED, INFO):
            (self._folder / name).unlink(missing_ok=True)

    def _move_files(self, entry: Entry, final_path: str | None) -> None:
        """Carries out an entry. `final_path`, where the image's crop ends up, is never deleted."""
        if entry.withdrawn and entry.withdrawn != final_path:
            (self._folder / entry.withdrawn).unlink(missing_ok=True)
            with suppress(OSError):
                (self._folder / entry.withdrawn).parent.rmdir()
        if entry.move:
            staged, path = (f"{self._folder}/{each}" for each in entry.move)
            if os.path.exists(staged):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                os.replace(staged, path)

    def _merge_tables(self, latest: dict[str, Entry]) -> None:
        tables = {}
        for split in SPLITS:
            rows = [each.row for each in latest.values() if each.row and each.row["split"] == split]
            table = pa.Table.from_pylist(rows, self._schema)
            if split in self._tables:
                earlier = self._tables[split].cast(self._schema)
                stale = pc.is_in(earlier["image_id"], pa.array(latest.keys(), pa.string()))
                table = pa.concat_tables([earlier.filter(pc.invert(stale)), table])
            write_table(self._folder, split, table)
            if table.num_rows:
                tables[split] = table
        self._tables = tables
