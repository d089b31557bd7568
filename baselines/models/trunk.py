"""A timm backbone that takes images as bytes, and normalises them itself."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from terraprep.dataset import TerraprepError


class Trunk(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, name: str, size: int, pretrained: bool) -> None:
        super().__init__()
        self.body: Any = _create(name, size, pretrained)
        self.channels: int = self.body.num_features
        # These are buffers so that the normalisation is saved with the weights.
        for statistic in ("mean", "std"):
            values = 255 * torch.tensor(self.body.pretrained_cfg[statistic])
            self.register_buffer(statistic, values)

    def maps(self, pixels: Tensor) -> Tensor:
        """Returns the backbone's last feature maps for bytes of shape (batch, height, width, 3)."""
        normalised = (pixels - self.mean) / self.std
        # Stored pixels are channels-last already, so the permutation copies nothing.
        maps: Tensor = self.body.forward_features(normalised.permute(0, 3, 1, 2))
        return maps

    def forward(self, pixels: Tensor) -> Tensor:
        """Returns features of shape (batch, places, channels), whatever the backbone's layout."""
        maps = self.maps(pixels)
        if maps.ndim == 3:
            return maps[:, getattr(self.body, "num_prefix_tokens", 0) :]
        if getattr(self.body, "output_fmt", "NCHW") != "NHWC":
            maps = maps.permute(0, 2, 3, 1)
        return maps.flatten(1, 2)


def _create(name: str, size: int, pretrained: bool) -> Any:
    try:
        config = timm.models.get_pretrained_cfg(name)
    except RuntimeError:
        config = None
    if config is None:
        raise TerraprepError(
            f"timm has no model {name!r}. Give --backbone a name from timm.list_pretrained(), "
            "such as convnext_base.fb_in22k_ft_in1k."
        )
    options: dict[str, Any] = {"img_size": size} if config.fixed_input_size else {}
    try:
        body = timm.create_model(name, pretrained=pretrained, num_classes=0, **options)
        with torch.no_grad():
            body.eval().forward_features(torch.zeros(1, 3, size, size))  # type: ignore[operator]
        return body.train()
    except OSError as error:
        raise TerraprepError(
            f"{name} cannot be fetched from huggingface.co ({type(error).__name__}). "
            "On a machine with no network, copy ~/.cache/huggingface from one that has run it."
        ) from None
    except (RuntimeError, AssertionError) as error:
        cause = str(error).partition("\n")[0]
        raise TerraprepError(
            f"{name} cannot run at --size {size} ({cause}). Change --size or --backbone."
        ) from None
