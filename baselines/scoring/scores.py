"""Computing accuracy and the other scores from class probabilities."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from baselines.data.splits import has_observations, observation_of
from terraprep.dataset.schema import Row

_RESAMPLES = 2000


def ranked(probabilities: np.ndarray) -> np.ndarray:
    """Returns each row's classes from the likeliest down. Ties fall the same way in every file."""
    return np.argsort(-probabilities, axis=1, kind="stable")


def by_observation(rows: Sequence[Row], probabilities: np.ndarray) -> tuple[list[Row], np.ndarray]:
    """Returns one row for each observation, and the sum of its images' probabilities."""
    _, firsts, groups = np.unique(
        [observation_of(row) for row in rows], return_index=True, return_inverse=True
    )
    sums = np.zeros((len(firsts), probabilities.shape[1]))
    np.add.at(sums, groups, probabilities)
    return [rows[first] for first in firsts], sums


def score(rows: Sequence[Row], probabilities: np.ndarray, classes: Sequence[str]) -> dict[str, Any]:
    """Returns the scores of the rows that have a label. If none has, `accuracy` is None."""
    labelled = [n for n, row in enumerate(rows) if row["label"] is not None]
    counts = {"images": len(rows), "labelled_images": len(labelled)}
    if not labelled:
        return {"accuracy": None, **counts}
    rows, probabilities = [rows[n] for n in labelled], probabilities[labelled]
    ranks = _ranks(rows, probabilities)
    hits = ranks == 1
    observations, sums = by_observation(rows, probabilities)
    observation_ranks = _ranks(observations, sums)
    scores = {
        "accuracy": float(hits.mean()),
        "top5": float((ranks <= 5).mean()),
        "interval": _interval(rows, hits),
        "vote_accuracy": float((observation_ranks == 1).mean()),
        **counts,
        "observations": len(observations),
        "per_class": _means((classes[row["label"]] for row in rows), hits),
        "per_day": _means((row["date"] for row in rows), hits),
    }
    if has_observations(rows):
        authors = (row["author"] or "" for row in observations)
        scores["lifeclef_score"] = fmean(_means(authors, 1 / observation_ranks).values())
        scores["rank1_by_content"] = _means((row["content"] for row in rows), hits)
    return scores


def _ranks(rows: Sequence[Row], probabilities: np.ndarray) -> np.ndarray:
    labels = np.array([row["label"] for row in rows])
    return np.asarray((ranked(probabilities) == labels[:, None]).argmax(1) + 1)


def _means(keys: Iterable[object], values: np.ndarray) -> dict[str, float]:
    groups = defaultdict(list)
    for key, value in zip(keys, values.tolist(), strict=True):
        if key is not None:
            groups[str(key)].append(value)
    return {key: fmean(groups[key]) for key in sorted(groups)}


def _interval(rows: Sequence[Row], hits: np.ndarray) -> dict[str, Any] | None:
    """Returns accuracy's 95 % interval. It resamples whole plots, as their images are so alike."""
    _, groups = np.unique([row["plot"] or observation_of(row) for row in rows], return_inverse=True)
    right, sizes = np.bincount(groups, hits), np.bincount(groups)
    if len(sizes) < 2:
        return None
    random = np.random.default_rng(0)
    draws = (random.integers(len(sizes), size=len(sizes)) for _ in range(_RESAMPLES))
    low, high = np.quantile([right[d].sum() / sizes[d].sum() for d in draws], [0.025, 0.975])
    unit = "plots" if rows[0]["plot"] else "observations"
    return {"low": float(low), "high": float(high), "resampled": unit, "count": len(sizes)}
