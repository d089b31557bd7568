"""What the columns of a map or a book stand for: genotypes, treatments, places or measurements."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from terraprep.geometry.ground import Points
from terraprep.tables.cells import spelling_key
from terraprep.tables.sheet import Cell, Sheet, heading_key

CULTIVAR_HEADINGS = ("cultivar", "genotype", "variety", "accession")

# A shapefile cuts a heading to ten letters, so the endings may be cut short.
_ENDING = r"(s|id?|no?|nr|nu(m(b(er?)?)?)?|na(me?)?|co(de?)?)?"
_GENOTYPE = re.compile(
    rf"({'|'.join(CULTIVAR_HEADINGS)}|geno?|line|entry|name|hybrid|inbred|clone|germplasm|"
    rf"pedigree|taxa|taxon|gid|cv){_ENDING}"
)
_PLACE = re.compile(
    r"(f|field|plot|sub|i|incomplete)?"
    rf"(range|col|column|row|tier|pass|x|y|rep|repl|replicate|replicatio|replication|repetition|"
    rf"block|bloc|blk){_ENDING}"
)
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)? ?%?")
_UNIT = re.compile(r"(?<=\d) ?([cm]?m|[km]?g|t|bu|lbs?|in|ft|°[CF]|d(ays)?)(/\w+)?$")
_MOST_LEVELS = 12  # Of a treatment.
_BY_CHANCE = 0.01
_MAY_VARY = (
    0.2  # Genotypes with two labels, as a share of those that chance gives to two plots each.
)


def is_place(heading: str) -> bool:
    """Returns whether a heading names a range, a block or the like, which a split may follow."""
    return bool(_PLACE.fullmatch(heading_key(heading)))


def is_genotype(heading: str) -> bool:
    """Returns whether a heading is one that genotypes go by."""
    return bool(_GENOTYPE.fullmatch(heading_key(heading)))


def genotype_column(sheet: Sheet, labels: Mapping[int, str], others: Collection[str]) -> str | None:
    """Returns the column of genotypes if the label is a property of them, as a marker is.

    Where a cultivar column does not serve, it is looked for among the `others`.
    """
    cultivar = sheet.find(*CULTIVAR_HEADINGS)
    if cultivar and _spans(sheet.columns[cultivar], labels):
        return cultivar
    if cultivar:  # It may be empty, or hold something broader, such as a market class.
        others = [heading for heading in others if is_genotype(heading) and cultivar in others]
    chance, found = _chance_of_a_match(labels), {}
    for heading in others:
        cells = sheet.columns[heading]
        filled = [cell for plot in labels if (cell := cells[plot])]
        values, is_named = set(filled), is_genotype(heading)
        could_be = is_named or (len(values) > _MOST_LEVELS and not _are_numbers(values))
        is_telling = chance ** (len(filled) - len(values)) < _BY_CHANCE
        if could_be and is_telling and 2 * len(filled) > len(labels) and _spans(cells, labels):
            found[heading] = is_named, len(values)
    named, most = max(found.values(), default=(False, 0))
    # A few more values are slips, or a check with two entry numbers. Far fewer are families.
    alike = [
        h for h, (is_named, count) in found.items() if is_named == named and count >= 0.8 * most
    ]
    return min(alike, key=found.__getitem__, default=None)


def is_constant_within(cells: Sequence[Cell], labels: Mapping[int, str]) -> bool:
    """Returns whether the plots that share a value in a column all have one label."""
    first: dict[str, str] = {}
    return all(
        first.setdefault(cell, label) == label
        for plot, label in labels.items()
        if (cell := cells[plot])
    )


def treatment_columns(
    columns: Mapping[str, Sequence[Cell]], labels: Mapping[int, str], centres: Points
) -> dict[str, Sequence[Cell]]:
    """Returns the columns with a few common levels, first those whose levels lie most apart."""
    found, plots = {}, list(labels)
    for heading, cells in columns.items():
        if is_place(heading) or len({cells[plot] for plot in plots}) > 3 * _MOST_LEVELS:
            continue
        spelling = {spelling_key(cell): cell for cell in sorted(filter(None, set(cells)))}
        same = {cell: cell and spelling[spelling_key(cell)] for cell in set(cells)}
        levels = [same[cell] for cell in cells]
        counts = Counter(levels[plot] for plot in plots)
        common = [level for level in counts if counts[level] >= max(3, max(counts.values()) / 10)]
        varies = len({(labels[plot], levels[plot]) for plot in plots}) > len(set(labels.values()))
        is_most = sum(counts[level] for level in common) >= 0.95 * len(plots)
        if 2 <= len(common) <= _MOST_LEVELS and is_most and varies:
            means = [centres[[p for p in plots if levels[p] == k]].mean(axis=0) for k in common]
            found[heading] = round(float(np.var(means, axis=0).sum()), 3), levels
    return {name: found[name][1] for name in sorted(found, key=lambda name: -found[name][0])}


def measured_plots(heading: str, values: Sequence[str]) -> int:
    """Returns how many plots have a number of their own as their label, if most do, or else 0."""
    own = sum(count == 1 for count in Counter(values).values())
    are_names = heading_key(heading) in CULTIVAR_HEADINGS and all(map(str.isdecimal, values))
    are_numbers = _are_numbers({_UNIT.sub("", value) for value in values})
    return own if 2 * own > len(values) and are_numbers and not are_names else 0


def _spans(cells: Sequence[Cell], labels: Mapping[int, str]) -> bool:
    """Returns whether a label is a property of a column's values, not just another name."""
    values, labels_of = defaultdict(set), defaultdict[str, Counter[str]](Counter)
    for plot, label in labels.items():
        if cell := cells[plot]:
            values[label].add(cell)
            labels_of[cell][label] += 1
    spanning = sum(len(values[label]) > 1 for label in labels.values())
    replicated = [counts for counts in labels_of.values() if counts.total() > 1]
    # A slip, or a check line that segregates, must not put all the other genotypes on both sides.
    may_vary = _MAY_VARY * (1 - _chance_of_a_match(labels)) * len(replicated)
    is_constant = sum(len(counts) > 1 for counts in replicated) <= may_vary
    return bool(replicated) and is_constant and 4 * spanning > len(labels)


def _chance_of_a_match(labels: Mapping[int, str]) -> float:
    """Returns the chance that two plots drawn at random share their label."""
    return sum((count / len(labels)) ** 2 for count in Counter(labels.values()).values())


def _are_numbers(values: Collection[str]) -> bool:
    """Returns whether values are numbers, but for the odd remark such as `lodged`."""
    return sum(bool(_NUMBER.fullmatch(value)) for value in values) >= 0.8 * len(values)
