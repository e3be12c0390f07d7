"""Unstructured pruning: some weights are held at zero while the rest learn."""

from typing import Any

import torch
from torch import Tensor, nn

from convscope.blocks.resfri import ResFRI
from convscope.training.callbacks import Callback


class KeptZeros:
    """The weights themselves are zeroed, since they are what the shards of a batch share."""

    def __init__(self, name: str, masks: dict[str, Tensor]) -> None:
        self.name = name
        self._masks = masks
        self.state: Any = {
            key: {"weights": mask.numel(), "zeroed": int(mask.sum())} for key, mask in masks.items()
        }

    @torch.no_grad()
    def __call__(self, progress: float, network: nn.Module) -> None:
        for key, mask in self._masks.items():
            weight = network.get_parameter(key)
            self._masks[key] = mask.to(weight.device)
            weight.masked_fill_(self._masks[key], 0)


def passage_pruning(network: nn.Module) -> list[Callback]:
    """For GoogLe2Net's passages, if the network has any to prune: the smallest first weights.

    A run's first weights follow from its seed or its parent, so a resumed run finds the same
    masks again, and an extended one finds its parent's zeros.
    """
    masks = {
        f"{name}.passages.{inner}.weight": _smallest(conv.weight, block.prune)
        for name, block in network.named_modules()
        if isinstance(block, ResFRI) and block.prune
        for inner, conv in block.passages.named_modules()
        if isinstance(conv, nn.Conv2d)
    }
    return [KeptZeros("passages", masks)] if masks else []


def _smallest(weight: Tensor, share: float) -> Tensor:
    ranks = weight.detach().abs().flatten().argsort(stable=True).argsort()
    return (ranks < round(share * weight.numel())).view(weight.shape)
