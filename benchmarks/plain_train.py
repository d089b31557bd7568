"""A plain training loop for the same network: float32, and Pillow transforms of the stored crops.

Prints each epoch's seconds. Usage: plain_train.py DATASET MODEL EPOCHS BATCH
"""

import os
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import timm
import torch
from PIL import Image
from torchvision import transforms

from baselines.models.network import BRANCHES
from baselines.models.pooling import Pooling

FOLDER, MODEL, EPOCHS, BATCH = Path(sys.argv[1], "train"), sys.argv[2], *map(int, sys.argv[3:])
VIEWS = {"whole": (512, 1), "crops": (1024, 4)}
AUGMENT = transforms.Compose(
    [
        transforms.RandomCrop(512),
        transforms.RandomHorizontalFlip(),
        transforms.RandomVerticalFlip(),
        transforms.ToTensor(),
        transforms.Normalize(timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD),
    ]
)


class Crops(torch.utils.data.Dataset):
    rows = pq.read_table(FOLDER / "metadata.parquet").to_pylist()

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        image, views = Image.open(FOLDER / self.rows[index]["file_name"]).convert("RGB"), []
        for side, count in map(VIEWS.get, BRANCHES[MODEL]):
            resized = transforms.Resize(side)(image)
            views.append(torch.stack([AUGMENT(resized) for _ in range(count)]))
        return views, self.rows[index]["label"]


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.trunks = torch.nn.ModuleList(
            timm.create_model("resnet50.tv_in1k", num_classes=0) for _ in BRANCHES[MODEL]
        )
        self.pooling = Pooling("dynamic")
        classes = 1 + max(row["label"] for row in Crops.rows)
        self.classifier = torch.nn.Linear(2048 * len(self.trunks), classes)

    def forward(self, views):
        pooled = []
        for trunk, pixels in zip(self.trunks, views, strict=True):
            maps = trunk.forward_features(pixels.flatten(0, 1)).permute(0, 2, 3, 1)
            pooled.append(self.pooling(maps.reshape(len(pixels), -1, 2048)))
        return self.classifier(torch.cat(pooled, 1))


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = Network().to(device)
    optimiser = torch.optim.Adam(network.parameters(), 1e-4)
    cores = len(os.sched_getaffinity(0))
    loader = torch.utils.data.DataLoader(Crops(), BATCH, True, num_workers=cores, drop_last=True)
    for _ in range(EPOCHS):
        start = time.perf_counter()
        for views, labels in loader:
            logits = network([pixels.to(device) for pixels in views])
            loss = torch.nn.functional.cross_entropy(logits, labels.to(device))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        loss.item()
        print(time.perf_counter() - start)
