"""Frozen CNN features of square windows that slide along an image."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from baselines.data.image_cache import ImageCache
from baselines.data.views import with_flips
from baselines.models.machine import Machine
from baselines.models.settings import Settings
from baselines.models.trunk import Trunk
from terraprep.dataset import TerraprepError
from terraprep.dataset.schema import Row

_STRIDE = 0.25  # The step between windows, as a share of their side.
_MOST_WINDOWS = 12
_WINDOWS_AT_ONCE = {"cpu": 16, "mps": 64, "cuda": 128}


def windows(pixels: np.ndarray) -> list[np.ndarray]:
    """Returns squares spaced evenly from end to end of an image. A square image gives one."""
    size, length = sorted(pixels.shape[:2])
    count = min(_MOST_WINDOWS, 1 + math.ceil((length - size) / (_STRIDE * size)))
    starts = np.linspace(0, length - size, count).round().astype(int)
    is_tall = len(pixels) > size
    return [pixels[at : at + size] if is_tall else pixels[:, at : at + size] for at in starts]


class WindowFeatures:
    def __init__(self, settings: Settings, machine: Machine) -> None:
        has_fc_layers = settings.backbone.startswith("vgg") and settings.size >= 224
        if settings.layer != "pool" and not has_fc_layers:
            raise TerraprepError(
                f"--layer {settings.layer} needs a VGG and 224 px. Leave out --backbone and --size."
            )
        torch.manual_seed(settings.seed)
        self._settings, self._machine, self._cache = settings, machine, ImageCache(machine)
        trunk = Trunk(settings.backbone, settings.size, settings.pretrained)
        self.trunk = machine.place(trunk).eval()

    @torch.inference_mode()
    def extract(self, rows: Sequence[Row], flips: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Returns each window's features, and the index in `rows` of the image that it is from."""
        squares, images = [], []
        for index, row in enumerate(rows):
            for window in windows(self._cache.read(row["sha256"], self._settings.size)):
                ways = with_flips(torch.tensor(window), flips)
                squares += ways
                images += [index] * len(ways)
        with self._machine.autocast():
            batches = torch.split(torch.stack(squares), _WINDOWS_AT_ONCE[self._machine.device.type])
            features = [self._features(batch.to(self._machine.device)) for batch in batches]
        return torch.cat(features).float().cpu().numpy(), np.array(images)

    def _features(self, pixels: Tensor) -> Tensor:
        if self._settings.layer == "pool":
            return torch.mean(self.trunk(pixels).float(), 1)
        # timm holds VGG's fully connected layers as convolutions.
        layers, maps = self.trunk.body.pre_logits, self.trunk.maps(pixels)
        features = layers.act1(layers.fc1(maps)) if self._settings.layer == "fc1" else layers(maps)
        return torch.mean(features.float(), (2, 3))
