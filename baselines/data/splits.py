"""Choosing the rows to train and validate on, so that no near copy of them is scored."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from baselines.models.settings import Settings
from terraprep.dataset import TerraprepError
from terraprep.dataset.reader import Reader
from terraprep.dataset.schema import Row

_KINDS = {"plot": "plot", "observation": "observation", "sha256": "image"}  # By column.
_DAY_SHARE = 0.2
_OBSERVATION_SHARE = 0.05


@dataclass(frozen=True, slots=True)
class Holdout:
    """The rows to train on, the rows to validate on, and a note on how they were divided."""

    training: list[Row]
    validation: list[Row]
    note: str = ""


def has_observations(rows: Sequence[Row]) -> bool:
    return any(row.get("observation") for row in rows)


def observation_of(row: Row) -> str:
    """Returns what a row shows: a plant in PlantCLEF, or a plot on a date under the gantry."""
    plot_day = row["plot"] and f"{row['plot']} {row['date'] or ''}".strip()
    return str(row.get("observation") or plot_day or row["image_id"])


def identities(rows: Sequence[Row]) -> dict[str, list[str]]:
    """Returns the plots, observations and image checksums in `rows`, by column."""
    return {column: sorted({row[column] for row in rows if row.get(column)}) for column in _KINDS}


def training_rows(reader: Reader) -> list[Row]:
    """Returns the training split without any image or plant that is also in the test split.

    Some published copies have such overlaps. The test split stays whole.
    """
    tested = {column: set(found) for column, found in identities(reader.rows["test"]).items()}
    return [
        row
        for row in reader.rows["train"]
        if not any(row.get(column) in tested[column] for column in ("observation", "sha256"))
    ]


def refuse_leaks(trained_on: dict[str, list[str]], reader: Reader) -> None:
    """Raises if the test split has a plot, observation or image that the model trained on."""
    for column, kind in _KINDS.items():
        known = set(trained_on[column])
        if row := next((row for row in reader.rows["test"] if row.get(column) in known), None):
            raise TerraprepError(
                f"The {kind} of test/{row['file_name']} is in the training data too, so a score "
                "would be inflated. Use data whose test split the model does not learn from."
            )


def hold_out(rows: Sequence[Row], settings: Settings) -> Holdout:
    """Divides the labelled rows for training and validation, by whole days or observations."""
    usable = [row for row in rows if row["label"] is not None]
    if settings.is_forest:
        usable = _well_voted(usable, settings.min_vote)
    if not usable:
        raise TerraprepError(
            "No labelled training image is left to learn from. Check the dataset with terraprep "
            "verify and, for the forest, --min-vote."
        )
    if not settings.validation:
        return Holdout(usable, [])
    by_plant = has_observations(usable)
    keys = [observation_of(row) if by_plant else row["date"] for row in usable]
    groups = sorted(set(keys) - {None})
    if len(groups) < 2:
        raise TerraprepError(
            f"Validation holds out whole {'observations' if by_plant else 'days'}, and the "
            f"training split has {len(groups)}. Pass --no-validation."
        )
    if by_plant:
        count = max(1, round(len(groups) * _OBSERVATION_SHARE))
        chosen = np.random.default_rng(settings.seed).permutation(len(groups))[:count].tolist()
        note = f"{count} of {len(groups)} observations"
    else:  # The days are spread over the season, since the plants change with it.
        count = max(1, round(len(groups) * _DAY_SHARE))
        chosen = [int((n + 0.5) * len(groups) / count) for n in range(count)]
        note = f"optimistic: {count} of {len(groups)} days, on the same plots as training"
    held = {groups[n] for n in chosen}
    training = [row for row, key in zip(usable, keys, strict=True) if key not in held]
    return Holdout(training, [r for r, key in zip(usable, keys, strict=True) if key in held], note)


def _well_voted(rows: list[Row], least: float) -> list[Row]:
    """Drops observations with a mean vote under `least`. Those with no vote stay."""
    votes = defaultdict(list)
    for row in rows:
        if row.get("vote") is not None:  # Only PlantCLEF 2014 has votes.
            votes[observation_of(row)].append(row["vote"])
    poor = {observation for observation, each in votes.items() if fmean(each) < least}
    return [row for row in rows if observation_of(row) not in poor]
