"""A field: its plots, their labels and their split."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from terraprep.geometry.layout import Layout

Split = Literal["train", "test"]


@dataclass(frozen=True, slots=True)
class Plot:
    name: str
    range: int | None
    column: int | None
    cultivar: str | None
    label: str | None
    border: bool = False
    doubtful: bool = False
    split: Split | None = None
    carried: dict[str, Any] = field(default_factory=dict)  # The user's other columns.


@dataclass(frozen=True, slots=True)
class Design:
    """How a user's plots were labelled and split. Columns are named as in the dataset."""

    label_column: str
    group_column: str | None
    split_column: str | None
    carried: dict[str, str]  # Each column's Arrow type.


@dataclass(frozen=True, eq=False)
class Field:
    plots: list[Plot]
    layout: Layout
    classes: tuple[str, ...]
    design: Design | None = None  # None for a season as it is built in.

    @cached_property
    def labels(self) -> list[int | None]:
        """Each plot's class number; None for a plot that is not selected."""
        numbers: dict[str | None, int] = {name: number for number, name in enumerate(self.classes)}
        return [
            numbers.get(plot.label) if plot.split and not plot.border else None
            for plot in self.plots
        ]

    @cached_property
    def selected(self) -> list[int]:
        return [plot for plot, label in enumerate(self.labels) if label is not None]
