"""What each plot looks like in each period, by a frozen network."""

from collections.abc import Iterator
from statistics import median

import numpy as np

from baselines.auditing.sample import Sample
from baselines.data.image_cache import ImageCache
from baselines.data.window_features import WindowFeatures
from baselines.models.machine import Machine
from baselines.models.settings import Settings
from baselines.training.progress import Progress
from terraprep.dataset.reader import Reader
from terraprep.dataset.schema import Row

_SIDES_PX = (64, 231)  # Enlarging a drone's narrow crops any further would only cost time.
_IMAGES_A_CHUNK = 32


def side_px(sample: Sample) -> int:
    return int(np.clip(median(min(r["width"], r["height"]) for r in _rows(sample)), *_SIDES_PX))


def image_features(
    sample: Sample, reader: Reader, machine: Machine, backbone: str = ""
) -> dict[str, np.ndarray]:
    """By `image_id`: the mean over its windows."""
    settings = Settings("forest", backbone, side_px(sample)).resolved(has_observations=False)
    network, rows = WindowFeatures(settings, machine, pretrained=True), list(_rows(sample))
    for split in reader.rows:
        ImageCache.of(machine).fill(
            reader, split, list(_rows(sample, split)), [settings.size], machine
        )
    starts, found = range(0, len(rows), _IMAGES_A_CHUNK), dict[str, np.ndarray]()
    progress = Progress(len(starts), machine.say)
    for start in starts:
        chunk = rows[start : start + _IMAGES_A_CHUNK]
        features, images = network.of(chunk)
        found |= {row["image_id"]: features[images == n].mean(0) for n, row in enumerate(chunk)}
        progress.tick()
    return found


def _rows(sample: Sample, split: str | None = None) -> Iterator[Row]:
    for unit in sample.units:
        if split in (None, unit.split):
            yield from (row for rows in unit.images.values() for row in rows)
