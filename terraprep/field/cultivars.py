"""Choosing the cultivars that become classes."""

import difflib
from collections.abc import Iterable, Sequence

from terraprep.errors import TerraprepError
from terraprep.field.cells import spelling_key
from terraprep.field.plot import Plot


def in_both_splits(plots: Sequence[Plot]) -> set[str]:
    """The cultivars that can be trained on one plot and tested on another."""
    train, test = (
        {plot.cultivar for plot in plots if plot.split == split and not plot.border}
        for split in ("train", "test")
    )
    return set(filter(None, train & test))


def match_cultivars(typed: Iterable[str], plots: Sequence[Plot]) -> set[str]:
    """The planting table's spelling of each name: `pi 257599` is `PI_257599`."""
    classes = {spelling_key(p.cultivar): p.cultivar for p in plots if p.cultivar and not p.border}
    borders = {spelling_key(plot.cultivar) for plot in plots if plot.cultivar and plot.border}
    matched = set()
    for name in typed:
        key = spelling_key(name)
        if key in classes:
            matched.add(classes[key])
        elif key in borders:
            raise TerraprepError(
                f"{name!r} grew only in border plots, which are never classes. "
                "Take it out of --cultivars."
            )
        elif key:
            similar = [classes[close] for close in difflib.get_close_matches(key, classes)]
            hint = f" The closest names are {', '.join(similar)}." if similar else ""
            raise TerraprepError(
                f"No cultivar {name!r} grew in this field.{hint} "
                "Give --cultivars names separated by commas, or all."
            )
    if not matched:
        raise TerraprepError("--cultivars is empty. Give names separated by commas, or all.")
    return matched
