"""Training a network so that it can resume, and classifying images with it."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from baselines.data.splits import Holdout
from baselines.data.views import ViewSet, with_flips
from baselines.models.machine import Machine
from baselines.models.network import Network
from baselines.models.settings import Settings
from baselines.training.progress import Progress, duration
from baselines.training.run_folder import CHECKPOINT, WEIGHTS, load_tensors, save_tensors
from baselines.training.stepper import Stepper, images_that_fit
from terraprep.dataset import TerraprepError
from terraprep.dataset.schema import Row


class NetworkClassifier:
    def __init__(self, settings: Settings, classes: int, machine: Machine) -> None:
        torch.manual_seed(settings.seed)
        self._settings, self._machine = settings, machine
        self._network = machine.place(Network(settings, classes, settings.pretrained))
        asked = machine.asked.micro_batch
        self._at_once = asked or images_that_fit(self._network, settings, machine)

    def fit(self, holdout: Holdout, folder: Path) -> dict[str, Any]:
        """Trains, resuming from any checkpoint in `folder`, and returns the training's figures."""
        settings, machine, rows = self._settings, self._machine, holdout.training
        batch = min(settings.batch, len(rows))
        if batch < machine.processes:
            raise TerraprepError(f"A batch of {batch} is too small to share. Use fewer processes.")
        stepper = Stepper(self._network, settings, machine, len(rows) // batch * settings.epochs)
        history = self._resume(folder / CHECKPOINT, stepper)
        progress = Progress(len(rows) // batch * (settings.epochs - len(history)), machine.say)
        for epoch in range(len(history), settings.epochs):
            start = time.monotonic()
            figures = self._train_epoch(epoch, rows, batch, stepper, progress)
            if holdout.validation:
                guesses = self.probabilities(holdout.validation, flips=False).argmax(1)
                hits = guesses == [row["label"] for row in holdout.validation]
                figures["validation_accuracy"] = float(hits.mean())
            history.append(figures | {"seconds": time.monotonic() - start})
            self._checkpoint(folder / CHECKPOINT, stepper, history)
            said = ", ".join(f"{name.replace('_', ' ')} {x:.3f}" for name, x in figures.items())
            machine.say(f"Epoch {epoch + 1}: {said}, in {duration(history[-1]['seconds'])}")
        return {"micro_batch": self._at_once, "compiled": stepper.is_compiled, "epochs": history}

    @torch.inference_mode()
    def probabilities(self, rows: Sequence[Row], flips: bool) -> np.ndarray:
        """Returns each image's class probabilities. Processes divide the images with no padding."""
        machine = self._machine
        self._network.eval()
        classes = self._network.classifier.out_features
        found = torch.zeros(len(rows), classes, device=machine.device)
        parts = self._micro_batches(np.arange(len(rows)))
        batches = ViewSet(rows, self._settings, machine).batches(parts)
        for indices, views in zip(parts, batches, strict=True):
            ways = zip(*(with_flips(pixels, flips) for pixels in views.values()), strict=True)
            with machine.autocast():
                logits = [self._network(dict(zip(views, way, strict=True))) for way in ways]
            found[indices] = torch.stack(logits).softmax(2).mean(0)
        return machine.sum_over_processes(found).numpy()

    def save(self, folder: Path) -> None:
        save_tensors(folder / WEIGHTS, self._network.state_dict())

    def load(self, folder: Path) -> None:
        self._network.load_state_dict(load_tensors(folder / WEIGHTS))

    def _train_epoch(
        self, epoch: int, rows: Sequence[Row], batch: int, stepper: Stepper, progress: Progress
    ) -> dict[str, float]:
        """Trains one epoch from its own seed, so that a resumed run matches an unbroken one."""
        settings, machine = self._settings, self._machine
        random = np.random.default_rng([settings.seed, epoch])
        torch.manual_seed(int(random.integers(2**31)) + machine.rank)
        self._network.train().pooling.set_epoch(epoch, settings.epochs)
        order = random.permutation(len(rows))[: len(rows) // batch * batch].reshape(-1, batch)
        parts: list[list[int]] = []
        last_parts = set()
        for images in order:
            parts += self._micro_batches(images)
            last_parts.add(len(parts) - 1)
        # The labels go to the device in one piece, since a copy at each step would wait for it.
        labels = torch.tensor([rows[i]["label"] for part in parts for i in part])
        truths = torch.split(labels.to(machine.device), [len(part) for part in parts])
        batches = ViewSet(rows, settings, machine, epoch).batches(parts)
        sums = torch.zeros(3, device=machine.device)
        for n, (views, truth) in enumerate(zip(batches, truths, strict=True)):
            sums += stepper.learn(views, truth, batch, ends_batch=n in last_parts)
            if n in last_parts:
                progress.tick()
        machine.share_buffers(self._network)
        loss, hits, seen = machine.sum_over_processes(sums).tolist()
        if not math.isfinite(loss):
            raise TerraprepError(f"Training diverged in epoch {epoch + 1}. Try a lower --lr.")
        return {"loss": loss / seen, "training_accuracy": hits / seen}

    def _micro_batches(self, indices: np.ndarray) -> list[list[int]]:
        """Returns this process's share of `indices`, in even parts that each fit the device."""
        share = indices[self._machine.rank :: self._machine.processes]
        count = math.ceil(len(share) / self._at_once)
        return [part.tolist() for part in np.array_split(share, count)] if count else []

    def _checkpoint(self, path: Path, stepper: Stepper, history: list[dict[str, float]]) -> None:
        if self._machine.rank == 0:
            state = {
                "network": self._network.state_dict(),
                "optimiser": stepper.optimiser.state_dict(),
                "scaler": stepper.scaler.state_dict(),
                "history": history,
            }
            save_tensors(path, state)

    def _resume(self, path: Path, stepper: Stepper) -> list[dict[str, float]]:
        if not path.exists():
            return []
        state = load_tensors(path)
        self._network.load_state_dict(state["network"])
        stepper.optimiser.load_state_dict(state["optimiser"])
        if state["scaler"]:
            stepper.scaler.load_state_dict(state["scaler"])
        self._machine.say(f"Resuming after epoch {len(state['history'])}")
        return list(state["history"])
