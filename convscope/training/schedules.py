"""The learning rate's share of its peak, as training goes from 0 to 1."""

import math
from collections.abc import Callable, Sequence

WARM_UP = 0.05
RISE = 0.3  # the one-cycle schedule's way up to its peak
PATIENCE_EPOCHS = 10


def _cosine(progress: float) -> float:
    return (1 + math.cos(math.pi * progress)) / 2


def _one_cycle(progress: float) -> float:
    if progress < RISE:
        return 1 - 0.96 * _cosine(progress / RISE)
    return _cosine((progress - RISE) / (1 - RISE))


SCHEDULES: dict[str, Callable[[float], float]] = {
    "linear": lambda progress: (1 - progress) * min(1, 0.1 + progress / WARM_UP),
    "cosine": _cosine,
    "one-cycle": _one_cycle,
    "step": lambda progress: 0.1 ** ((progress >= 0.5) + (progress >= 0.75)),
    "plateau": lambda _: 1,
    "constant": lambda _: 1,
}


def plateau_factor(losses: Sequence[tuple[float, float]]) -> float:
    """Halves whenever the validation loss, given with its epoch, stalls for ten epochs."""
    factor = 1.0
    best = math.inf
    since = 0.0
    for epoch, loss in losses:
        if loss < best:
            best = loss
            since = epoch
        elif epoch - since >= PATIENCE_EPOCHS:
            factor = factor / 2
            since = epoch
    return factor
