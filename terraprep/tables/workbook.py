"""Reading one sheet of an Excel or OpenDocument workbook."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import loky
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from terraprep.errors import TerraprepError
from terraprep.tables.cells import cell_text
from terraprep.tables.rows import (
    MAX_CELLS,
    Header,
    Row,
    build_sheet,
    find_header,
    refuse_size,
    too_many_cells,
)
from terraprep.tables.sheet import Cell, Sheet, heading_key

_ODF = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

_Merge = tuple[tuple[int, int], tuple[int, int]]  # Its first and last cell, counted from 0.


class _Tab(NamedTuple):
    cells: CalamineSheet
    merges: list[_Merge]


def read_workbook(path: Path, keys: set[str], essential: set[str], tab: str | None) -> Sheet:
    """Reads the sheet named `tab`, or else the only visible sheet whose header fits `keys`."""
    # Calamine holds a sheet's whole rectangle, so one far cell can take gigabytes. Where they are
    # refused it aborts its process, which must not be the user's.
    with loky.ProcessPoolExecutor(1) as pool:
        try:
            sheet: Sheet = pool.submit(_read, path, keys, essential, tab).result()
        except BrokenExecutor:
            raise TerraprepError(
                f"{path} does not fit in memory. Delete any cell far outside its table, or save "
                "the sheet as CSV."
            ) from None
    return sheet


def _read(path: Path, keys: set[str], essential: set[str], tab: str | None) -> Sheet:
    try:
        odf_merges = None
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as parts:
                refuse_size(path, sum(part.file_size for part in parts.infolist()))
                if "content.xml" in parts.namelist():
                    odf_merges = _odf_merges(parts)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)

        def load(title: str) -> _Tab:
            cells = book.get_sheet_by_name(title, load_merged_cells=odf_merges is None)
            merges = cells.merged_cell_ranges if odf_merges is None else odf_merges[title]
            return _Tab(cells, merges)

        headers = {}
        for title in _offered(path, book, tab):
            loaded = load(title)
            headers[title] = find_header(str(path), _rows(loaded, header_line=None), keys)
        fitting = _fitting(headers, essential)
        if len(fitting) > 1 or (not fitting and tab is None and len(book.sheet_names) > 1):
            raise _choose(path, fitting or book.sheet_names)
        title = next(iter(fitting or headers))
        loaded = loaded if loaded.cells.name == title else load(title)
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, ValueError) as error:
        raise TerraprepError(
            f"{path} cannot be read as a workbook ({error}). Save the sheet as CSV."
        ) from None
    name, header = f"{path} (sheet {title!r})", headers[title]
    if loaded.cells.height * loaded.cells.width > MAX_CELLS:
        raise too_many_cells(name)
    return build_sheet(name, _rows(loaded, header.line), header, comma_is_decimal=False)


def _offered(path: Path, book: CalamineWorkbook, tab: str | None) -> list[str]:
    """Returns the sheets to choose from. A hidden sheet is read only when it is named."""
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    titles = [each.name for each in sheets]
    if tab is None:
        offered = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    elif tab in titles:
        offered = [tab]
    else:
        offered = [title for title in titles if heading_key(title) == heading_key(tab)]
    if not offered:
        raise _choose(path, titles)
    return offered


def _fitting(headers: dict[str, Header], essential: set[str]) -> list[str]:
    """Returns the sheets with an essential column and another, or else those with any known one.

    To name more columns does not make a sheet the right one: last year's may be the fuller.
    """
    known = {title: header.known for title, header in headers.items() if header.known}
    whole = [title for title, keys in known.items() if keys & essential and keys - essential]
    return whole or list(known)


def _choose(path: Path, titles: list[str]) -> TerraprepError:
    return TerraprepError(
        f"{path} has the sheets {', '.join(map(repr, titles))}. Choose one with --sheet (--layer "
        "for a map)."
    )


def _rows(tab: _Tab, header_line: int | None) -> Iterator[Row]:
    """Yields a sheet's rows, with a merged cell's value in each cell that it covers.

    Down to the header only its first column is filled, so that a wide heading names one column.
    """
    margin = tab.cells.start[1] if tab.cells.start else 0  # Empty columns, which are left out.
    starting = defaultdict(list)
    for (top, left), (bottom, right) in tab.merges:
        if margin <= left < margin + tab.cells.width:
            starting[top].append((bottom, left - margin, min(right - margin + 1, tab.cells.width)))
    spread: list[tuple[int, int, list[Cell]]] = []
    for row, values in enumerate(tab.cells.iter_rows()):
        cells = [None if value == "" else cell_text(value) for value in values]
        is_body = header_line is not None and row >= header_line
        spread = [each for each in spread if each[0] >= row] + [
            (bottom, left, [cells[left]] * (end - left if is_body else 1))
            for bottom, left, end in starting.get(row, ())
        ]
        if any(cells):  # Otherwise it only makes the row above taller.
            for _, left, copies in spread:
                cells[left : left + len(copies)] = copies
        yield row + 1, cells


def _odf_merges(parts: zipfile.ZipFile) -> dict[str, list[_Merge]]:
    """Returns the merged cells of each OpenDocument sheet, which calamine does not report."""
    merges: dict[str, list[_Merge]] = defaultdict(list)
    found: list[_Merge] = []
    row = column = 0
    with parts.open("content.xml") as content:
        for _, element in ElementTree.iterparse(content):
            kind = element.tag.removeprefix(_ODF)
            if kind in ("table-cell", "covered-table-cell"):
                down, across = _number(element, "rows-spanned"), _number(element, "columns-spanned")
                if down * across > 1:
                    found.append(((row, column), (row + down - 1, column + across - 1)))
                column += _number(element, "columns-repeated")
            elif kind == "table-row":
                row, column = row + _number(element, "rows-repeated"), 0
            elif kind == "table":
                merges[element.get(f"{_ODF}name", "")], found, row = found, [], 0
            element.clear()
    return merges


def _number(element: ElementTree.Element, of: str) -> int:
    return int(element.get(f"{_ODF}number-{of}", 1))
