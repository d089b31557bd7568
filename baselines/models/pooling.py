"""Global pooling, as in equations 1 to 8 of Ren et al."""

import torch
from torch import Tensor, nn

LAMBDA = 2.0  # An outlier is at least this many standard deviations above its channel's mean.


class Pooling(nn.Module):
    """Pools features of shape (batch, places, channels) to (batch, channels), in float32."""

    weights: Tensor

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind
        # The weights of outliers and of the rest are saved, so a loaded model pools as it trained.
        self.register_buffer("weights", torch.ones(2))

    def set_epoch(self, epoch: int, epochs: int) -> None:
        """Sets dynamic pooling's weights. `epoch` counts from 0, where they give the average."""
        self.weights.copy_(torch.tensor([1 + epoch / epochs, 1 - epoch / epochs]))

    def forward(self, features: Tensor) -> Tensor:
        features = features.float()
        if self.kind == "avg":
            return features.mean(1)
        if self.kind == "max":
            return features.amax(1)
        # The first author's code uses the sample deviation, which a single place does not have.
        correction = min(1, features.shape[1] - 1)
        deviation, mean = torch.std_mean(features.detach(), 1, correction=correction, keepdim=True)
        is_outlier = features >= mean + LAMBDA * deviation
        if self.kind == "outlier":
            return (features * is_outlier).sum(1) / is_outlier.sum(1).clamp(min=1)
        return (features * torch.where(is_outlier, self.weights[0], self.weights[1])).mean(1)
