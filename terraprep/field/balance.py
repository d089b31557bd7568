"""How evenly a split shares out each class and each treatment, and how that is reported."""

from collections import Counter
from collections.abc import Mapping, Sequence

from terraprep.dataset.split_rule import Balance, shares_in_words
from terraprep.field.trial import Sides, Trial
from terraprep.tables.cells import natural_order
from terraprep.tables.sheet import Cell
from terraprep.wording import in_brief

_LEAST_SHARE = 0.3
_TOO_UNLIKE = 0.5  # The share of one side that would need another level to match the other side.


def train_shares(labels: Mapping[int, str], sides: Sides) -> dict[str, float]:
    """Returns the share of each class's plots in `sides` that is trained on."""
    trained = Counter(labels[plot] for plot, in_train in sides.items() if in_train)
    totals = Counter(labels[plot] for plot in sides)
    return {label: trained[label] / total for label, total in totals.items()}


def is_lopsided(share: float) -> bool:
    """Returns whether a class with this share of its plots on one side is not well halved."""
    return round(min(share, 1 - share), 9) <= _LEAST_SHARE


def measure_balance(trial: Trial, sides: Sides) -> tuple[Balance, list[str]]:
    """Returns the balance of a split, and the notes that show it."""
    shares, trained = train_shares(trial.labels, sides), sum(sides.values())
    balance = Balance(
        train_plots=trained,
        test_plots=len(sides) - trained,
        least_in_train=round(min(shares.values()), 3),
        most_in_train=round(max(shares.values()), 3),
        follows=[name for name, cells in trial.treatments.items() if _follows(cells, sides)],
    )
    notes = [
        f"The split has {trained:,} plots in train and {len(sides) - trained:,} in test; "
        f"{shares_in_words(balance)}."
    ]
    if lopsided := sorted((k for k in shares if is_lopsided(shares[k])), key=natural_order):
        listed = in_brief(f"{label} ({shares[label]:.0%})" for label in lopsided)
        notes.append(f"Classes that are far from half in train: {listed}.")
    for name in balance["follows"]:
        train, test = (_listed(_levels(trial.treatments[name], sides, s)) for s in (True, False))
        notes.append(
            f"The split follows {name}, so a test score also measures the change of {name}. "
            f"Train has {train}; test has {test}."
        )
    return balance, notes


def _follows(cells: Sequence[Cell], sides: Sides) -> bool:
    """Returns whether the sides differ much in their levels, or one lacks a common level."""
    train, test = _levels(cells, sides, True), _levels(cells, sides, False)
    both = train + test
    unlike = sum(abs(train[k] / train.total() - test[k] / test.total()) for k in both) / 2
    common = (level for level, count in both.items() if count >= max(6, len(sides) / 20))
    return unlike >= _TOO_UNLIKE or any(not (train[level] and test[level]) for level in common)


def _levels(cells: Sequence[Cell], sides: Sides, side: bool) -> Counter[str]:
    return Counter(cells[plot] or "none" for plot in sides if sides[plot] == side)


def _listed(levels: Counter[str]) -> str:
    return in_brief(f"{level} ({levels[level]:,})" for level in sorted(levels, key=natural_order))
