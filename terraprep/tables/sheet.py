"""A table of text, and the names of its columns as users type them."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from terraprep.errors import TerraprepError
from terraprep.wording import first_few

Cell = str | None


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str  # For messages.
    columns: dict[str, list[Cell]]
    places: list[str]  # Of each row, such as `line 12`.
    notes: tuple[str, ...] = ()  # What was decided in reading it.
    crs: str | None = None  # For a map: the CRS in which it was drawn, as WKT.

    def find(self, *headings: str) -> str | None:
        """Returns the first of these columns that exists, in any letter case and spacing."""
        for heading in headings:
            if heading in self.columns:
                return heading
            alike = [name for name in self.columns if heading_key(name) == heading_key(heading)]
            if len(alike) > 1:
                raise TerraprepError(
                    f"{self.name} has columns {' and '.join(map(repr, alike))}, and {heading!r} "
                    "could be either. Type the name exactly, or rename one."
                )
            if alike:
                return alike[0]
        return None

    def is_remark(self, row: int) -> bool:
        """Returns whether a row has only one text of several words, as a note under a table has."""
        texts = {cell for cells in self.columns.values() if (cell := cells[row])}
        return len(texts) == 1 and " " in texts.pop()

    def require(self, heading: str, option: str) -> str:
        """Returns a column's own heading, or raises with the choices for `option`."""
        if found := self.find(heading):
            return found
        close = difflib.get_close_matches(heading, self.columns, 3)
        listed = ", ".join(first_few(dict.fromkeys([*close, *self.columns]), 30))
        raise TerraprepError(
            f"{self.name} has no column {heading!r}. Give {option} one of: {listed}."
        )


def heading_key(heading: str) -> str:
    return re.sub(r"[\s_.-]", "", heading).casefold()


def heading_keys(headings: Iterable[str | None]) -> set[str]:
    return {heading_key(heading) for heading in headings if heading}
