"""Reading a CSV or an Excel sheet as people save them."""

import csv
import io
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from terraprep.errors import TerraprepError
from terraprep.tables.cells import cell_text, with_decimal_points
from terraprep.tables.sheet import Cell, Sheet, heading_key, heading_keys

EXCEL_SUFFIXES = (".xlsx", ".xlsm")
OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *EXCEL_SUFFIXES, *OTHER_SPREADSHEETS)
MAX_TABLE_BYTES = 256 << 20
MAX_ROWS = 500_000
MAX_CELLS = 20_000_000
MAX_LINE_LETTERS = 1 << 20

_EXCEL_ROWS = 1 << 20  # A spreadsheet may save this many, nearly all of them empty.
_HEADER_WITHIN_ROWS = 50
_Row = tuple[int, list[Cell]]  # A line's number and its cells.


class _Header(NamedTuple):
    known: int  # How many of the expected columns it names.
    filled: int
    line: int

    @property
    def score(self) -> tuple[int, int]:
        return self.known, self.filled


def read_sheet(path: Path, expected: Iterable[str | None], tab: str | None = None) -> Sheet:
    """Reads a table. Its header is the row, maybe below a title, with most `expected` names."""
    if path.suffix.lower() in OTHER_SPREADSHEETS:
        raise TerraprepError(f"{path} is in a format that is not read. Save it as .xlsx or CSV.")
    refuse_size(path, path.stat().st_size)
    if path.suffix.lower() in EXCEL_SUFFIXES:
        return _read_excel(path, heading_keys(expected), tab)
    return parse_csv(path.read_bytes(), str(path), expected)


def parse_csv(data: bytes, name: str, expected: Iterable[str | None]) -> Sheet:
    """Parses CSV, with the delimiter that gives the best header. `name` is for messages."""
    keys = heading_keys(expected)

    def lines() -> Iterator[str]:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
        while line := text.readline(MAX_LINE_LETTERS):
            if len(line) == MAX_LINE_LETTERS:
                raise TerraprepError(f"{name} has a line of over 1 MiB. Give a table of plots.")
            yield line

    def rows(delimiter: str, strict: bool) -> Iterator[_Row]:
        reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
        line = 0
        for row in reader:
            if strict and (reader.line_num > line + 1 or delimiter in "".join(row)):
                _refuse_stray_quote(name, line + 1, row, delimiter, data)
            line = reader.line_num
            yield reader.line_num, [cell_text(cell) for cell in row]

    try:
        headers = {each: _find_header(name, rows(each, False), keys) for each in ",;\t|"}
        delimiter = max(headers, key=lambda each: headers[each].score)
        return _build_sheet(name, rows(delimiter, True), headers[delimiter], delimiter == ";")
    except UnicodeDecodeError:
        raise TerraprepError(f"{name} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except csv.Error as error:
        raise TerraprepError(f"{name} is not CSV ({error}). Look for a stray quote.") from None


def _refuse_stray_quote(
    name: str, line: int, row: Sequence[str], delimiter: str, data: bytes
) -> None:
    """Refuses a ditto mark or open quote that swallows rows, but not a note of several lines."""
    later_lines = (part for cell in row for part in cell.splitlines()[1:])
    most = max((part.count(delimiter) for part in later_lines), default=0)
    has_dittos = any(cell[:1] == cell[-1:] == delimiter for cell in row)
    is_shifted = any(
        cell.startswith(delimiter) or cell.count(delimiter) == (len(row) - 1) * breaks
        for cell in row
        if (breaks := len(cell.splitlines()) - 1) > 0
    )
    if has_dittos or is_shifted or (most and (most >= len(row) - 1 or data.count(b'"') % 2)):
        raise TerraprepError(
            f"{name}, line {line}, opens a quote that takes in other cells. Delete it, or write "
            "out what a ditto mark stands for."
        )


def _read_excel(path: Path, keys: set[str], tab: str | None) -> Sheet:
    import openpyxl

    def rows(worksheet: Any) -> Iterator[_Row]:
        worksheet.reset_dimensions()  # Some programs record them wrongly, which would lose rows.
        for line, row in enumerate(worksheet.iter_rows(values_only=True), 1):
            yield line, [cell_text(cell) for cell in row]

    try:
        with zipfile.ZipFile(path) as parts:
            refuse_size(path, sum(part.file_size for part in parts.infolist()))
        with path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            tabs = {each.title: each for each in book.worksheets}
            named = [title for title in tabs if heading_key(title) == heading_key(tab or title)]
            headers = {title: _find_header(str(path), rows(tabs[title]), keys) for title in named}
            best = max((header.known for header in headers.values()), default=0)
            fitting = [title for title, header in headers.items() if header.known == best]
            if not fitting or (best and len(fitting) > 1):
                raise TerraprepError(
                    f"{path} has the sheets {', '.join(map(repr, fitting or tabs))}. Choose one "
                    "with --sheet (--layer for a map)."
                )
            return _build_sheet(str(path), rows(tabs[fitting[0]]), headers[fitting[0]], False)
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError) as error:
        raise TerraprepError(
            f"{path} cannot be read as Excel ({error}). Save it again as .xlsx or CSV."
        ) from None


