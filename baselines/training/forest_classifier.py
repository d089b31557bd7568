"""QUT's LifeCLEF 2014 system: frozen features, and one forest for each content category."""

import math
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from baselines.data.splits import Holdout
from baselines.data.window_features import WindowFeatures
from baselines.models.machine import Machine
from baselines.models.settings import Settings
from baselines.models.trees import Forest, grow_forest
from baselines.training.progress import Progress
from baselines.training.run_folder import (
    FEATURES,
    FORESTS,
    WEIGHTS,
    damaged,
    load_tensors,
    save_tensors,
)
from terraprep.dataset import TerraprepError
from terraprep.dataset.atomic import replacing
from terraprep.dataset.schema import Row

_CHUNK_IMAGES = 64


class ForestClassifier:
    def __init__(self, settings: Settings, classes: int, machine: Machine) -> None:
        if machine.processes > 1:
            raise TerraprepError("The forest runs in one process. Start it without torchrun.")
        self._settings, self._classes, self._machine = settings, classes, machine
        self._features = WindowFeatures(settings, machine)
        self._forests: dict[str, Forest] = {}

    def fit(self, holdout: Holdout, folder: Path) -> dict[str, Any]:
        """Grows a forest for each content category, and returns figures of the training."""
        by_content: dict[str, list[Row]] = {}
        for row in holdout.training:
            by_content.setdefault(_content(row), []).append(row)
        steps = sum(math.ceil(len(rows) / _CHUNK_IMAGES) for rows in by_content.values())
        progress, windows = Progress(steps, self._machine.say), {}
        for number, (content, rows) in enumerate(sorted(by_content.items())):
            features: list[np.ndarray] = []
            labels: list[int] = []
            for start in range(0, len(rows), _CHUNK_IMAGES):
                chunk = rows[start : start + _CHUNK_IMAGES]
                path = folder / FEATURES / f"{number}-{start}.npz"
                found, images = self._cached_features(chunk, path)
                features.append(found)
                labels += (chunk[image]["label"] for image in images)
                progress.tick()
            self._forests[content] = grow_forest(
                np.concatenate(features), np.array(labels), self._settings.seed, self._machine.cores
            )
            windows[content] = len(labels)
        return {"windows": windows, "epochs": []}

    def probabilities(self, rows: Sequence[Row], flips: bool) -> np.ndarray:
        """Returns each image's class probabilities, averaged over its windows."""
        found = np.zeros((len(rows), self._classes), np.float32)
        for start in range(0, len(rows), _CHUNK_IMAGES):
            chunk = rows[start : start + _CHUNK_IMAGES]
            features, images = self._features.extract(chunk, flips)
            contents = np.array([_content(chunk[image]) for image in images])
            for content in set(contents.tolist()):
                # If a category had no training images, the votes of all the forests are averaged.
                known = self._forests.get(content)
                forests, chosen = [known] if known else self._forests.values(), contents == content
                votes = sum(f.probabilities(features[chosen], self._classes) for f in forests)
                np.add.at(found, start + images[chosen], votes)
        return np.asarray(found / found.sum(1, keepdims=True))

    def save(self, folder: Path) -> None:
        save_tensors(folder / WEIGHTS, self._features.trunk.state_dict())
        arrays: dict[str, Any] = {
            f"{number} {name}": array
            for number, forest in enumerate(self._forests.values())
            for name, array in forest._asdict().items()
        }
        with replacing(folder / FORESTS) as partial:
            np.savez(partial, contents=np.array(list(self._forests)), **arrays)

    def load(self, folder: Path) -> None:
        self._features.trunk.load_state_dict(load_tensors(folder / WEIGHTS))
        try:
            with np.load(folder / FORESTS, allow_pickle=False) as arrays:
                self._forests = {
                    content: Forest(*(arrays[f"{number} {name}"] for name in Forest._fields))
                    for number, content in enumerate(arrays["contents"].tolist())
                }
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise damaged(folder / FORESTS) from None

    def _cached_features(self, rows: Sequence[Row], path: Path) -> tuple[np.ndarray, np.ndarray]:
        """Returns the features, cached on disk so that a killed run need not compute them again."""
        if not path.exists():
            with replacing(path) as partial:
                np.savez(partial, *self._features.extract(rows))
        with np.load(path, allow_pickle=False) as kept:
            return kept["arr_0"], kept["arr_1"]


def _content(row: Row) -> str:
    return str(row.get("content") or "")
