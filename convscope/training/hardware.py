"""Which device and precision to train in."""

import math
import time
from collections.abc import Callable

import torch

from convscope.errors import InputError

# Float32 must win clearly, so that noise in the trial seldom changes the choice.
MARGIN = 1.1


def pick_device(wanted: str) -> torch.device:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if wanted == "auto":
        return torch.device(next(name for name in present if present[name]))
    if not present[wanted]:
        raise InputError(f"This machine has no `{wanted}` device. Leave `device` at auto.")
    return torch.device(wanted)


def pick_precision(device: torch.device, backward: Callable[[str], object]) -> str:
    """`backward` runs one small pass in the precision that it is given."""
    if device.type == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"
    if device.type == "mps":
        return "bfloat16" if torch.backends.mps.is_macos_or_newer(14, 0) else "float32"
    if not torch.backends.mkldnn.is_available() or not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        return "float32"
    best = {"float32": math.inf, "bfloat16": math.inf}
    for _ in range(3):  # the first round also prepares kernels
        for precision in best:
            start = time.perf_counter()
            backward(precision)
            best[precision] = min(best[precision], time.perf_counter() - start)
    return "float32" if best["float32"] * MARGIN < best["bfloat16"] else "bfloat16"


def seed(device: torch.device, value: int) -> None:
    """`torch.manual_seed` also prepares devices that are not in use, too slowly for every step."""
    if device.type == "cpu":
        torch.default_generator.manual_seed(value)
    else:
        torch.manual_seed(value)
