"""Measured time on this machine's CPU, for one image."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from convscope.validation import Frozen

WARM_UP, FEWEST, MOST = 3, 10, 300


class Timing(Frozen):
    """The median, and the quartiles around it."""

    median_ms: float
    low_ms: float
    high_ms: float


def time_calls(call: Callable[[], object], seconds: float = 1.0) -> Timing:
    for _ in range(WARM_UP):
        call()
    times: list[float] = []
    while len(times) < FEWEST or (len(times) < MOST and sum(times) < seconds):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    low, median, high = 1000 * np.percentile(times, [25, 50, 75])
    return Timing(median_ms=median, low_ms=low, high_ms=high)


def time_module(module: nn.Module, inputs: Sequence[Tensor], seconds: float = 1.0) -> Timing:
    with torch.inference_mode():
        return time_calls(partial(module, *inputs), seconds)


def time_layers(module: nn.Module, names: Sequence[str], image: Tensor) -> dict[str, float]:
    """Each named submodule's median milliseconds, within passes of the whole network."""
    times: dict[str, list[float]] = defaultdict(list)

    def mark(name: str, *_: Any) -> None:
        times[name].append(time.perf_counter())

    handles = []
    for name in names:
        layer = module.get_submodule(name)
        handles.append(layer.register_forward_pre_hook(partial(mark, name)))
        handles.append(layer.register_forward_hook(partial(mark, name)))
    time_module(module, [image], seconds=0.5)
    for handle in handles:
        handle.remove()
    return {name: 1000 * float(np.median(np.diff(times[name])[::2])) for name in names}
