"""Joining a field book to the plots."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from terraprep.errors import TerraprepError
from terraprep.tables.cells import infer_type, spelling_key
from terraprep.tables.sheet import Cell, Sheet, heading_key
from terraprep.wording import in_brief

PLOT_HEADINGS = ("plot", "plot_id", "plot_name", "plot_number", "plot_no")

# The headings that say where a plot is. Those in one tuple mean the same.
_GRID = (("range",), ("row",), ("column", "col"), ("pass",))

_Key = tuple[Cell, ...]


def join_book(
    plots: Sheet, book: Sheet, join: Sequence[str], plot_id: str | None, label: str
) -> tuple[Sheet, list[str]]:
    """Returns the plots with the book's columns, and notes. In a shared column the book wins."""
    pairs = _named_pairs(plots, book, join) if join else _likely_pairs(plots, book, plot_id, label)
    on = " and ".join(theirs for _, theirs in pairs)
    rows, unused = _matching_rows(plots, book, pairs)
    if not join:
        _refuse_contradictions(plots, book, pairs, rows, label)
    notes = [f"{book.name} is joined by {on}.", *book.notes]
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
    return replace(plots, name=f"{plots.name} with {book.name}", columns=columns), notes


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
    for headings in candidates:
        found = [ours for heading in headings if (ours := plots.find(heading)) in shared]
        if headings and len(found) == len(headings):
            return [(ours, shared[ours]) for ours in found if ours]
    if len(grid := _alike(plots, book, _GRID)) > 1:
        return grid
    if len(others) == 1:
        return [(others[0], shared[others[0]])]
    raise TerraprepError(
        f"It is not clear which column ties {book.name} to the plots. The book has "
        f"{in_brief(book.columns)}; the plots have {in_brief(plots.columns)}. Give --join COLUMN, "
        "or --join MAP_COLUMN=BOOK_COLUMN."
    )


def _refuse_contradictions(
    plots: Sheet, book: Sheet, pairs: list[tuple[str, str]], rows: list[int | None], label: str
) -> None:
    """Refuses a book of which another key gives a row to other plots than `pairs` do.

    A key that is written otherwise than the map's, and so fits no plot, contradicts nothing.
    """
    polygons = defaultdict(list)
    for polygon, row in enumerate(rows):
        if row is not None:
            polygons[row].append(polygon)
    for ours, theirs in _other_keys(plots, book, pairs, label):
        mapped, booked = _loose(tuple(plots.columns[ours])), _loose(tuple(book.columns[theirs]))
        known = set(mapped) - {None}
        for row, own in polygons.items():
            values = {mapped[polygon] for polygon in own} - {None}
            if values and booked[row] in known and booked[row] not in values:
                key = _shown(tuple(book.columns[heading][row] for _, heading in pairs))
                on = " and ".join(heading for _, heading in pairs)
                joins = " ".join(map(_join_option, pairs))
                raise TerraprepError(
                    f"The keys of {book.name} contradict the map's. On {book.places[row]}, the "
                    f"{on} {key} has the {theirs} {book.columns[theirs][row]!r}, and in the map it "
                    f"has {plots.columns[ours][own[0]]!r}. Correct the one that is wrong, or name "
                    f"the key to trust with --join, such as {joins}."
                )


def _other_keys(
    plots: Sheet, book: Sheet, pairs: list[tuple[str, str]], label: str
) -> list[tuple[str, str]]:
    """Returns the other columns of both that place a plot or name it, as a barcode does."""
    shared = {ours: theirs for theirs in book.columns if (ours := plots.find(theirs))}
    keys = _alike(plots, book, (PLOT_HEADINGS, *_GRID))
    joined = list(zip(*(plots.columns[ours] for ours, _ in pairs), strict=True))
    for ours, theirs in shared.items():
        cells = plots.columns[ours]
        names_one_plot = all(cells) and len(set(zip(cells, joined, strict=True))) == len(set(cells))
        is_measured = infer_type(cells)[0] == "double"
        if names_one_plot and not is_measured and heading_key(ours) != heading_key(label):
            keys.append((ours, theirs))
    return [key for key in dict.fromkeys(keys) if key not in pairs]


def _alike(plots: Sheet, book: Sheet, meanings: Sequence[Sequence[str]]) -> list[tuple[str, str]]:
    """Pairs the columns that both have for each meaning, under the same heading if they can."""
    pairs = []
    for headings in meanings:
        same = [(plots.find(heading), book.find(heading)) for heading in headings]
        found = [pair for pair in same if all(pair)] or [
            (plots.find(*headings), book.find(*headings))
        ]
        pairs += [(ours, theirs) for ours, theirs in found if ours and theirs]
    return pairs


def _join_option(pair: tuple[str, str]) -> str:
    ours, theirs = pair
    same = heading_key(ours) == heading_key(theirs)
    return f"--join {shlex.quote(ours if same else f'{ours}={theirs}')}"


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
        if not alike and not book.is_remark(row):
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
