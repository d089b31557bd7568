"""Deciding whether to train with `torch.compile`, which not every host can run."""

import math

import torch

from baselines.models.machine import Machine
from terraprep.dataset import TerraprepError

# The number of steps from which compiling saves more time than it takes, by kind of device.
STEPS_WORTH_COMPILING = {"cuda": 500}


def should_compile(machine: Machine, steps: int) -> bool:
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
