"""Builds a network to be measured, without memory for its weights wherever that is possible."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

Builder = Callable[[], nn.Module]
Strategy = Callable[[Builder], nn.Module]


def on_meta(build: Builder) -> nn.Module:
    with torch.device("meta"):
        return build().to("meta").eval()


def with_meta_weights(build: Builder) -> nn.Module:
    """For a constructor that calculates with tensors, as RegNet's does for its widths."""
    with seeded(), _MetaWeights():
        return build().to("meta").eval()


def on_cpu(build: Builder) -> nn.Module:
    """For a forward pass that reads its tensors' values, as with `.item()` or an `if`."""
    with seeded():
        return build().eval()


def find_strategy(build: Builder, shape: Sequence[int]) -> Strategy:
    """The first of the three ways in which the network can be built and run."""
    for strategy in (on_meta, with_meta_weights):
        try:
            network = strategy(build)
        except Exception as error:  # users' code may raise anything
            if not _is_about_meta(error):
                raise
            continue
        try:
            with torch.no_grad():
                network(example_input(network, shape))
        except Exception as error:
            if _is_about_meta(error):
                break
        return strategy  # whoever runs it reports any other error, such as a wrong size
    return on_cpu


def example_input(network: nn.Module, shape: Sequence[int], count: int = 1) -> Tensor:
    """A batch on the network's device. It is always the same."""
    device = next(network.parameters(), torch.empty(0, device="meta")).device
    if device.type == "meta":
        return torch.empty(count, *shape, device=device)
    return torch.randn(count, *shape, generator=torch.Generator().manual_seed(0)).to(device)


@contextmanager
def seeded(seed: int = 0) -> Iterator[None]:
    """Fixes the CPU's random numbers inside the block, and leaves the caller's as they were."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        yield


def _is_about_meta(error: Exception) -> bool:
    cause = error.__cause__ or error
    return isinstance(cause, NotImplementedError) or "meta" in f"{error} {cause}".lower()


class _MetaWeights(TorchFunctionMode):
    """PyTorch's layers make their weights with `torch.empty`, and calculations never do."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        on_device = {"device": "meta"} if func is torch.empty else {}
        return func(*args, **(kwargs or {}) | on_device)
