"""Measuring how alike plots look."""

from collections.abc import Mapping

import numpy as np

from baselines.auditing.sample import Sample

_SHRINKAGE = 0.3  # This share of the mean variance is added to every direction's variance.
_CLASSES_TO_CENTRE_A_SPLIT = 10
_LEAST_UNITS_TO_CENTRE = 3


class Likeness:
    """The mean cosine between two units' features, over the periods that show both."""

    def __init__(self, sample: Sample, features: Mapping[str, np.ndarray]) -> None:
        units, width = sample.units, len(next(iter(features.values())))
        self._periods: list[tuple[np.ndarray, np.ndarray]] = []  # Units, and their vectors.
        views: list[list[np.ndarray]] = [[] for _ in units]
        for period in sample.periods:
            seen = np.array([n for n, unit in enumerate(units) if period in unit.images])
            if len(seen) < _LEAST_UNITS_TO_CENTRE:
                continue  # Two units, centred on their own mean, would always look like opposites.
            vectors = ([features[row["image_id"]] for row in units[n].images[period]] for n in seen)
            images = [_normalised(np.array(each)) for each in vectors]
            means = np.array([each.mean(0) for each in images])
            usual = _usual_look(sample, seen, means)
            self._periods.append((seen, means - usual))
            for n, each, middle in zip(seen, images, usual, strict=True):
                views[n].append(each - middle)
        # What differs between pictures of one plot is light and viewpoint, so it counts for less.
        scatter = np.zeros((width, width))
        for each in map(np.concatenate, filter(None, views)):
            scatter += (each - each.mean(0)).T @ (each - each.mean(0))
        variances, directions = np.linalg.eigh(scatter * width / (np.trace(scatter) + 1e-12))
        whitening = (directions / np.sqrt(variances + _SHRINKAGE)).astype(np.float32)
        self._periods = [(seen, _normalised(each @ whitening)) for seen, each in self._periods]
        self._count = len(units)

    def to_all(self, start: int, stop: int) -> np.ndarray:
        """Returns the likeness of units `start` to `stop` to every unit.

        It is NaN from a unit to itself, and where no period shows both.
        """
        sums, counts = np.zeros((2, stop - start, self._count), np.float32)
        for seen, vectors in self._periods:
            is_asked = (start <= seen) & (seen < stop)
            pairs = np.ix_(seen[is_asked] - start, seen)
            sums[pairs] += vectors[is_asked] @ vectors.T
            counts[pairs] += 1
        counts[np.arange(stop - start), np.arange(start, stop)] = 0
        return np.asarray(sums / np.where(counts, counts, np.nan))


def _usual_look(sample: Sample, seen: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Returns what a period's plots share, by split if possible: each has its own soil and hour."""
    splits = np.array([sample.units[n].split for n in seen])
    labels = np.array([sample.units[n].label for n in seen])
    usual = np.tile(means.mean(0), (len(seen), 1))
    enough_classes = max(_CLASSES_TO_CENTRE_A_SPLIT, 0.8 * len(set(labels)))
    for split in set(splits.tolist()):
        if len(set(labels[splits == split])) >= enough_classes:
            usual[splits == split] = means[splits == split].mean(0)
    return usual


def _normalised(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))
