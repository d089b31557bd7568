"""The square views that a network sees of an image, as in section 5 of Ren et al."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from baselines.data.image_cache import ImageCache
from baselines.models.machine import Machine
from baselines.models.network import BRANCHES, Views
from baselines.models.settings import Settings
from terraprep.dataset.schema import Row

# How many views fit across the shorter side: the whole image is one, and crops are two by two.
_ACROSS = {"whole": 1, "crops": 2}


def cached_sides(settings: Settings) -> list[int]:
    """Returns the lengths of the shorter side at which a model reads its images."""
    if settings.is_forest:
        return [settings.size]
    return [settings.size * _ACROSS[branch] for branch in BRANCHES[settings.model]]


def blank_views(settings: Settings, images: int, device: torch.device) -> Views:
    shape = (settings.size, settings.size, 3)
    return {
        branch: torch.zeros(images, _ACROSS[branch] ** 2, *shape, dtype=torch.uint8, device=device)
        for branch in BRANCHES[settings.model]
    }


def centre_views(pixels: np.ndarray, size: int, across: int) -> np.ndarray:
    """Cuts the central square into `across` by `across` views that do not overlap."""
    top, left = ((length - size * across) // 2 for length in pixels.shape[:2])
    square = pixels[top : top + size * across, left : left + size * across]
    return square.reshape(across, size, across, size, 3).swapaxes(1, 2).reshape(-1, size, size, 3)


def random_views(
    pixels: np.ndarray, size: int, count: int, random: np.random.Generator
) -> np.ndarray:
    """Cuts `count` views at random places, and flips each at random."""
    views = []
    for _ in range(count):
        top, left = (random.integers(length - size + 1) for length in pixels.shape[:2])
        down, across = random.choice([1, -1], 2)
        views.append(pixels[top : top + size, left : left + size][::down, ::across])
    return np.stack(views)


class ViewSet(Dataset[Views]):
    """The views of each image: central ones or, given an `epoch`, random ones for training.

    Random views depend only on the seed, the epoch and the image.
    """

    def __init__(
        self, rows: Sequence[Row], settings: Settings, machine: Machine, epoch: int | None = None
    ) -> None:
        self._images = [row["sha256"] for row in rows]
        self._settings, self._machine, self._epoch = settings, machine, epoch
        self._cache = ImageCache(machine)

    def __getitem__(self, index: int) -> Views:
        size, views = self._settings.size, {}
        random = np.random.default_rng([self._settings.seed, self._epoch or 0, index, 1])
        for branch in BRANCHES[self._settings.model]:
            across = _ACROSS[branch]
            pixels = self._cache.read(self._images[index], size * across)
            if self._epoch is None:
                views[branch] = torch.tensor(centre_views(pixels, size, across))
            else:
                views[branch] = torch.from_numpy(random_views(pixels, size, across**2, random))
        return views

    def batches(self, indices: list[list[int]]) -> Iterator[Views]:
        """Yields batches on the device as bytes, which are a quarter of the size of floats."""
        device, workers = self._machine.device, self._machine.loaders
        pin = device.type == "cuda"
        for views in DataLoader(self, batch_sampler=indices, num_workers=workers, pin_memory=pin):
            yield {name: each.to(device, non_blocking=True) for name, each in views.items()}


def with_flips(pixels: Tensor, flips: bool) -> list[Tensor]:
    """Returns `pixels`, of shape (..., height, width, 3), and with `flips` its three flips too."""
    if not flips:
        return [pixels]
    return [pixels, pixels.flip(-2), pixels.flip(-3), pixels.flip(-2, -3)]
