"""Learns which inputs the groups of CondenseNet's layers read.

A fresh network trains those layers with every connection, under a mask. The mask loses the weakest
inputs in stages, and at the end what is left goes back into the condensed layers.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from convscope.blocks.learned_groups import CondensedConv, CondensedLinear, Select
from convscope.training.connections import NAME, Connections, LayerConnections, stage_at

Condensed = CondensedConv | CondensedLinear


class MaskedConv(nn.Conv2d):
    def __init__(self, condensed: CondensedConv) -> None:
        super().__init__(condensed.select.inputs, condensed.conv.out_channels, 1, bias=False)
        self.mask = _full_mask(condensed.select)

    def forward(self, x: Tensor) -> Tensor:
        return F.conv2d(x, _masked(self))


class MaskedLinear(nn.Linear):
    def __init__(self, condensed: CondensedLinear) -> None:
        super().__init__(condensed.select.inputs, condensed.linear.out_features)
        self.mask = _full_mask(condensed.select)

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, _masked(self), self.bias)


Masked = MaskedConv | MaskedLinear


def condensed_layers(network: nn.Module) -> dict[str, Condensed]:
    return {name: layer for name, layer in network.named_modules() if isinstance(layer, Condensed)}


class Condensation:
    """A training callback whose state is a `Connections`. A trained network keeps those it has."""

    name = NAME

    def __init__(self, network: nn.Module, fresh: bool) -> None:
        self._condensed = condensed_layers(network)
        self._masked: dict[str, Masked] = {}
        layers = [_record(name, layer.select, fresh) for name, layer in self._condensed.items()]
        self.state: Any = Connections(inherited=not fresh, layers=tuple(layers)).model_dump()
        for name, layer in self._condensed.items() if fresh else ():
            masked = MaskedConv(layer) if isinstance(layer, CondensedConv) else MaskedLinear(layer)
            self._masked[name] = masked.to(layer.select.index.device)
            network.set_submodule(name, masked)

    @torch.no_grad()
    def __call__(self, progress: float, network: nn.Module) -> None:
        for position, (name, masked) in enumerate(self._masked.items()):
            select = self._condensed[name].select
            # Momentum and Muon move dropped weights, which would then count in the layer's length.
            masked.weight.copy_(_masked(masked))
            for stage in range(1, stage_at(progress, select.condensation - 1) + 1):
                count = _inputs_after(stage, select)
                if masked.mask[0].sum() > count:
                    self._note(position, _drop_weakest(masked, count), stage)
        if progress >= 1:
            for name, masked in self._masked.items():
                network.set_submodule(name, _refilled(self._condensed[name], masked))
            self._masked = {}

    def _note(self, position: int, dropped: np.ndarray, stage: int) -> None:
        layers = list(self.state["layers"])
        record = LayerConnections.model_validate(layers[position]).without(dropped, stage)
        layers[position] = record.model_dump()
        self.state = self.state | {"layers": layers}


def _full_mask(select: Select) -> nn.Parameter:
    """A parameter that does not learn, as the copy that runs a second shard shares only those."""
    return nn.Parameter(torch.ones(select.groups, select.inputs), requires_grad=False)


def _by_group(layer: Masked) -> Tensor:
    """The weights as groups × filters × inputs."""
    groups, inputs = layer.mask.shape
    return layer.weight.reshape(groups, -1, inputs)


def _masked(layer: Masked) -> Tensor:
    return (_by_group(layer) * layer.mask[:, None]).reshape(layer.weight.shape)


def _inputs_after(stage: int, select: Select) -> int:
    return select.inputs - (select.inputs - select.kept) * stage // (select.condensation - 1)


def _drop_weakest(layer: Masked, count: int) -> np.ndarray:
    """Leaves each group the `count` inputs of largest L1 norm, and returns which it dropped."""
    before = layer.mask.bool()
    strength = _by_group(layer).abs().sum(1).masked_fill(~before, -1)
    layer.mask.zero_().scatter_(1, strength.topk(count).indices, 1)
    return (before & ~layer.mask.bool()).cpu().numpy()


def _refilled(condensed: Condensed, masked: Masked) -> Condensed:
    """The condensed layer, made to give the outputs that the masked one gives."""
    condensed.to(masked.weight.device).train(masked.training)
    select = condensed.select
    weighted = condensed.conv if isinstance(condensed, CondensedConv) else condensed.linear
    index = masked.mask.nonzero()[:, 1]
    kept = _by_group(masked).take_along_dim(index.view(select.groups, 1, -1), dim=2)
    select.index.copy_(index)
    weighted.weight.copy_(kept.view(weighted.weight.shape))
    if masked.bias is not None and weighted.bias is not None:
        weighted.bias.copy_(masked.bias)
    return condensed


def _record(name: str, select: Select, fresh: bool) -> LayerConnections:
    stages = select.condensation - 1
    groups = ("0" * select.inputs,) * select.groups
    whole = LayerConnections(name=name, stages=stages, groups=groups)
    if fresh:
        return whole
    dropped = np.ones((select.groups, select.inputs), bool)
    np.put_along_axis(dropped, select.index.view(select.groups, -1).cpu().numpy(), False, axis=1)
    return whole.without(dropped, stages)
