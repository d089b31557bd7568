"""Deciding which of a dataset's columns and plots are sent, and saying so."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

from terraprep.dataset.info import DatasetInfo
from terraprep.dataset.opening import Dataset
from terraprep.dataset.plots import read_plots
from terraprep.dataset.schema import COLUMNS, Row
from terraprep.errors import TerraprepError


@dataclass(frozen=True, slots=True)
class Disclosure:
    """What publishing sends of a dataset. `str` gives the list that the command prints."""

    has_own_data: bool  # Without a user's map or field book, nothing is withheld.
    images: int
    sent: list[str]  # The columns that go as they are.
    anonymous: list[str]  # Those whose values are replaced by numbers.
    withheld: list[str]
    plots: int  # Those that have images.
    other_plots: int
    sends_other_plots: bool
    coordinates: bool

    def __str__(self) -> str:
        plots = f"{self.plots:,} with images"
        if self.other_plots:
            fate = "also listed" if self.sends_other_plots else "withheld"
            plots += f"; {self.other_plots:,} without are {fate}"
        lines = {
            "Columns sent": ", ".join(self.sent),
            "Sent as anonymous numbers": ", ".join(self.anonymous) or "none",
            "Columns withheld": ", ".join(self.withheld) or "none",
            "Plots": plots,
            "Coordinates": "sent" if self.coordinates else "not sent",
        }
        listed = (f"  {title}: {text}" for title, text in lines.items())
        return "\n".join([f"About to send {self.images:,} images.", *listed])

    def without_plot_table(self) -> "Disclosure":
        """Returns the disclosure of a layout that has no `plots.parquet`."""
        return replace(self, sends_other_plots=False, coordinates=False)


OnListed = Callable[[Disclosure], None]


def ignore_listing(disclosure: Disclosure) -> None:
    pass


def is_own_field(info: DatasetInfo) -> bool:
    """Returns whether the map and the imagery are the user's, and not TERRA-REF's or a copy's."""
    return "design" in info.recipe and not info.recipe["season"]


def named_columns(dataset: Dataset, typed: str | Sequence[str]) -> set[str]:
    """Returns the columns that `--columns` names, and refuses one that the dataset lacks."""
    known, named = _columns(dataset), set()
    for text in [typed] if isinstance(typed, str) else typed:
        # A heading may have a comma of its own.
        for name in [text] if text in known else filter(None, map(str.strip, text.split(","))):
            column = next((each for each in known if each.lower() == name.lower()), None)
            if column is None:
                users_first = sorted(known, key=lambda each: each in COLUMNS)
                raise TerraprepError(
                    f"--columns names {name!r}, and the dataset has no such column. Choose from: "
                    f"{', '.join(users_first)}."
                )
            named.add(column)
    return named


def decide(dataset: Dataset, named: set[str], coordinates: bool) -> Disclosure:
    """Returns what is sent of a verified dataset, given the columns that the user added."""
    info, columns, plots = dataset.info, _columns(dataset), read_plots(dataset.path)
    anonymous, withheld = set[str](), set[str]()
    if has_own_data := _has_own_data(info, plots):
        chosen = {info.label_column, *named}
        # Numbers would hide nothing in a copy of a chosen column, as `cultivar` often is.
        anonymous = {
            column
            for column in _naming_columns(dataset)
            if not any(have_same_values(dataset, column, other) for other in chosen)
        }
        withheld = set(columns) - {*COLUMNS, *chosen, info.column_for("group_column")}
    if "image_id" in anonymous:
        anonymous.add("file_name")
    with_images = set(_values(dataset, "plot")) - {None}
    return Disclosure(
        has_own_data=has_own_data,
        images=info.images,
        sent=[column for column in columns if column not in anonymous | withheld],
        anonymous=[column for column in columns if column in anonymous],
        withheld=[column for column in columns if column in withheld],
        plots=len(with_images),
        other_plots=len(plots) - len(with_images),
        sends_other_plots=not is_own_field(info),
        coordinates=coordinates or not is_own_field(info),
    )


def have_same_values(dataset: Dataset, column: str, other: str) -> bool:
    """Returns whether two columns agree in every row, as the text `7` and the number 7 do."""
    return list(map(str, _values(dataset, column))) == list(map(str, _values(dataset, other)))


def _has_own_data(info: DatasetInfo, plots: list[Row]) -> bool:
    """Returns whether any of the dataset comes from a user's map or field book."""
    if "design" not in info.recipe:
        return False
    if is_own_field(info) or info.recipe["design"]["carried"]:
        return True
    # A book that only gives a season other cultivars leaves no column of its own.
    planting = files("terraprep.manifests") / f"season-{info.recipe['season']}.csv"
    built_in = csv.DictReader(planting.read_text(encoding="utf-8").splitlines())
    return [row["cultivar"] for row in built_in] != [plot["cultivar"] for plot in plots]


def _naming_columns(dataset: Dataset) -> set[str]:
    """Returns the columns whose grouping a model needs, and whose text is the user's own."""
    group = dataset.info.column_for("group_column")
    columns = {"cultivar", group} if group and group not in COLUMNS else {"cultivar"}
    if is_own_field(dataset.info):
        columns |= {"source", "image_id"}  # An id holds a file's name and a plot's.
        # Breeding databases build a plot's name from those of the trial and the genotype.
        if any(letter.isalpha() for name in set(_values(dataset, "plot")) for letter in name):
            columns.add("plot")
    return columns


def _columns(dataset: Dataset) -> list[str]:
    return next((table.column_names for table in dataset.tables.values()), list(COLUMNS))


def _values(dataset: Dataset, column: str) -> list[str]:
    return [value for table in dataset.tables.values() for value in table[column].to_pylist()]
