"""Measured time on this machine's CPU, for one image.

Other programs lengthen a pass by taking its core away. The thread's CPU clock stands still
meanwhile, so a pass counts only if that clock and the wall clock agree on it.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from convscope.validation import Frozen

WARM_UP = 3
FEWEST_PASSES = 10
PATIENCE_SECONDS = 8  # for which further rounds are tried
CLOCK_TOLERANCE = 0.1
WIDEST_SPREAD = 2  # the upper quartile over the lower


class Timing(Frozen):
    """The median, and the quartiles around it."""

    median_ms: float
    low_ms: float
    high_ms: float
    interrupted: bool = False  # too few passes had the core to themselves

    @classmethod
    def of(cls, seconds: Sequence[float], *, interrupted: bool = False) -> Self:
        low, median, high = 1000 * np.percentile(seconds, [25, 50, 75])
        return cls(median_ms=median, low_ms=low, high_ms=high, interrupted=interrupted)

    @property
    def disturbed(self) -> bool:
        """Whether the figure says more about the machine's load than about the network."""
        return self.interrupted or self.high_ms > WIDEST_SPREAD * self.low_ms


class Pass(NamedTuple):
    wall: float
    cpu: float

    @property
    def had_the_core(self) -> bool:
        return abs(self.wall - self.cpu) <= CLOCK_TOLERANCE * self.wall


def time_calls(
    call: Callable[[], object], seconds: float = 1.0, patience: float = PATIENCE_SECONDS
) -> Timing:
    """Times a call that works on this thread alone, in rounds of about `seconds`.

    If no undisturbed figure comes within `patience`, the result is marked as disturbed.
    """
    for _ in range(WARM_UP):
        call()
    deadline = time.perf_counter() + patience
    clean: list[float] = []
    while True:
        passes = _round(call, seconds)
        clean += _uninterrupted(passes)
        if len(clean) >= FEWEST_PASSES:
            timing = Timing.of(clean)
            clean = []
        else:
            timing = Timing.of([one.cpu or one.wall for one in passes], interrupted=True)
        if not timing.disturbed or time.perf_counter() >= deadline:
            return timing


def _round(call: Callable[[], object], seconds: float) -> list[Pass]:
    passes: list[Pass] = []
    end = time.perf_counter() + seconds
    while len(passes) < FEWEST_PASSES or time.perf_counter() < end:
        cpu = time.thread_time()
        wall = time.perf_counter()
        call()
        passes.append(Pass(time.perf_counter() - wall, time.thread_time() - cpu))
    return passes


def _uninterrupted(passes: Sequence[Pass]) -> list[float]:
    # Windows' CPU clock ticks every 16 ms, so it can vouch only for a whole round.
    whole = Pass(*np.sum(passes, axis=0))
    return [one.wall for one in passes if whole.had_the_core or one.had_the_core]


def time_module(
    module: nn.Module,
    inputs: Sequence[Tensor],
    seconds: float = 1.0,
    patience: float = PATIENCE_SECONDS,
) -> Timing:
    with torch.inference_mode():
        return time_calls(partial(module, *inputs), seconds, patience)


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
    time_module(module, [image], seconds=0.2, patience=0)
    for handle in handles:
        handle.remove()
    return {name: 1000 * float(np.median(np.diff(times[name])[::2])) for name in names}
