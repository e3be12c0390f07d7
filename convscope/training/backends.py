"""A device's back end: its precision, its kernels, and how much it can hold."""

import math
import time
from collections.abc import Callable
from typing import ClassVar

import torch
from torch import nn

from convscope.errors import InputError
from convscope.internals.torch import cpu_has_bfloat16
from convscope.training.kernels import use_fast_kernels

# Runs one small pass in the back end's current precision.
Trial = Callable[[], object]
# Float32 must win clearly, so that noise in the trial seldom changes the choice.
MARGIN = 1.1


class Backend:
    """Its defaults are a GPU's. It computes in float32 until a precision is chosen."""

    name: ClassVar[str]
    capacity: ClassVar[int] = 2 * 10**9  # bytes of images that stay on the device
    most_shards: ClassVar[int] = 1  # parts of a batch that are computed side by side

    def __init__(self) -> None:
        self.device = torch.device(self.name)
        self.precision = "float32"

    @staticmethod
    def is_present() -> bool:
        raise NotImplementedError

    def fastest_precision(self, trial: Trial) -> str:
        raise NotImplementedError

    def choose_precision(self, wanted: str, trial: Trial) -> None:
        self.precision = self.fastest_precision(trial) if wanted == "auto" else wanted

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.name, torch.bfloat16, self.precision == "bfloat16")

    def place(self, network: nn.Module) -> None:
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def use_fast_kernels(self, network: nn.Module) -> None:
        pass

    def seed(self, value: int) -> None:
        torch.manual_seed(value)


class Cuda(Backend):
    name = "cuda"
    is_present = staticmethod(torch.cuda.is_available)

    def fastest_precision(self, trial: Trial) -> str:
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"


class Mps(Backend):
    name = "mps"
    is_present = staticmethod(torch.backends.mps.is_available)

    def fastest_precision(self, trial: Trial) -> str:
        return "bfloat16" if torch.backends.mps.is_macos_or_newer(14, 0) else "float32"


class Cpu(Backend):
    name = "cpu"
    capacity = 0  # the images are mapped, and so are at hand already
    most_shards = 2

    @staticmethod
    def is_present() -> bool:
        return True

    def fastest_precision(self, trial: Trial) -> str:
        if not cpu_has_bfloat16():
            return "float32"
        best = {"float32": math.inf, "bfloat16": math.inf}
        for _ in range(3):  # the first round also prepares kernels
            for precision in best:
                self.precision = precision
                start = time.perf_counter()
                trial()
                best[precision] = min(best[precision], time.perf_counter() - start)
        return "float32" if best["float32"] * MARGIN < best["bfloat16"] else "bfloat16"

    def use_fast_kernels(self, network: nn.Module) -> None:
        use_fast_kernels(network)

    def seed(self, value: int) -> None:
        # `torch.manual_seed` also prepares devices that are not in use, too slowly for every step.
        torch.default_generator.manual_seed(value)


BACKENDS = (Cuda, Mps, Cpu)  # in the order of preference


def pick_backend(wanted: str) -> Backend:
    for kind in BACKENDS:
        if wanted in ("auto", kind.name) and kind.is_present():
            return kind()
    raise InputError(f"This machine has no `{wanted}` device. Leave `device` at auto.")
