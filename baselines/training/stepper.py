"""Taking optimiser steps, compiled where the host allows, and measuring their memory and time."""

import math
import time
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from baselines.data.views import blank_views
from baselines.models.machine import Machine
from baselines.models.network import Network, Views
from baselines.models.settings import Settings
from terraprep.dataset import TerraprepError

# The number of steps from which compiling saves more time than it takes, by kind of device.
STEPS_WORTH_COMPILING = {"cuda": 500}
_USABLE_MEMORY = 0.7  # The rest is for gradients in flight, workspaces and fragmentation.


class Stepper:
    """Adds up the gradients of a batch's micro-batches, and then takes one optimiser step."""

    def __init__(self, network: Network, settings: Settings, machine: Machine, steps: int) -> None:
        self._machine = machine
        self.optimiser = torch.optim.Adam(network.parameters(), settings.lr, fused=True)
        is_float16 = machine.precision == "float16"
        self.scaler = torch.amp.GradScaler(machine.device.type, enabled=is_float16)
        self._model: Any = network
        if machine.processes > 1:
            # Some timm backbones keep layers of their own head, which get no gradient.
            self._model = DistributedDataParallel(
                network, broadcast_buffers=False, find_unused_parameters=True
            )
        self._no_sync = self._model.no_sync if machine.processes > 1 else nullcontext
        self.is_compiled = _should_compile(machine, steps)
        if self.is_compiled:
            torch.compiler.reset()  # Earlier runs here would count against its limit of graphs.
            self._model = torch.compile(self._model, dynamic=False)

    def learn(self, views: Views, labels: Tensor, batch: int, ends_batch: bool) -> Tensor:
        """Learns from one part of a batch of `batch` images. Returns its loss, hits and size."""
        with nullcontext() if ends_batch else self._no_sync():
            with self._machine.autocast():
                logits = self._model(views)
            loss = nn.functional.cross_entropy(logits, labels, reduction="sum")
            # Gradients are averaged over the processes, whose shares may differ.
            torch.autograd.backward(self.scaler.scale(loss * self._machine.processes / batch))
        if ends_batch:
            self.scaler.step(self.optimiser)
            self.scaler.update()
            self.optimiser.zero_grad()
        return torch.stack([loss.detach(), (logits.argmax(1) == labels).sum(), (labels >= 0).sum()])


def _should_compile(machine: Machine, steps: int) -> bool:
    """Follows --compile or, without it, compiles a long run on a GPU where that works."""
    asked = machine.asked.compile
    is_worth_it = steps >= STEPS_WORTH_COMPILING.get(machine.device.type, math.inf)
    if asked is False or (asked is None and not is_worth_it):
        return False
    fault = _compiler_fault(machine)
    # Under torchrun, the processes compile only if all of them can.
    if not machine.sum_over_processes(torch.tensor(float(fault is not None))):
        return True
    cause = f"torch.compile does not work here ({fault or 'it failed in another process'})."
    if asked:
        raise TerraprepError(
            f"{cause} It needs a C++ compiler, and a GPU that Triton supports. Leave out --compile."
        )
    machine.say(f"{cause} Training goes on without it, which is slower.")
    return False


def _compiler_fault(machine: Machine) -> str | None:
    """Returns why a tiny function fails to compile, if it does. The network is left untouched."""

    def probe(values: torch.Tensor) -> torch.Tensor:
        return (values * 2).relu().sum()

    try:
        with machine.autocast():
            torch.compile(probe)(torch.ones(8, device=machine.device)).item()
    except Exception as error:  # A missing compiler, Triton or header each has its own error.
        cause = getattr(error, "inner_exception", error)
        return f"{type(cause).__name__}: {str(cause).strip().partition(chr(10))[0][:200]}"
    return None


def images_that_fit(network: Network, settings: Settings, machine: Machine) -> int:
    """Returns how much of a batch fits the device, from what one image keeps for its gradients."""
    weights = {weight.untyped_storage().data_ptr() for weight in network.parameters()}
    kept: dict[int, int] = {}

    def record_size(tensor: Tensor) -> Tensor:
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()  # The tensor itself would make a cycle that is never collected.

    network.eval()  # This keeps the blank image out of the batch-norm statistics.
    with torch.autograd.graph.saved_tensors_hooks(record_size, lambda t: t), machine.autocast():
        network(blank_views(settings, 1, machine.device))
    per_image = sum(size for storage, size in kept.items() if storage not in weights)
    # Each weight also has a gradient and Adam's two moments.
    fixed = 4 * sum(weight.nbytes for weight in network.parameters())
    images = int((_USABLE_MEMORY * machine.memory_bytes - fixed) / per_image)
    return max(1, min(images, settings.batch))


def seconds_per_image(settings: Settings, machine: Machine) -> float:
    """Times training on one image with a throwaway network, uncompiled and reading no files."""
    network = machine.place(Network(settings, classes=2, pretrained=False))
    images = images_that_fit(network, settings, machine)
    views = blank_views(settings, images, machine.device)
    network.train()
    for _ in range(2):  # The first pass warms up.
        start = time.perf_counter()
        with machine.autocast():
            loss = network(views).sum()
        loss.backward()
        network.classifier.weight.sum().item()  # Waits for the device.
    return (time.perf_counter() - start) / images / machine.processes
