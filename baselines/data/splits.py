"""Dividing the training split, without ever parting near copies."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from baselines.models.settings import Settings
from terraprep.dataset import TerraprepError
from terraprep.dataset.schema import Row

_DAY_SHARE = 0.2
_OBSERVATION_SHARE = 0.05


@dataclass(frozen=True, slots=True)
class Holdout:
    training: list[Row]
    validation: list[Row]
    note: str = ""


def has_observations(rows: Sequence[Row]) -> bool:
    return any(row.get("observation") for row in rows)


def observation_of(row: Row) -> str:
    """A plant in PlantCLEF, and a plot on a date under the gantry."""
    plot_day = row["plot"] and f"{row['plot']} {row['date'] or ''}".strip()
    return str(row.get("observation") or plot_day or row["image_id"])


def hold_out(rows: Sequence[Row], settings: Settings) -> Holdout:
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
    count = max(1, round(len(groups) * (_OBSERVATION_SHARE if by_plant else _DAY_SHARE)))
    if by_plant:
        chosen = np.random.default_rng(settings.seed).permutation(len(groups))[:count].tolist()
    else:  # Spread over the season, since the plants change with it.
        chosen = [int((n + 0.5) * len(groups) / count) for n in range(count)]
    held = {groups[n] for n in chosen}
    note = (
        f"{count} of {len(groups)} observations"
        if by_plant
        else f"optimistic: {count} of {len(groups)} days, on the same plots as training"
    )
    training = [row for row, key in zip(usable, keys, strict=True) if key not in held]
    return Holdout(training, [r for r, key in zip(usable, keys, strict=True) if key in held], note)


def _well_voted(rows: list[Row], least: float) -> list[Row]:
    """Observations with no vote stay, since only PlantCLEF 2014 has any."""
    votes = defaultdict(list)
    for row in rows:
        if row.get("vote") is not None:
            votes[observation_of(row)].append(row["vote"])
    poor = {observation for observation, each in votes.items() if fmean(each) < least}
    return [row for row in rows if observation_of(row) not in poor]