def _filled_rows(name: str, rows: Iterator[_Row]) -> Iterator[_Row]:
    """Yields the non-empty rows. Empty cells count towards the limits, as they take time too."""
    filled, cells_read = 0, 0
    for line, cells in rows:
        filled, cells_read = filled + any(cells), cells_read + len(cells)
        if filled > MAX_ROWS or cells_read > MAX_CELLS or line > _EXCEL_ROWS:
            raise TerraprepError(
                f"{name} has over {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Keep only this "
                "trial's rows and the columns that you need."
            )
        if any(cells):
            yield line, cells


def _find_header(name: str, rows: Iterator[_Row], keys: set[str]) -> _Header:
    """Finds the row that is most likely the header. Of two that score alike, the first wins."""
    candidates = [
        _Header(len(heading_keys(cells) & keys), sum(map(bool, cells)), line)
        for line, cells in islice(_filled_rows(name, rows), _HEADER_WITHIN_ROWS)
    ]
    return max(candidates, key=lambda header: header.score, default=_Header(0, 0, 0))


def _build_sheet(name: str, rows: Iterator[_Row], header: _Header, comma_is_decimal: bool) -> Sheet:
    headings = next((cells for line, cells in rows if line == header.line), [])
    if not header.known:
        found = ", ".join(filter(None, headings))[:200] or "nothing"
        raise TerraprepError(
            f"{name} has no header that names a column that is needed. Its fullest row has: "
            f"{found}. Check the header, and any option that names a column."
        )
    twice = [heading for heading, count in Counter(headings).items() if heading and count > 1]
    if twice:
        raise TerraprepError(f"{name} has two columns named {twice[0]!r}. Rename or delete one.")
    columns: dict[str, list[Cell]] = {heading: [] for heading in headings if heading}
    places = []
    padded = ((line, cells + [None] * (len(headings) - len(cells))) for line, cells in rows)
    for line, cells in _filled_rows(name, padded):
        if cells == headings:  # Joined tables repeat their header.
            continue
        if any(cells[len(headings) :]):
            raise TerraprepError(
                f"{name}, line {line}, has more cells than the header. Put quotes around a cell "
                "that holds the separator, or name every column."
            )
        places.append(f"line {line}")
        for heading, cell in zip(headings, cells, strict=False):
            if heading:
                columns[heading].append(cell)
    if not places:
        raise TerraprepError(f"{name} has a header and no rows. Give the whole table.")
    respelt = {h: with_decimal_points(cells, comma_is_decimal) for h, cells in columns.items()}
    return Sheet(name, respelt, places)


def refuse_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise TerraprepError(
            f"{path} holds over {MAX_TABLE_BYTES >> 20} MiB. Keep only this trial's rows and the "
            "columns that you need."
        )
