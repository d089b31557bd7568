"""Reading a CSV or an Excel sheet as people save them."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from terraprep.errors import TerraprepError
from terraprep.field.cells import cell_text, with_decimal_points
from terraprep.field.sheet import Cell, Sheet, heading_key, heading_keys

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
EXCEL_SUFFIXES = (".xlsx", ".xlsm")
OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")
MAX_TABLE_BYTES = 256 << 20
MAX_ROWS = 500_000
MAX_CELLS = 20_000_000

_HEADER_WITHIN = 50
_Row = tuple[int, list[Cell]]  # With its line.


def read_sheet(path: Path, expected: Iterable[str | None], tab: str | None = None) -> Sheet:
    """The header is the row that names most of the `expected` columns; a title may be above it."""
    keys = heading_keys(expected)
    if path.suffix.lower() in OTHER_SPREADSHEETS:
        raise TerraprepError(f"{path} is in a format that is not read. Save it as .xlsx or CSV.")
    _refuse_size(path, path.stat().st_size)
    if path.suffix.lower() in EXCEL_SUFFIXES:
        return _read_excel(path, keys, tab)
    try:
        return parse_csv(path.read_bytes(), str(path), keys)
    except csv.Error as error:
        raise TerraprepError(f"{path} is not CSV ({error}). Look for a stray quote.") from None


def parse_csv(data: bytes, name: str, keys: set[str]) -> Sheet:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise TerraprepError(f"{name} is not UTF-8 text. Save it as CSV UTF-8.") from None

    def rows(delimiter: str, strict: bool) -> Iterator[_Row]:
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        line = 0
        for row in reader:
            if strict and reader.line_num > line + 1:
                _refuse_stray_quote(name, line + 1, row, delimiter, text)
            line = reader.line_num
            yield reader.line_num, [cell_text(cell) for cell in row]

    headers = {delimiter: _header(rows(delimiter, False), keys) for delimiter in ",;\t|"}
    delimiter = max(headers, key=lambda delimiter: headers[delimiter][0])
    return _sheet(name, rows(delimiter, True), headers[delimiter], keys, delimiter == ";")


def _refuse_stray_quote(
    name: str, line: int, row: Sequence[str], delimiter: str, text: str
) -> None:
    """A note may span lines. A ditto mark, or a quote that never ends, swallows whole rows."""
    later_lines = (part for cell in row for part in cell.splitlines()[1:])
    most = max((part.count(delimiter) for part in later_lines), default=0)
    if most and (most >= len(row) - 1 or text.count('"') % 2):
        raise TerraprepError(
            f"{name}, line {line}, opens a quote that takes in the rows below it. Delete it."
        )


def _read_excel(path: Path, keys: set[str], tab: str | None) -> Sheet:
    import openpyxl

    def rows(worksheet: Any) -> Iterator[_Row]:
        worksheet.reset_dimensions()  # Some programs record them wrongly, which would lose rows.
        for line, row in enumerate(worksheet.iter_rows(values_only=True), 1):
            yield line, [cell_text(cell) for cell in row]

    try:
        with zipfile.ZipFile(path) as parts:
            _refuse_size(path, sum(part.file_size for part in parts.infolist()))
        with path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            tabs = {each.title: each for each in book.worksheets}
            named = [title for title in tabs if heading_key(title) == heading_key(tab or title)]
            headers = {title: _header(rows(tabs[title]), keys) for title in named}
            best = max((score[0] for score, _ in headers.values()), default=0)
            fitting = [title for title, (score, _) in headers.items() if score[0] == best]
            if not fitting or (best and len(fitting) > 1):
                raise TerraprepError(
                    f"{path} has the sheets {', '.join(map(repr, fitting or tabs))}. Choose one "
                    "with --sheet (--layer for a map)."
                )
            return _sheet(str(path), rows(tabs[fitting[0]]), headers[fitting[0]], keys, False)
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError) as error:
        raise TerraprepError(
            f"{path} cannot be read as Excel ({error}). Save it again as .xlsx or CSV."
        ) from None


def _header(rows: Iterator[_Row], keys: set[str]) -> tuple[tuple[int, int], int]:
    """The likeliest header's score and line."""
    filled = ((line, cells) for line, cells in rows if any(cells))
    scores = [
        ((len(heading_keys(cells) & keys), sum(map(bool, cells))), -line)
        for line, cells in islice(filled, _HEADER_WITHIN)
    ]
    score, line = max(scores, default=((0, 0), 0))
    return score, -line


def _sheet(
    name: str,
    rows: Iterator[_Row],
    header: tuple[tuple[int, int], int],
    keys: set[str],
    comma_is_decimal: bool,
) -> Sheet:
    (named, _), header_line = header
    headings = next((cells for line, cells in rows if line == header_line), [])
    if not named:
        found = ", ".join(filter(None, headings))[:200] or "nothing"
        raise TerraprepError(
            f"{name} has no header that names a column asked for or shared with the map. Its "
            f"fullest row has: {found}. Check the header, --label and --join."
        )
    twice = [heading for n, heading in enumerate(headings) if heading and heading in headings[:n]]
    if twice:
        raise TerraprepError(f"{name} has two columns named {twice[0]!r}. Rename or delete one.")
    columns: dict[str, list[Cell]] = {heading: [] for heading in headings if heading}
    places = []
    for line, cells in rows:
        if not any(cells) or cells == headings:  # Joined tables repeat their header.
            continue
        if any(cells[len(headings) :]):
            raise TerraprepError(
                f"{name}, line {line}, has more cells than the header. Put quotes around a cell "
                "that holds the separator, or name every column."
            )
        places.append(f"line {line}")
        if len(places) > MAX_ROWS or len(places) * len(columns) > MAX_CELLS:
            raise TerraprepError(
                f"{name} has over {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Keep only this "
                "trial's rows and the columns that you need."
            )
        for heading, cell in zip(headings, cells + [None] * len(headings), strict=False):
            if heading:
                columns[heading].append(cell)
    if not places:
        raise TerraprepError(f"{name} has a header and no rows. Give the whole table.")
    respelt = {h: with_decimal_points(cells, comma_is_decimal) for h, cells in columns.items()}
    return Sheet(name, respelt, places)


def _refuse_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise TerraprepError(
            f"{path} holds over {MAX_TABLE_BYTES >> 20} MiB. Keep only this trial's rows and the "
            "columns that you need."
        )
