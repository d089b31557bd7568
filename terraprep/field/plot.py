"""A field: its plots, their labels and their split."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from terraprep.errors import TerraprepError
from terraprep.field.design import Design
from terraprep.field.trial import Trial
from terraprep.geometry.layout import Layout

if TYPE_CHECKING:
    from terraprep.field.site import Site

Split = Literal["train", "test"]


@dataclass(frozen=True, slots=True)
class Plot:
    """One plot, and what grew in it."""

    name: str
    range: int | None
    column: int | None
    cultivar: str | None
    label: str | None
    border: bool = False
    doubtful: bool = False
    split: Split | None = None
    carried: dict[str, Any] = field(default_factory=dict)  # The user's other columns.


@dataclass(frozen=True, eq=False)
class Field:
    """Plots and their outlines, in one order. A plot is referred to by its place in that order."""

    plots: list[Plot]
    layout: Layout
    classes: tuple[str, ...]
    design: Design
    site: "Site"
    trial: Trial | None = None  # What the split was made from, unless it is built in or stored.
    split_notes: tuple[str, ...] = ()  # Those of a recipe's notes that hold only for this split.

    @cached_property
    def labels(self) -> list[int | None]:
        """Returns each plot's class number, or None for a plot that is not selected."""
        numbers: dict[str | None, int] = {name: number for number, name in enumerate(self.classes)}
        return [
            numbers.get(plot.label) if plot.split and not plot.border else None
            for plot in self.plots
        ]

    @cached_property
    def selected(self) -> list[int]:
        """Returns the plots that are to be cropped."""
        return [plot for plot, label in enumerate(self.labels) if label is not None]


class NoSplit(TerraprepError):
    """Labelled plots that cannot be given a new split. A stored dataset may have one for them."""

    def __init__(self, message: str, unsplit: Field, notes: list[str]) -> None:
        super().__init__(message)
        self.unsplit, self.notes = unsplit, notes
