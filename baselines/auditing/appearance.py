"""Describing the sampled images by the features of a frozen network."""

from statistics import median

import numpy as np

from baselines.auditing.sample import Sample
from baselines.data.image_cache import ImageCache
from baselines.data.window_features import WindowFeatures
from baselines.models.machine import Machine
from baselines.models.settings import Settings
from baselines.training.progress import Progress
from terraprep.dataset.reader import Reader

_SIDES_PX = (64, 231)  # Enlarging a drone's narrow crops any further would only cost time.
_CHUNK_IMAGES = 32


def side_px(sample: Sample) -> int:
    """Returns the shorter side to resize images to: their median, within `_SIDES_PX`."""
    sides = [min(row["width"], row["height"]) for unit in sample.units for row in unit.rows()]
    return int(np.clip(median(sides), *_SIDES_PX))


def image_features(
    sample: Sample, reader: Reader, machine: Machine, backbone: str = ""
) -> dict[str, np.ndarray]:
    """Returns each sampled image's features, averaged over its windows, by `image_id`."""
    settings = Settings("forest", backbone, side_px(sample)).resolved(has_observations=False)
    extractor = WindowFeatures(settings, machine)
    for split in reader.rows:
        rows = [row for unit in sample.units if unit.split == split for row in unit.rows()]
        ImageCache(machine).fill(reader, split, rows, [settings.size])
    rows = [row for unit in sample.units for row in unit.rows()]
    starts, found = range(0, len(rows), _CHUNK_IMAGES), dict[str, np.ndarray]()
    progress = Progress(len(starts), machine.say)
    for start in starts:
        chunk = rows[start : start + _CHUNK_IMAGES]
        features, images = extractor.extract(chunk)
        found |= {row["image_id"]: features[images == n].mean(0) for n, row in enumerate(chunk)}
        progress.tick()
    return found
