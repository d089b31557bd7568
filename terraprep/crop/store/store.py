"""The dataset as a run sees it: what is left to do, and a place to record what was done."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

import pyarrow as pa

from terraprep.crop.result import Batch, Result
from terraprep.crop.store.day_counts import count_days
from terraprep.crop.store.describe import Findings, describe
from terraprep.crop.store.journal import Entry, read_entries
from terraprep.crop.store.label_check import check_labels
from terraprep.crop.store.ledger import Ledger, split_counts
from terraprep.crop.store.outdated import outdated_images
from terraprep.crop.store.resume_index import ResumeIndex
from terraprep.crop.store.rows import Labeller
from terraprep.crop.store.tally import Tally, offered_images, restaging_notes
from terraprep.crop.store.writer import Writer
from terraprep.dataset.archive_days import ArchiveDay
from terraprep.dataset.claim import existing_dataset
from terraprep.dataset.files import SPLITS, TABLE
from terraprep.dataset.flights import Flight
from terraprep.dataset.label_check import require_trusted
from terraprep.dataset.opening import Dataset
from terraprep.dataset.skipped import Skip
from terraprep.errors import TerraprepError
from terraprep.imagery.inputs import Earlier, Ending, Input
from terraprep.imagery.scene import Fate
from terraprep.imagery.search import Imagery
from terraprep.recipe.recipe import Recipe
from terraprep.wording import in_brief

_COMMIT_EVERY_S = 60
_REFUSED = "No crop was added. Until then, publish and training refuse the dataset."


class Store:
    """A dataset folder that a run adds to. Unless `is_dry`, use it only with the folder's lock."""

    def __init__(self, folder: Path, recipe: Recipe, *, is_dry: bool) -> None:
        dataset = existing_dataset(folder)
        # Until a crop changes, a run that fails or is stopped leaves the dataset as it was.
        self._stored = dataset and recipe.as_stored(dataset)
        recipe = replace(self._stored or recipe, options=recipe.options)
        self._folder, self._asked, self._labeller = folder, recipe, Labeller(recipe)
        self._has_begun, self._is_finished = False, bool(dataset and dataset.info.finished)
        self._findings = Findings()
        if dataset and (info := dataset.info):
            self._findings = Findings(info.archive_days, info.flights, info.label_check)
        self._waiting: list[Batch] | None = []  # For the check on the labels. None once it is past.
        self._has_news = not self._is_finished  # Since that check.
        self._imagery = Imagery(recipe, "")
        self._pending_names: set[str] = set()
        self._broken_streams: list[Skip] = []
        self._next_commit = 0.0
        tables = _tables(dataset) if dataset else {}
        self._writer = None if is_dry else Writer(folder, recipe.field, tables)
        if self._writer and not dataset:
            self._writer.forget_runs()  # `rm -r data/*` leaves their records behind.
        index = ResumeIndex.read(folder) if dataset else ResumeIndex()
        self._ledger = Ledger(folder, index, tables)
        entries = read_entries(folder) if dataset else []
        for entry in entries:
            self._ledger.apply(entry)
        if self._writer and self._writer.was_interrupted:
            self._commit()
        self._ledger.start_run()
        self._was_empty = not self._ledger.crops

    def earlier(self) -> Earlier:
        """Returns what earlier runs recorded about their inputs."""
        facts = {key: each.facts for key, each in self._ledger.index.inputs.items() if each.facts}
        dates, flights = self._stored.options.dates if self._stored else {}, self._findings.flights
        return Earlier(str(self._folder), dates, facts, flights, self._ledger.stored_scenes)

    def archive_days(self) -> dict[str, ArchiveDay]:
        """Counts the captures that have been read on each of the recipe's days."""
        return count_days(self._asked, self._ledger, self._findings.archive_days)

    @contextmanager
    def adding(self, imagery: Imagery) -> Iterator[tuple[list[Input], Path | None]]:
        """Gives the inputs that are left to do, and the folder in which to stage their crops.

        If the block fails, what has been recorded is committed.
        """
        ledger, self._asked = self._ledger, imagery.recipe
        self._imagery = imagery
        inputs = list(ledger.pending(imagery.inputs, self._asked.wanted))
        self._pending_names = {each.name for each in inputs}
        self._next_commit = time.monotonic() + _COMMIT_EVERY_S
        if self._writer is None or not any(each.is_checked_first for each in inputs):
            self._accept_listing()
        if self._writer is None:
            yield inputs, None
            return
        try:
            yield inputs, self._writer.new_staging()
            self._check_labels()
        except BaseException:
            with suppress(OSError):  # On a full disk the journal keeps it for the next run.
                # The ledger may be ahead of the journal, so this recovers as the next run would.
                if (
                    self._has_begun
                    and not Store(self._folder, self._asked, is_dry=False)._ledger.crops
                ):
                    self._writer.discard()
                self._writer.clear_staging()
            raise
        self._writer.clear_staging()

    def record(self, batch: Batch) -> None:
        """Takes a worker's results into the dataset, or keeps them for the check on the labels.

        They wait for at most a minute, which is as much work as a kill can cost.
        """
        self._has_news = True
        if self._writer and batch.is_checked_first and self._waiting is not None:
            self._waiting.append(batch)
            if time.monotonic() > self._next_commit:
                self._check_labels()
                self._waiting = None
        else:
            self._record(batch)

    def finish(self) -> Tally:
        """Ends the run, and marks the dataset as finished if the whole source could be read."""
        ledger, imagery = self._ledger, self._imagery
        offered, other_days = offered_images(ledger, imagery)
        examined = [
            e for e in map(ledger.examined, offered) if e.outcome.fate is not Fate.ONLY_MEASURED
        ]
        has_crops = any(each.outcome.fate is Fate.CROPPED for each in examined)
        notes: list[str] = []
        if has_crops or self._has_begun:
            notes += self._withdraw_outdated()
            self._findings.flights = self._flights()
        if (has_crops or self._has_begun) and not self._broken_streams:
            self._is_finished, self._stored = True, self._spanned()
            ledger.index.unfinished -= imagery.files | {each.name for each in imagery.inputs}
        if ledger.crops or self._has_begun:  # Even with no new crop, it records what was damaged.
            self._commit()
        crops, days = list(ledger.crops.values()), self._findings.archive_days
        if self._writer is None:
            crops = [ledger.crops[image] for image in offered & ledger.crops.keys()]
            days = {day: count for day, count in days.items() if self._asked.wanted.has_day(day)}
        elif not crops:
            self._writer.discard()
        return Tally(
            name=(self._stored or self._asked).dataset_name(ledger.is_synthetic),
            splits=split_counts(crops),
            labels={s: {crop.label for crop in crops if crop.split == s} for s in SPLITS},
            examined=examined,
            other_days=other_days,
            new_crops=len(ledger.new_crops),
            new_bytes=sum(ledger.crops[image].size_bytes for image in ledger.new_crops),
            skipped=ledger.skips.lines(),
            broken_streams=self._broken_streams,
            archive_days=days,
            flights=self._findings.flights,
            label_check=self._findings.label_check if self._writer else None,
            notes=notes + list(restaging_notes(ledger)),
        )

    def _check_labels(self) -> None:
        """Checks the labels, and then records the waiting results unless the check objects."""
        waiting, check = self._waiting or [], self._findings.label_check
        outdated = outdated_images(self._ledger, self._flights(), self._imagery.inputs)
        if self._has_news or outdated or check is None or check.verdict == "objects":
            results = (result for batch in waiting for result in batch.results)
            check = check_labels(self._asked, self._ledger, results, outdated)
        is_trusted = self._spanned().options.trust_labels and check.verdict == "objects"
        self._findings.label_check, self._has_news = replace(check, trusted=is_trusted), False
        is_blocking, inputs = self._findings.label_check.is_blocking, self._imagery.inputs
        if is_blocking and self._was_empty and all(each.is_checked_first for each in inputs):
            # A long run has written by now, and takes that back to leave the folder free.
            images = list(self._ledger.crops)
            self._enter([self._ledger.withdrawal(image, to_remake=False) for image in images])
            require_trusted(check, "Nothing was written.")
        if waiting and is_blocking:
            if self._ledger.crops:
                self._commit()
            require_trusted(check, _REFUSED if self._ledger.crops else "Nothing was written.")
        if waiting:
            self._accept_listing()
        for batch in waiting:
            self._record(batch)

    def _accept_listing(self) -> None:
        """Takes on the skipped files and the facts that the listing found."""
        imagery = self._imagery
        self._ledger.skips.listed(imagery)
        for each in imagery.inputs:
            if each.facts:
                self._ledger.index.record_of(each.key).facts = each.facts

    def _flights(self) -> list[Flight]:
        """Returns the flights that the dataset has once this run is done."""
        return self._imagery.flights or self._findings.flights

    def _record(self, batch: Batch) -> None:
        row_of = self._labeller.row if self._writer else self._labeller.short_row

        def entry_for(result: Result) -> Entry:
            entry = self._ledger.entry_for(result, batch.stream, row_of)
            if self._writer and result.crop and entry.row:
                entry.move = self._writer.move_of(result.crop.staged, entry.row)
            return entry

        entries = self._enter(map(entry_for, batch.results))
        if batch.stream and batch.ending:
            self._end_stream(batch.stream, batch.ending)
        is_due = time.monotonic() > self._next_commit
        if self._writer and self._has_begun and (is_due or self._writer.lacks_a_table(entries)):
            self._commit()
            self._next_commit = time.monotonic() + _COMMIT_EVERY_S

    def _spanned(self) -> Recipe:
        recipe = self._stored.spanning(self._asked) if self._stored else self._asked
        # A recipe that ignored one of the dataset's own flights would not make it again.
        ignore = tuple(filterfalse(self._imagery.names_a_flight, recipe.options.ignore))
        return recipe.changed(ignore=ignore)

    def _begin(self) -> None:
        if not self._has_begun:
            self._has_begun, self._is_finished, self._stored = True, False, self._spanned()
            self._ledger.index.unfinished |= self._pending_names
            self._findings.flights = self._flights()
            self._commit()

    def _enter(self, entries: Iterable[Entry]) -> list[Entry]:
        """Applies each entry to the ledger before the next is decided, and then journals them."""
        entered = []
        for entry in entries:
            if entry.row or entry.withdrawn:
                self._begin()
            self._ledger.apply(entry)
            entered.append(entry)
        if self._writer:
            self._writer.enter(entered)
        return entered

    def _commit(self) -> None:
        ledger, recipe = self._ledger, self._stored or self._asked
        # A count seldom falls, so it waits until no stream can still turn out to be corrupt.
        if self._is_finished and not ledger.is_synthetic:
            self._findings.archive_days = count_days(recipe, ledger, self._findings.archive_days)
        if self._writer:
            info = describe(recipe, ledger, self._findings, finished=self._is_finished)
            self._writer.commit(info, ledger.skips.lines(), ledger.index)

    def _end_stream(self, key: str, ending: Ending) -> None:
        ledger = self._ledger
        faults = [Skip(ending.path, ending.fault)] if ending.fault else []
        ledger.skips.examined((), ending.unusable + faults)
        if not faults:
            ledger.index.record_of(key).other_days = ending.other_days
            return
        self._broken_streams += faults
        # Compression checks its sum only at the end, so what was cut from it is cut again.
        images = sorted(ledger.index.record_of(key).images)
        del ledger.index.inputs[key]
        if ending.is_corrupt:
            self._enter([ledger.withdrawal(image, to_remake=True) for image in images])
        if ledger.crops or self._has_begun:
            self._begin()
            self._commit()

    def _withdraw_outdated(self) -> Iterator[str]:
        """Takes out the images that the flights no longer give, and yields a note on any crops."""
        ledger = self._ledger
        images = sorted(outdated_images(ledger, self._flights(), self._imagery.inputs))
        sources = [ledger.crops[image].source for image in images if image in ledger.crops]
        gone = {ledger.scene_of(image).name for image in images}
        self._enter([ledger.withdrawal(image, to_remake=False) for image in images])
        for key in gone - {file.id for flight in self._flights() for file in flight.files}:
            ledger.index.inputs.pop(key, None)
        if sources:
            yield (
                f"{len(sources):,} earlier crops of {in_brief(sorted(set(sources)))} were taken "
                "out, because another file gives their plots or --ignore names theirs."
            )


def _tables(dataset: Dataset) -> dict[str, pa.Table]:
    """Returns the tables. If one is lost, going on would leave images with no label."""
    for split, counts in dataset.info.counts.items():
        folder = dataset.path / split
        if counts.images and split not in dataset.tables and any(folder.glob("*/*")):
            raise TerraprepError(
                f"{folder / TABLE} is missing. Restore it from a copy, or delete all of {folder} "
                "and make that split again from every day's source."
            )
    return dataset.tables
