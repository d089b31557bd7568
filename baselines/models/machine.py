"""The device, its precision, and the other processes under `torchrun`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

import click
import torch
from torch import Tensor, distributed, nn

from baselines.models.settings import Hardware
from terraprep.dataset import TerraprepError

Module = TypeVar("Module", bound=nn.Module)
_CPU_ACTIVATION_BYTES = 4 * 10**9
_MOST_LOADERS = 16


@dataclass(frozen=True, slots=True)
class Machine:
    asked: Hardware
    device: torch.device
    precision: str
    rank: int
    processes: int
    local_rank: int
    local_processes: int

    @property
    def cores(self) -> int:
        """Returns this process's share of the CPU cores."""
        count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return max(1, (count or 1) // self.local_processes)

    @property
    def loaders(self) -> int:
        """Returns how many processes load images. On a CPU none do: the model needs the cores."""
        if self.asked.workers is not None:
            return self.asked.workers
        return 0 if self.device.type == "cpu" else min(self.cores, _MOST_LOADERS)

    @property
    def memory_bytes(self) -> int:
        if self.device.type == "cuda":
            return int(torch.cuda.get_device_properties(self.device).total_memory)
        return _CPU_ACTIVATION_BYTES

    @property
    def name(self) -> str:
        is_gpu = self.device.type == "cuda"
        device = torch.cuda.get_device_name(self.device) if is_gpu else self.device
        return f"{self.processes} x {device}, {self.precision}"

    def place(self, module: Module) -> Module:
        return module.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]

    def autocast(self) -> torch.autocast:
        is_mixed = self.precision != "float32"
        return torch.autocast(self.device.type, getattr(torch, self.precision), enabled=is_mixed)

    def say(self, text: str) -> None:
        if self.rank == 0:
            click.echo(text)

    def wait_for_all(self) -> None:
        if self.processes > 1:
            distributed.barrier()

    def sum_over_processes(self, tensor: Tensor) -> Tensor:
        """Adds up `tensor` from all the processes, and returns the sum on the CPU."""
        if self.processes > 1:
            tensor = tensor.to(self.device)
            distributed.all_reduce(tensor)
        return tensor.cpu()

    def share_buffers(self, module: nn.Module) -> None:
        """Copies the first process's batch-norm statistics, which get saved, to the others."""
        if self.processes > 1:
            for buffer in module.buffers():
                distributed.broadcast(buffer, 0)


@contextmanager
def open_machine(hardware: Hardware) -> Iterator[Machine]:
    """Chooses the device and precision, and joins the other processes under `torchrun`."""
    rank, local_rank = (int(os.environ.get(name, 0)) for name in ("RANK", "LOCAL_RANK"))
    processes, local = (int(os.environ.get(n, 1)) for n in ("WORLD_SIZE", "LOCAL_WORLD_SIZE"))
    device = _device(hardware.device, local_rank)
    precision = hardware.precision or _precision(device)
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    if processes > 1:
        # The timeout is long because some processes wait while others resize images or save.
        backend = "nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=timedelta(hours=6))
    try:
        yield Machine(hardware, device, precision, rank, processes, local_rank, local)
    except torch.OutOfMemoryError:
        raise TerraprepError(
            "The device ran out of memory. Run again with a smaller --micro-batch; the run resumes."
        ) from None
    finally:
        if processes > 1:
            distributed.destroy_process_group()


def _device(asked: str | None, local_rank: int) -> torch.device:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    kind = asked or next(kind for kind, is_present in present.items() if is_present)
    if not present[kind]:
        raise TerraprepError(f"PyTorch finds no {kind} device here. Leave out --device.")
    if kind == "cuda" and local_rank >= torch.cuda.device_count():
        raise TerraprepError("There are more processes than GPUs. Lower --nproc-per-node.")
    return torch.device(kind, local_rank) if kind == "cuda" else torch.device(kind)


def _precision(device: torch.device) -> str:
    """Returns half precision only where it is native, since emulating it is slower than float32."""
    if device.type == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    cpu = Path("/proc/cpuinfo")  # Only the newest versions of PyTorch have a public test.
    is_native = cpu.exists() and not {"avx512_bf16", "amx_bf16"}.isdisjoint(cpu.read_text().split())
    return "bfloat16" if device.type == "cpu" and is_native else "float32"
