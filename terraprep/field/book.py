"""Joining a field book to the plots."""

from collections import defaultdict
from collections.abc import Sequence

from terraprep.errors import TerraprepError
from terraprep.tables.cells import spelling_key
from terraprep.tables.sheet import Cell, Sheet, heading_key
from terraprep.wording import in_brief

PLOT_HEADINGS = ("plot", "plot_id", "plot_name", "plot_number", "plot_no")

_Key = tuple[Cell, ...]


def join_book(
    plots: Sheet, book: Sheet, join: Sequence[str], plot_id: str | None, label: str
) -> tuple[Sheet, list[str]]:
    """Returns the plots with the book's columns, and notes. In a shared column the book wins."""
    pairs = _named_pairs(plots, book, join) if join else _likely_pairs(plots, book, plot_id, label)
    on = " and ".join(theirs for _, theirs in pairs)
    rows, unused = _matching_rows(plots, book, pairs)
    notes = [f"{book.name} is joined by {on}."]
    if unused:
        places = in_brief(unused)
        # Spare rows are harmless while every plot has one; otherwise they are likely misspelt.
        if None in rows:
            bare = rows.index(None)
            example = _shown(tuple(plots.columns[ours][bare] for ours, _ in pairs))
            raise TerraprepError(
                f"Rows of {book.name} match no plot by {on}: {places}. Plots with no row have "
                f"values such as {example}. Correct or delete those rows, or choose --join."
            )
        notes.append(f"Rows of {book.name} that match no plot, and are not used: {places}.")
    columns = dict(plots.columns)
    for heading, cells in book.columns.items():
        if heading in (theirs for _, theirs in pairs):
            continue
        ours = plots.find(heading) or heading
        earlier = columns.get(ours) or [None] * len(rows)
        columns[ours] = [
            old if row is None else cells[row] for old, row in zip(earlier, rows, strict=True)
        ]
        if changed := sum(map(_is_changed, earlier, columns[ours])):
            notes.append(f"{book.name} changes {ours} in {changed:,} of the map's rows.")
        if ours in plots.columns and (kept := rows.count(None)):
            notes.append(f"{kept:,} plots have no row in {book.name}, and keep the map's {ours}.")
    return Sheet(f"{plots.name} with {book.name}", columns, plots.places), notes


def _is_changed(old: Cell, new: Cell) -> bool:
    if not (old and new):
        return bool(old)
    return spelling_key(old) != spelling_key(new) or (old != new and old.lower() == new.lower())


def _named_pairs(plots: Sheet, book: Sheet, join: Sequence[str]) -> list[tuple[str, str]]:
    names = ((ours, theirs or ours) for ours, _, theirs in (j.partition("=") for j in join))
    return [(plots.require(o, "--join"), book.require(t, "--join")) for o, t in names]


def _likely_pairs(
    plots: Sheet, book: Sheet, plot_id: str | None, label: str
) -> list[tuple[str, str]]:
    """Guesses the columns to join by, as pairs of the map's heading and the book's."""
    shared = {ours: theirs for theirs in book.columns if (ours := plots.find(theirs))}
    others = [ours for ours in shared if heading_key(ours) != heading_key(label)]
    # A book's plot numbers are not a season's plot names, so range and column come first.
    candidates = [[plot_id] if plot_id else [], ["range", "column"], *([h] for h in PLOT_HEADINGS)]
    for headings in [*candidates, ["row", "column"], others if len(others) == 1 else []]:
        found = [ours for heading in headings if (ours := plots.find(heading)) in shared]
        if headings and len(found) == len(headings):
            return [(ours, shared[ours]) for ours in found if ours]
    raise TerraprepError(
        f"It is not clear which column ties {book.name} to the plots. The book has "
        f"{in_brief(book.columns)}; the plots have {in_brief(plots.columns)}. Give --join COLUMN, "
        "or --join MAP_COLUMN=BOOK_COLUMN."
    )


def _matching_rows(
    plots: Sheet, book: Sheet, pairs: list[tuple[str, str]]
) -> tuple[list[int | None], list[str]]:
    """Returns each plot's row in the book, and the places of the rows that match no plot."""
    ours = list(zip(*(plots.columns[heading] for heading, _ in pairs), strict=True))
    theirs = list(zip(*(book.columns[heading] for _, heading in pairs), strict=True))
    spellings: dict[_Key, set[_Key]] = defaultdict(set)
    for key in ours:
        spellings[_loose(key)].add(key)
    row_of: dict[_Key, int] = {}
    unused = []
    for row, key in enumerate(theirs):
        alike = set() if None in key else spellings.get(_loose(key), set())
        # The map's `Aa` and `AA`, or `007` and `7`, are two keys. Its `PI 1` and `PI_1` are one.
        if len({_unspaced(each) for each in alike}) > 1:
            alike = {each for each in alike if _unspaced(each) == _unspaced(key)}
        if not alike:
            unused.append(f"{book.places[row]} ({_shown(key)})")
        for each in alike:
            if (first := row_of.setdefault(each, row)) != row:
                on = " and ".join(heading for _, heading in pairs)
                raise TerraprepError(
                    f"{book.name} has the {on} {_shown(key)} twice, on {book.places[first]} and "
                    f"{book.places[row]}. Keep one row for each, or choose --join."
                )
    return [row_of.get(key) for key in ours], unused


def _loose(key: _Key) -> _Key:
    # A table's `1,1` may have been read as a decimal.
    return tuple(cell and spelling_key(cell.replace(",", ".")) for cell in key)


def _unspaced(key: _Key) -> _Key:
    return tuple(cell and cell.replace(" ", "").replace("_", "") for cell in key)


def _shown(key: _Key) -> str:
    return ", ".join(repr(cell or "") for cell in key)
