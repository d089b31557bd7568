"""Writing one workbook in each format that spreadsheets save."""

from dataclasses import dataclass
from datetime import date

import openpyxl
import xlwt
from odf import opendocument, style, table, text

FORMATS = [".xlsx", ".xls", ".ods"]


@dataclass
class Tab:
    rows: list
    merges: tuple = ()  # Each is (top, bottom, left, right), counted from 0.
    hidden: bool = False


def write_book(path, **tabs):
    {".xlsx": _write_xlsx, ".xls": _write_xls, ".ods": _write_ods}[path.suffix](path, tabs)
    return path


def _write_xlsx(path, tabs):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, tab in tabs.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if tab.hidden else "visible"
        for row in tab.rows:
            sheet.append(list(row))
        for top, bottom, left, right in tab.merges:
            sheet.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.active = [tab.hidden for tab in tabs.values()].index(False)
    book.save(path)


def _write_xls(path, tabs):
    book = xlwt.Workbook()
    for title, tab in tabs.items():
        sheet = book.add_sheet(title)
        sheet.visibility = int(tab.hidden)
        for line, row in enumerate(tab.rows):
            for column, value in enumerate(row):
                if str(value).startswith("#"):
                    sheet.row(line).set_cell_error(column, value.replace("#N/A", "#N/A!"))
                elif isinstance(value, date):
                    sheet.write(line, column, value, xlwt.easyxf(num_format_str="YYYY-MM-DD"))
                elif value is not None:
                    sheet.write(line, column, value)
        sheet.merged_ranges.extend(tab.merges)
    book.save(path)


def _write_ods(path, tabs):
    book = opendocument.OpenDocumentSpreadsheet()
    for name, display in (("shown", "true"), ("hidden", "false")):
        look = style.Style(name=name, family="table")
        look.addElement(style.TableProperties(display=display))
        book.automaticstyles.addElement(look)
    for title, tab in tabs.items():
        sheet = table.Table(name=title, stylename="hidden" if tab.hidden else "shown")
        for line, values in enumerate(tab.rows):
            sheet.addElement(row := table.TableRow())
            for column, value in enumerate(values):
                row.addElement(_ods_cell(value, line, column, tab.merges))
            row.addElement(table.TableCell(numbercolumnsrepeated=1000))  # As LibreOffice pads.
        sheet.addElement(rest := table.TableRow(numberrowsrepeated=1_000_000))
        rest.addElement(table.TableCell(numbercolumnsrepeated=1024))
        book.spreadsheet.addElement(sheet)
    book.save(path)


def _ods_cell(value, line, column, merges):
    kind = {}
    for top, bottom, left, right in merges:
        if (line, column) == (top, left):
            kind = {"numberrowsspanned": bottom - top + 1, "numbercolumnsspanned": right - left + 1}
        elif top <= line <= bottom and left <= column <= right:
            return table.CoveredTableCell()
    if isinstance(value, bool):
        kind |= {"valuetype": "boolean", "booleanvalue": str(value).lower()}
    elif isinstance(value, date):
        kind |= {"valuetype": "date", "datevalue": value.isoformat()}
    elif isinstance(value, int | float):
        kind |= {"valuetype": "float", "value": value}
    elif value is not None:
        kind |= {"valuetype": "string"}
    cell = table.TableCell(**kind)
    if value is not None:
        cell.addElement(text.P(text=str(value)))
    return cell
