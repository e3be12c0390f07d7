"""Layers that read a learned choice of their inputs, in the condensed form in which they predict.

Huang et al., "CondenseNet: An Efficient DenseNet using Learned Group Convolutions", 2018.
A fresh run makes the choice by pruning: see `training/condensation.py`.
"""

import math

import torch
from torch import Tensor, nn

from convscope.blocks.activation import ActivationName, make_activation
from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_multiple
from convscope.blocks.options import Help

CONDENSENET_PAPER = (
    'Huang et al., "CondenseNet: An Efficient DenseNet using Learned Group Convolutions", 2018'
)
GROUPS = Help("How many groups of filters choose their own inputs.", high=64)
CONDENSATION = Help("Each group ends up reading one input channel in this many.", 1, 10)


class Select(nn.Module):
    """Gathers each group's inputs. Until they are learned, the groups take turns."""

    index: Tensor

    def __init__(self, inputs: int, groups: int, condensation: int) -> None:
        super().__init__()
        self.inputs = inputs
        self.groups = groups
        self.condensation = condensation
        self.kept = math.ceil(inputs / condensation)
        turns = torch.arange(groups)[:, None] + condensation * torch.arange(self.kept)
        self.register_buffer("index", turns.flatten() % inputs)

    def forward(self, x: Tensor) -> Tensor:
        return x.index_select(1, self.index)


class CondensedConv(nn.Sequential):
    def __init__(self, in_channels: int, channels: int, groups: int, condensation: int) -> None:
        super().__init__()
        require_multiple(channels, groups, f"{groups} groups")
        self.select = Select(in_channels, groups, condensation)
        self.conv = nn.Conv2d(groups * self.select.kept, channels, 1, groups=groups, bias=False)


class CondensedLinear(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, condensation: int) -> None:
        super().__init__()
        self.select = Select(inputs, 1, condensation)
        self.linear = nn.Linear(self.select.kept, outputs)


class LearnedGroups(nn.Sequential):
    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        groups: int = 4,
        condensation: int = 4,
        activation: ActivationName = "relu",
    ) -> None:
        super().__init__()
        self.learned = CondensedConv(in_channels, channels, groups, condensation)
        self.norm = nn.BatchNorm2d(channels)
        self.act = make_activation(activation)


class CondensedClassifier(nn.Sequential):
    def __init__(self, in_channels: int, classes: int, condensation: int = 2) -> None:
        super().__init__()
        self.pool = nn.AdaptiveAvgPool2d(1)
        self.flatten = nn.Flatten()
        self.learned = CondensedLinear(in_channels, classes, condensation)


register(
    LearnedGroups,
    "learned-groups",
    "Learned group convolution",
    Family.LIGHT,
    "A 1×1 convolution whose groups start with every input, and drop the weakest as they train.",
    paper=CONDENSENET_PAPER,
    url="https://arxiv.org/abs/1711.09224",
    options={
        "groups": GROUPS,
        "condensation": CONDENSATION,
    },
)
register(
    CondensedClassifier,
    "condensed-classifier",
    "Condensed classifier",
    Family.WIRING,
    "Pools each map to one number, and learns which of them the classes can do without.",
    paper=CONDENSENET_PAPER,
    url="https://arxiv.org/abs/1711.09224",
    options={"condensation": Help("It ends up reading one map in this many.", 1, 10)},
)
