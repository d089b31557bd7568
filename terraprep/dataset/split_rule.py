"""How a card explains the split of a user's plots, from the design in `dataset.json`."""

from collections.abc import Mapping
from typing import Any, TypedDict

from terraprep.dataset.card import escaped


class Balance(TypedDict):
    """A split's balance, as `dataset.json` records it."""

    train_plots: int
    test_plots: int
    least_in_train: float  # As a share of one class's plots.
    most_in_train: float
    follows: list[str]  # The treatments that are confounded with the split.


def split_rule(design: Mapping[str, Any]) -> str:
    """Returns the words that end a dataset's description."""
    rule = "a class's plots are halved as evenly, and as far apart, as the design allows"
    if design["split_column"]:
        rule = f"it follows {escaped(design['split_column'])}"
    if design["group_column"]:
        rule += f", and each {escaped(design['group_column'])} is on one side"
    if balance := design.get("balance"):
        rule += f"; {shares_in_words(balance)}"
        if follows := " and ".join(map(escaped, balance["follows"])):
            rule += f". The split is confounded with {follows}, whose effect a test score includes"
    return rule


def shares_in_words(balance: Balance) -> str:
    """Returns a clause that gives the classes' shares."""
    least, most = f"{balance['least_in_train']:.0%}", f"{balance['most_in_train']:.0%}"
    return f"train has {least if least == most else f'{least} to {most}'} of each class's plots"
