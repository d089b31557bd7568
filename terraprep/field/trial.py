"""What a split needs to know of a field."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from terraprep.field.links import Link, components, links_by_kind
from terraprep.geometry.ground import Points
from terraprep.tables.sheet import Cell

Sides = dict[int, bool]  # Whether each plot is for training. A plot left out is absent.


@dataclass(frozen=True, slots=True)
class SplitColumn:
    """The column of `--split-by`, and the values of `--test-on`."""

    heading: str
    cells: Sequence[Cell]
    test_on: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A field's plots, which are given by number, and what ties them together."""

    names: Sequence[str]
    label_heading: str
    labels: dict[int, str]  # Of the plots that may be used.
    groups: dict[int, str]
    centres: Points
    touching: Sequence[Link]
    rows: Sequence[Link]  # Polygons that are rows of one plot.
    maybe_rows: Sequence[Link]  # Those that could be, or could be neighbours by chance.
    treatments: dict[str, Sequence[Cell]]  # First those that a straight line most easily follows.
    by: SplitColumn | None

    @cached_property
    def twins(self) -> list[Link]:
        """Returns the pairs that touch and share a label, which never go to different sides."""
        labels = self.labels
        return [(a, b) for a, b in self.touching if a in labels and labels[a] == labels.get(b)]

    @cached_property
    def ties(self) -> list[Link]:
        """Returns the pairs that stay together unless that leaves their class lopsided."""
        return [*self.twins, *(link for link in self.maybe_rows if set(link) <= self.labels.keys())]

    @cached_property
    def whole_plots(self) -> list[list[int]]:
        """Returns the polygons of each plot."""
        return components(self.labels, self.rows)

    def units(self, links: Sequence[Link]) -> list[list[int]]:
        """Returns the sets that share a plot, a group or one of these links."""
        return components(self.labels, [*self.rows, *links_by_kind(self.groups.items()), *links])
