"""Finding the header among a file's rows, and making a table of the rows below it."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from terraprep.errors import TerraprepError
from terraprep.tables.cells import with_decimal_points
from terraprep.tables.sheet import Cell, Sheet, heading_keys

MAX_TABLE_BYTES = 256 << 20
MAX_ROWS = 500_000
MAX_CELLS = 20_000_000

_EXCEL_ROWS = 1 << 20  # A spreadsheet may save this many, nearly all of them empty.
_HEADER_WITHIN_ROWS = 50

Row = tuple[int, list[Cell]]  # A line's number and its cells.


class Header(NamedTuple):
    known: set[str]  # The keys of the expected columns that it names.
    cells: list[Cell]
    line: int

    @property
    def score(self) -> tuple[int, int]:
        return len(self.known), sum(map(bool, self.cells))


def find_header(name: str, rows: Iterator[Row], keys: set[str]) -> Header:
    """Finds the row that is most likely the header. Of two that score alike, the first wins."""
    candidates = [
        Header(heading_keys(cells) & keys, cells, line)
        for line, cells in islice(_filled_rows(name, rows), _HEADER_WITHIN_ROWS)
    ]
    return max(candidates, key=lambda header: header.score, default=Header(set(), [], 0))


def build_sheet(name: str, rows: Iterator[Row], header: Header, comma_is_decimal: bool) -> Sheet:
    """Returns the table under `header`. Cells with no heading are notes, and no part of it."""
    headings = header.cells
    if not header.known:
        found = ", ".join(filter(None, headings))[:200] or "nothing"
        raise TerraprepError(
            f"{name} has no header that names a column that is needed. Its fullest row has: "
            f"{found}. Check the header, and any option that names a column."
        )
    twice = [heading for heading, count in Counter(headings).items() if heading and count > 1]
    if twice:
        raise TerraprepError(f"{name} has two columns named {twice[0]!r}. Rename or delete one.")
    named = {heading: place for place, heading in enumerate(headings) if heading}
    columns: dict[str, list[Cell]] = {heading: [] for heading in named}
    places, names = [], list(named)
    below = (row for row in rows if row[0] > header.line)
    padded = ((line, cells + [None] * (len(headings) - len(cells))) for line, cells in below)
    for line, cells in _filled_rows(name, padded):
        if any(cells[len(headings) :]):
            raise TerraprepError(
                f"{name}, line {line}, has more cells than the header. Put quotes around a cell "
                "that holds the separator, or name every column."
            )
        own = [cells[place] for place in named.values()]
        if any(own) and own != names:  # Joined tables repeat their header.
            places.append(f"line {line}")
            for column, cell in zip(columns.values(), own, strict=True):
                column.append(cell)
    if not places:
        raise TerraprepError(f"{name} has a header and no rows. Give the whole table.")
    respelt = {h: with_decimal_points(cells, comma_is_decimal) for h, cells in columns.items()}
    return Sheet(name, respelt, places)


def refuse_size(path: Path, size: int) -> None:
    """Refuses a table or a map of more bytes than the limit."""
    if size > MAX_TABLE_BYTES:
        raise TerraprepError(
            f"{path} holds over {MAX_TABLE_BYTES >> 20} MiB. Keep only this trial's rows and the "
            "columns that you need."
        )


def too_many_cells(name: str) -> TerraprepError:
    """Returns the error for a table that is past the limit on rows or on cells."""
    return TerraprepError(
        f"{name} has over {MAX_ROWS:,} rows or {MAX_CELLS:,} cells, counting empty cells. Keep "
        "only this trial's rows and the columns that you need."
    )


def _filled_rows(name: str, rows: Iterator[Row]) -> Iterator[Row]:
    """Yields the non-empty rows. Empty cells count towards the limits, as they take time too."""
    filled, cells_read = 0, 0
    for line, cells in rows:
        filled, cells_read = filled + any(cells), cells_read + len(cells)
        if filled > MAX_ROWS or cells_read > MAX_CELLS or line > _EXCEL_ROWS:
            raise too_many_cells(name)
        if any(cells):
            yield line, cells
