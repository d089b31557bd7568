"""Reading a CSV file or a workbook as people save them."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from terraprep.errors import TerraprepError
from terraprep.tables.cells import cell_text
from terraprep.tables.encoding import agreed_reading, likely_encodings
from terraprep.tables.rows import Header, Row, build_sheet, find_header, refuse_size
from terraprep.tables.sheet import Sheet, heading_keys

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_UNREAD = (".xlsb", ".numbers")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *_WORKBOOKS, *_UNREAD)
MAX_LINE_LETTERS = 1 << 20

_SAVE_AS_UTF8 = "Save it as CSV UTF-8."


def read_sheet(
    path: Path,
    expected: Iterable[str | None],
    tab: str | None = None,
    essential: Sequence[str] = (),
) -> Sheet:
    """Reads a table. Its header is the row, maybe below a title, with most `expected` names.

    Of a workbook's sheets, those with an `essential` column come first. By default that is the
    first of `expected`, which should be the label.
    """
    if path.suffix.lower() in _UNREAD:
        raise TerraprepError(f"{path} is in a format that is not read. Save it as .xlsx or CSV.")
    refuse_size(path, path.stat().st_size)
    if path.suffix.lower() not in _WORKBOOKS:
        return parse_csv(path.read_bytes(), str(path), expected)
    from terraprep.tables.workbook import read_workbook  # Most runs need neither of its libraries.

    names = list(expected)
    return read_workbook(path, heading_keys(names), heading_keys(essential or names[:1]), tab)


def parse_csv(data: bytes, name: str, expected: Iterable[str | None]) -> Sheet:
    """Parses CSV, with the delimiter that gives the best header. `name` is for messages."""
    keys = heading_keys(expected)

    def lines(encoding: str) -> Iterator[str]:
        text = io.TextIOWrapper(io.BytesIO(data), encoding, "replace", newline="")
        while line := text.readline(MAX_LINE_LETTERS):
            if len(line) == MAX_LINE_LETTERS:
                raise TerraprepError(f"{name} has a line of over 1 MiB. Give a table of plots.")
            yield line

    def rows(encoding: str, delimiter: str, strict: bool) -> Iterator[Row]:
        reader = csv.reader(lines(encoding), delimiter=delimiter, skipinitialspace=True)
        line = 0
        for row in reader:
            if strict and (reader.line_num > line + 1 or delimiter in "".join(row)):
                _refuse_stray_quote(name, line + 1, row, delimiter, data)
            line = reader.line_num
            yield reader.line_num, [cell_text(cell) for cell in row]

    def layout(encoding: str) -> tuple[str, Header]:
        headers = {each: find_header(name, rows(encoding, each, False), keys) for each in ",;\t|"}
        return max(headers.items(), key=lambda pair: pair[1].score)

    try:
        layouts = {each: layout(each) for each in likely_encodings(data, name, _SAVE_AS_UTF8)}
        # A heading that the user has typed, such as `año`, rules out the encodings that lack it.
        most = max(len(header.known) for _, header in layouts.values())
        readings = {
            encoding: build_sheet(name, rows(encoding, delimiter, True), header, delimiter == ";")
            for encoding, (delimiter, header) in layouts.items()
            if len(header.known) == most
        }
    except csv.Error as error:
        raise TerraprepError(f"{name} is not CSV ({error}). Look for a stray quote.") from None
    return agreed_reading(readings, keys, _SAVE_AS_UTF8)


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
