"""Choosing the encoding of a table that does not declare one, without garbling a label."""

import codecs
from collections.abc import Mapping
from dataclasses import replace

from terraprep.errors import TerraprepError
from terraprep.tables.sheet import Sheet, heading_key

# Western, Central European, Turkish and Baltic. They give one byte to different letters, such as
# ø and ř, and a list of names does not say which is meant.
_LATIN = ["cp1252", "cp1250", "cp1254", "cp1257"]
# Excel's "Macintosh" and "MS-DOS" CSV. They keep letters where Windows keeps punctuation.
_OLDER = ["mac_roman", "cp850"]
_OTHERS = [
    *("utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "gbk", "cp949", "cp950"),
]


def likely_encodings(data: bytes, name: str, remedy: str) -> list[str]:
    """Returns the encodings that `data` may be in, with the likeliest first."""
    try:
        data.decode()
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        written = _LATIN + _OLDER + _OTHERS
        matches = list(from_bytes(data, cp_isolation=written, preemptive_behaviour=False))
    else:
        return ["utf-8-sig"]
    if not matches or data.startswith(codecs.BOM_UTF8):
        raise TerraprepError(f"{name} is not text in any one encoding. {remedy}")
    if matches[0].bom:
        return [matches[0].encoding]
    least = min(match.chaos for match in matches)
    best = {each for m in matches if m.chaos == least for each in m.could_be_from_charset}
    if best.isdisjoint(_LATIN):
        return [match.encoding for match in matches]
    letters = _letters(data, _LATIN[0])
    return _LATIN + [each for each in _OLDER if each in best and _letters(data, each) > letters]


def _letters(data: bytes, encoding: str) -> int:
    return sum(letter.isalpha() for letter in bytes(set(data)).decode(encoding, "replace"))


def agreed_reading(readings: Mapping[str, Sheet], keys: set[str], remedy: str) -> Sheet:
    """Returns the first reading of a table, unless another differs in a column of `keys`."""
    (encoding, sheet), *others = readings.items()
    for other_encoding, other in others:
        for (heading, ours), theirs in zip(
            sheet.columns.items(), other.columns.values(), strict=False
        ):
            if heading_key(heading) not in keys:
                continue
            for place, cell, other_cell in zip(sheet.places, ours, theirs, strict=False):
                if cell != other_cell:
                    raise TerraprepError(
                        f"{sheet.name} does not name its encoding, so the {heading} of {place} "
                        f"could be {cell!r} ({encoding}) or {other_cell!r} ({other_encoding}). "
                        f"{remedy}"
                    )
    if encoding.startswith("utf"):
        return sheet
    note = f"{sheet.name} does not name its encoding, and is read as {encoding}."
    return replace(sheet, notes=(*sheet.notes, note))
