"""The two published layouts of Sorghum-100: Kaggle's and the authors'."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from terraprep.dataset.schema import Row
from terraprep.dataset.skipped import Skip
from terraprep.errors import TerraprepError
from terraprep.field.plot import Plot
from terraprep.field.rows import plot_columns, plot_rows, time_columns
from terraprep.field.season import load_season
from terraprep.imagery.gantry.capture_time import capture_in, time_of
from terraprep.importers.copy import IMAGE_SUFFIXES, Contents, Copy, Record
from terraprep.importers.label_table import LabelRow, read_label_table
from terraprep.tables.cells import cell_text, spelling_key

KAGGLE_TABLE = "train_cultivar_mapping.csv"
AUTHORS_TABLE = "test_data.csv"

_NO_LABEL = {"", "na", "n/a", "#n/a", "nan", "null", "none"}


def read_kaggle(copy: Copy, table: PurePosixPath) -> Contents:
    title = "Kaggle's copy of Sorghum-100, whose test images have no labels"
    reader = _Reader(copy, "kaggle", title)
    training = read_label_table(copy, table)
    reader.add_labelled(table, training, "train", table.parent / "train_images")
    # The sample submission gives the names that Kaggle expects. Its cultivars are placeholders.
    samples = [path for path in copy.named("sample_submission.csv") if path.parent == table.parent]
    listed = read_label_table(copy, samples[0]) if samples else []
    names = {_stem(row.name): row.name for row in listed}
    suffix = next((PurePosixPath(row.name).suffix for row in listed + training), "")
    folder = table.parent / "test"
    for stem, path in reader.images_by_stem(folder).items():
        reader.add(path, "test", None, names.pop(stem, path.stem + suffix))
    reader.add_missing(folder, names.values())
    return reader.finish()


def read_authors(copy: Copy, table: PurePosixPath) -> Contents:
    reader = _Reader(copy, "authors", "The authors' copy of Sorghum-100, with its test labels")
    folder = table.parent / "train"
    for path in copy.images(folder):
        if len(path.parts) == len(folder.parts) + 2:
            reader.add(path, "train", reader.cultivar(path.parent.name), path.name)
        else:
            reason = "it is not directly in a cultivar's folder"
            reader.contents.skips.append(Skip(str(path), reason))
    reader.add_labelled(table, read_label_table(copy, table), "test", table.parent / "test")
    return reader.finish()


class _Reader:
    def __init__(self, copy: Copy, layout: str, title: str) -> None:
        self._copy, self._season = copy, load_season(4)
        self._plots: dict[tuple[str, str], list[Plot]] = {}
        for plot in self._season.plots():
            if plot.cultivar and plot.split and not plot.border:
                self._plots.setdefault((plot.cultivar, plot.split), []).append(plot)
        self._spellings = {spelling_key(cultivar): cultivar for cultivar, _ in self._plots}
        self._classes: set[str] = set()
        assert self._season.default
        self._sorghum100 = set(self._season.default.cultivars)
        self.contents = Contents(
            name=f"sorghum-100-{layout}",
            description=f"{title}: plots of sorghum seen from above by the TERRA-REF gantry, in "
            "June 2017. The images are the copy's own bytes, cut and split by its authors.\n\n"
            "Dates come from the file names. Plots are inferred from Season 4's planting table: "
            "a cultivar's northern plot for `train`, and its southern for `test`.",
            limits=list(self._season.limits),
            citations=list(self._season.citations),
            recipe={
                "layout": layout,
                "from": str(self._season.default.first_day),
                "to": str(self._season.default.last_day),
            },
        )

    def cultivar(self, typed: str) -> str:
        """Returns the one spelling of a typed cultivar, and records it as a class."""
        name = self._spellings.setdefault(spelling_key(typed), typed.strip())
        self._classes.add(name)
        return name

    def images_by_stem(self, folder: PurePosixPath) -> dict[str, PurePosixPath]:
        """Returns the images by stem, since copies often have other extensions than listed."""
        found: dict[str, PurePosixPath] = {}
        # Where both are there, the PNG is the original.
        for path in sorted(self._copy.images(folder), key=lambda p: p.suffix.lower() != ".png"):
            if (first := found.setdefault(_stem(path.name), path)) != path:
                self.contents.skips.append(Skip(str(path), f"it has the same name as {first}"))
        return found

    def add_labelled(
        self, table: PurePosixPath, rows: list[LabelRow], split: str, folder: PurePosixPath
    ) -> None:
        labelled: dict[str, LabelRow] = {}
        for row in rows:
            if row.cultivar.lower() in _NO_LABEL:
                continue
            first = labelled.setdefault(_stem(row.name), row)
            if self.cultivar(first.cultivar) != self.cultivar(row.cultivar):
                raise TerraprepError(
                    f"{table} labels {row.name} as {first.cultivar} on {first.place} and as "
                    f"{row.cultivar} on {row.place}. Delete the wrong line."
                )
        for stem, path in self.images_by_stem(folder).items():
            if listed := labelled.pop(stem, None):
                self.add(path, split, self.cultivar(listed.cultivar), listed.name)
            else:
                self.contents.skips.append(Skip(str(path), f"{table.name} gives it no cultivar"))
        self.add_missing(folder, (row.name for row in labelled.values()))

    def add(self, path: PurePosixPath, split: str, cultivar: str | None, name: str) -> None:
        columns: Row = {"original_name": name}
        if capture := capture_in(path.name):
            with suppress(ValueError):
                taken, season = time_of(capture), self._season
                in_season = season.sown <= taken.date() <= season.ends
                columns |= time_columns(taken, season.sown if in_season else None)
        plots = self._plots.get((cultivar or "", split), [])
        other_season = "date" in columns and columns["days_after_planting"] is None
        if len(plots) == 1 and not other_season:
            columns |= plot_columns(plots[0])
        self.contents.records.append(Record(path, split, cultivar, columns))

    def add_missing(self, folder: PurePosixPath, names: Iterable[str]) -> None:
        self.contents.skips += (Skip(f"{folder}/{name}", "the image is missing") for name in names)

    def finish(self) -> Contents:
        self.contents.classes = sorted(self._classes)
        self.contents.plots = plot_rows(self._season.field(self._classes))
        if not self._classes <= self._sorghum100:
            layout = self.contents.recipe["layout"]
            return replace(
                self.contents,
                name=f"{layout}-layout",
                description="Images in a layout of Sorghum-100, with other classes than its own.",
                limits=["terraprep does not know where these images came from."],
                citations=[],
                recipe={"layout": layout},
            )
        return self.contents


def _stem(name: str) -> str:
    name = (cell_text(name) or "").lower()
    return name.rpartition(".")[0] if name.endswith(IMAGE_SUFFIXES) else name
