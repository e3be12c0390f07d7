"""What a network's structure allows. Tricks switch on by these facts, never by a name."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

NORMS = (nn.BatchNorm2d, nn.GroupNorm)


@dataclass(frozen=True)
class Structure:
    normalised: frozenset[str]  # convolutions that feed a norm, so that their scale is free
    first: frozenset[str]  # convolutions that read the image
    random: bool  # draws random numbers while training, as dropout does


@contextmanager
def statistics_kept(network: nn.Module) -> Iterator[None]:
    """Undoes what passes in training mode do to the running statistics."""
    before = [(buffer, buffer.clone()) for buffer in network.buffers()]
    yield
    for buffer, value in before:
        buffer.copy_(value)


def set_training_mode(network: nn.Module, keep_statistics: bool) -> None:
    network.train()
    for module in network.modules() if keep_statistics else ():
        if isinstance(module, nn.BatchNorm2d):
            module.eval()


def probe(network: nn.Module, images: Tensor) -> Structure:
    """Watches one pass in training mode, and leaves the network's state as it was."""
    names = {module: name for name, module in network.named_modules()}
    outputs: list[tuple[Tensor, str]] = []
    normalised: set[str] = set()
    readers: list[str] = []

    def watch(module: nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        if isinstance(module, nn.Conv2d):
            outputs.append((output, names[module]))
            if inputs[0] is images:
                readers.append(names[module])
        else:
            normalised.update(name for tensor, name in outputs if tensor is inputs[0])

    handles = [m.register_forward_hook(watch) for m in names if isinstance(m, (nn.Conv2d, *NORMS))]
    state = torch.get_rng_state()
    with torch.no_grad(), statistics_kept(network):
        network.train()(images)
    for handle in handles:
        handle.remove()
    random = not torch.equal(state, torch.get_rng_state())
    return Structure(frozenset(normalised), frozenset(readers), random)
