"""Compares features for the forest on a PlantCLEF import, without looking at its test split."""

import argparse
import time

import numpy as np
from sklearn.model_selection import GroupKFold

from baselines.data.image_cache import ImageCache
from baselines.data.splits import observation_of
from baselines.data.window_features import WindowFeatures
from baselines.models.machine import open_machine
from baselines.models.settings import Hardware, Settings
from baselines.models.trees import grow_forest
from terraprep.dataset.reader import open_reader

CHOICES = [
    ("resnet18.tv_in1k", "pool"),
    ("resnet50.tv_in1k", "pool"),
    ("vgg16.tv_in1k", "fc1"),
    ("vgg16.tv_in1k", "fc2"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--every", type=int, default=3, help="use every nth training image")
    options = parser.parse_args()
    reader = open_reader(options.data)
    rows, classes = reader.rows["train"][:: options.every], len(reader.info.classes)
    labels = np.array([row["label"] for row in rows])
    folds = list(GroupKFold(6).split(labels, groups=[observation_of(row) for row in rows]))
    print(f"| Features | Accuracy on {len(rows)} images | Images a second |\n|---|--:|--:|")
    with open_machine(Hardware()) as machine:
        for backbone, layer in CHOICES:
            settings = Settings("forest", backbone, layer=layer).resolved(has_observations=True)
            ImageCache(machine).fill(reader, "train", rows, [settings.size])
            extractor = WindowFeatures(settings, machine)
            start = time.perf_counter()
            features, images = extractor.extract(rows)
            rate, votes = len(rows) / (time.perf_counter() - start), np.zeros((len(rows), classes))
            for _, held in folds:
                out = np.isin(images, held)
                forest = grow_forest(features[~out], labels[images[~out]], 0, machine.cores)
                np.add.at(votes, images[out], forest.probabilities(features[out], classes))
            accuracy = (votes.argmax(1) == labels).mean()
            print(f"| `{backbone}`, {layer} | {accuracy:.1%} | {rate:.1f} |", flush=True)


if __name__ == "__main__":
    main()
