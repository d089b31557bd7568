"""How a field's plots were given their classes and their split."""

import re
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from datetime import date
from typing import Any

from terraprep.dataset.card import escaped
from terraprep.dataset.split_rule import Balance, split_rule

SPLIT_RULES = 2  # Raise it when the same options would give another split.


@dataclass(frozen=True, slots=True)
class NamedSelection:
    """A well-known part of a season, which gives its name to the datasets that stay within it."""

    name: str
    note: str
    first_day: date
    last_day: date
    cultivars: tuple[str, ...]

    def covers(self, classes: Collection[str], first: date, last: date) -> bool:
        is_within = self.first_day <= first and last <= self.last_day
        return is_within and set(self.cultivars) == set(classes)


@dataclass(frozen=True)
class Design:
    """A design that comes from the columns of a map or a field book, named as in the dataset."""

    label_column: str
    group_column: str | None
    split_column: str | None
    carried: dict[str, str]  # The Arrow type of each of the user's columns.
    _: KW_ONLY
    split_rules: int = 1  # The first did not record their number.
    balance: Balance | None = None

    @property
    def selection(self) -> NamedSelection | None:
        return None

    @property
    def name_suffix(self) -> str:
        """Returns what the label adds to a dataset's default name."""
        words = "-".join(re.findall("[a-z0-9]+", self.label_column.lower()))[:30]
        return words and f"-by-{words}"

    @property
    def classes_are(self) -> str:
        """Returns what the card calls the classes."""
        return f"values of {escaped(self.label_column)}"

    @property
    def split_rule(self) -> str:
        """Returns how the card explains the split."""
        return split_rule(asdict(self))

    def record(self, classes: Sequence[str]) -> dict[str, Any]:
        """Returns what the design adds to the recipe in `dataset.json`."""
        return {"cultivars": None, "design": asdict(self)}

    def planting(self) -> object | None:
        """Returns the built-in table that the design follows, if it follows one."""
        return None

    def rebuild_options(self, classes: Sequence[str]) -> dict[str, object] | None:
        """Returns the options that make this design again, or None if that needs a user's files."""
        return None
