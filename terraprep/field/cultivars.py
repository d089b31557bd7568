"""Choosing the cultivars that become classes."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Sequence

from terraprep.errors import TerraprepError
from terraprep.field.plot import Plot
from terraprep.tables.cells import spelling_key


def in_both_splits(plots: Sequence[Plot]) -> set[str]:
    """Returns the cultivars that can be trained on one plot and tested on another."""
    train, test = (
        {plot.cultivar for plot in plots if plot.split == split and not plot.border}
        for split in ("train", "test")
    )
    return set(filter(None, train & test))


def match_cultivars(typed: Iterable[str], plots: Sequence[Plot]) -> set[str]:
    """Returns the planting table's spelling of each name: `pi 257599` is `PI_257599`."""
    classes = defaultdict(set)
    for plot in plots:
        if plot.cultivar and not plot.border:
            classes[spelling_key(plot.cultivar)].add(plot.cultivar)
    borders = {spelling_key(plot.cultivar) for plot in plots if plot.cultivar and plot.border}
    matched = set()
    for name in typed:
        key = spelling_key(name)
        if key in classes:
            alike = classes[key] & {name.strip()} or classes[key]
            if len(alike) > 1:
                choices = " or ".join(sorted(alike))
                raise TerraprepError(f"--cultivars {name} could be {choices}. Type it exactly.")
            matched |= alike
        elif key in borders:
            raise TerraprepError(
                f"{name!r} grew only in border plots, which are never classes. "
                "Take it out of --cultivars."
            )
        elif key:
            similar = [min(classes[close]) for close in difflib.get_close_matches(key, classes)]
            hint = f" The closest names are {', '.join(similar)}." if similar else ""
            raise TerraprepError(
                f"No cultivar {name!r} grew in this field.{hint} "
                "Give --cultivars names separated by commas, or all."
            )
    if not matched:
        raise TerraprepError("--cultivars is empty. Give names separated by commas, or all.")
    return matched
