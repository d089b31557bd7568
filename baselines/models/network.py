"""The three models of Ren et al.: `whole`, `crops` and `multires`."""

import torch
from torch import Tensor, nn

from baselines.models.pooling import Pooling
from baselines.models.settings import Settings
from baselines.models.trunk import Trunk

BRANCHES = {"whole": ("whole",), "crops": ("crops",), "multires": ("whole", "crops")}
# Each branch's input, as bytes of shape (batch, views, size, size, 3), with one view or four.
Views = dict[str, Tensor]


class Network(nn.Module):
    def __init__(self, settings: Settings, classes: int, pretrained: bool) -> None:
        super().__init__()
        trunks = {
            branch: Trunk(settings.backbone, settings.size, pretrained)
            for branch in BRANCHES[settings.model]
        }
        self.trunks = nn.ModuleDict(trunks)
        self.pooling = Pooling(settings.pool)
        self.classifier = nn.Linear(sum(trunk.channels for trunk in trunks.values()), classes)

    def forward(self, views: Views) -> Tensor:
        pooled = []
        for branch, trunk in self.trunks.items():
            features = trunk(views[branch].flatten(0, 1))
            # The places of all an image's views are joined, so that they are pooled together.
            joined = features.reshape(len(views[branch]), -1, features.shape[-1])
            pooled.append(self.pooling(joined))
        # In half precision, classes would tie.
        with torch.autocast(pooled[0].device.type, enabled=False):
            logits: Tensor = self.classifier(torch.cat(pooled, 1))
        return logits
