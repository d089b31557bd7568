"""What a cell's text means, however it was typed or saved."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, time
from typing import Any

from terraprep.tables.sheet import Cell

_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan"}  # `None` can be a treatment.
# A failed formula as spreadsheets write it, in the user's language: #REF!, #¿NOMBRE?, #NV, Err:502.
_ERROR = re.compile(r"#[¡¿]?[^\W\da-z][^\sa-z]{1,14}[!?]|#(NV|N/[BD]|\u041d/\u0414)|Err:\d{3}")
_ACCESSION = re.compile(r"PI[ _-]?(\d+)", re.IGNORECASE | re.ASCII)
_WHOLE = re.compile(r"-?(0|[1-9]\d{0,17})", re.ASCII)
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{1,2})?", re.ASCII)
_COMMA_NUMBER = re.compile(r"-?\d+(,\d+)?([eE][-+]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}", re.ASCII)
_WHOLE_AS_KEY = re.compile(r"0*(\d+)(\.0)?", re.ASCII)


def cell_text(value: Any) -> Cell:
    """Returns a value as tidy text, or None if missing, alike from CSV, Excel or a GIS file."""
    if value is None:
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, datetime) and value.time() == time():
        value = value.date()
    text = " ".join(str(value).replace("\u200b", "").replace("\0", "").split())
    is_missing = text in _MISSING or (text[0] in "#E" and _ERROR.fullmatch(text))
    return None if is_missing else unicodedata.normalize("NFC", text)


def with_decimal_points(cells: list[Cell], comma_is_decimal: bool) -> list[Cell]:
    """Respells a column's decimal commas as points, unless all could be thousands (`1,234`)."""
    texts = set(filter(None, cells))
    if not all(map(_COMMA_NUMBER.fullmatch, texts)):
        return cells
    if not comma_is_decimal and all(_THOUSANDS.fullmatch(text) for text in texts if "," in text):
        return cells
    return [cell and cell.replace(",", ".") for cell in cells]


def infer_type(cells: Sequence[Cell]) -> tuple[str, list[Any]]:
    """Returns a column's Arrow type name and values. `007` stays text, as a number loses zeros."""
    texts = set(filter(None, cells))
    for name, pattern, convert in (("int64", _WHOLE, int), ("double", _NUMBER, float)):
        if all(map(pattern.fullmatch, texts)):
            return name, [None if cell is None else convert(cell) for cell in cells]
    return "string", list(cells)


def unify_spellings(cells: Sequence[Cell]) -> list[Cell]:
    """Unifies names that differ only as `PI 1`, `PI1` and `PI_1` do, or as `a b` and `a_b` do.

    Letter case is kept: the markers `Aa` and `AA` are two classes.
    """
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for cell in filter(None, cells):
        spellings[_name_key(cell)][cell] += 1
    chosen = {
        key: key if _ACCESSION.fullmatch(key) else max(counts, key=lambda s: (counts[s], s))
        for key, counts in spellings.items()
    }
    return [cell and chosen[_name_key(cell)] for cell in cells]


def spelling_key(name: str) -> str:
    """Returns one key for names that a person would take for one. `1-11` and `11-1` differ."""
    if whole := _WHOLE_AS_KEY.fullmatch(name):
        return whole[1]  # Spreadsheets drop the zero of `0101`, and pandas adds `.0`.
    return re.sub(r"(?<!\d) | (?!\d)", "", re.sub(r"(?<!^)[\s_-]+", " ", name.strip())).casefold()


def lookalike_key(name: str) -> str:
    """Returns a looser `spelling_key`, which also passes over accents and a closing full stop."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)).rstrip(".") or name
    key = spelling_key(plain) + "-" * plain.endswith("-")  # The grade `B-` is not `B`.
    return str(float(key)) if _NUMBER.fullmatch(key) else key


def lookalikes(names: Iterable[str]) -> list[list[str]]:
    """Returns the groups of different names that are probably spellings of one."""
    by_key = defaultdict(list)
    for name in sorted(set(names)):
        by_key[lookalike_key(name)].append(name)
    return [alike for alike in by_key.values() if len(alike) > 1]


def natural_order(name: str) -> list[tuple[int, str]]:
    """Returns a sort key that puts `rep 2` before `rep 10`."""
    parts = re.split(r"([0-9]+)", name)
    return [(len(part) if n % 2 else 0, part.casefold()) for n, part in enumerate(parts)]


def _name_key(name: str) -> str:
    accession = _ACCESSION.fullmatch(name)
    return f"PI_{accession[1]}" if accession else name.replace(" ", "_")
