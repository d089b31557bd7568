"""Writing CSV whose text a spreadsheet cannot mistake for a formula."""

import csv
import io
from collections.abc import Iterable, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_bytes(
    header: Sequence[str] | None, rows: Iterable[Iterable[object]], delimiter: str = ","
) -> bytes:
    """Returns CSV, with an apostrophe before text that a spreadsheet would run as a formula."""
    text = io.StringIO()
    lines = (header, *rows) if header else rows
    csv.writer(text, delimiter=delimiter).writerows(map(_cell, row) for row in lines)
    return text.getvalue().encode()


def _cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
