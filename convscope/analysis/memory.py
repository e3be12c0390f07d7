"""How much memory a network needs, to predict and to train."""

import weakref
from functools import lru_cache
from typing import Any

import torch

from convscope.analysis.summary import BYTES_A_VALUE, summarise
from convscope.internals.torch import TorchDispatchMode, allocates, tensors_in
from convscope.model import Blueprint
from convscope.sources.skeletons import example_input

# A weight is joined by its gradient, two optimiser states and a checkpoint's copies.
COPIES_OF_WEIGHTS = 6


def training_bytes(blueprint: Blueprint, batch: int) -> int:
    """Estimates a step's memory: the backward pass keeps about every activation of the batch."""
    summary = summarise(blueprint)
    return COPIES_OF_WEIGHTS * BYTES_A_VALUE * summary.params + batch * summary.activation_bytes


def inference_bytes(blueprint: Blueprint) -> int:
    """Estimates the memory for loading a model, and for one image's activations and gradients."""
    # A compressed network is built whole, and then cut down.
    whole = blueprint.replace(transforms=())
    summary = summarise(whole)
    weights = BYTES_A_VALUE * summary.params
    activations = max(summary.activation_bytes, peak_bytes(whole) - weights)
    return 2 * (weights + activations)  # the weights are held twice while they are read


@lru_cache(maxsize=32)
def peak_bytes(blueprint: Blueprint) -> int:
    """The weights, plus the most tensors that are alive at once while one image is predicted.

    For an INT8 model it is an estimate, at one byte a value.
    """
    network = blueprint.skeleton()
    inputs = [example_input(network, blueprint.shape)]
    with torch.no_grad(), _Tracker() as tracker:
        network(*inputs)
    peak = tracker.peak + sum(tensor.nbytes for tensor in (*inputs, *network.state_dict().values()))
    return peak // BYTES_A_VALUE if blueprint.quantised else peak


class _Tracker(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.alive = self.peak = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if allocates(func):
            for tensor in tensors_in(result):
                self._change(tensor.nbytes)
                weakref.finalize(tensor.untyped_storage(), self._change, -tensor.nbytes)
        return result

    def _change(self, size: int) -> None:
        self.alive += size
        self.peak = max(self.peak, self.alive)
