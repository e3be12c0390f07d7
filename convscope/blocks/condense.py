"""One dense layer of CondenseNet, or of CondenseNeXt."""

import torch
from torch import Tensor, nn

from convscope.blocks.activation import ActivationName, make_activation
from convscope.blocks.catalogue import Family, register
from convscope.blocks.channels import ShuffleChannels
from convscope.blocks.checks import require_multiple
from convscope.blocks.learned_groups import CONDENSATION, CONDENSENET_PAPER, GROUPS, LearnedGroups
from convscope.blocks.options import Help


class Condense(nn.Module):
    """With `separable`, it is the layer of Kalgaonkar and El-Sharkawy, "CondenseNeXtV2", 2022."""

    def __init__(
        self,
        in_channels: int,
        growth: int = 16,
        groups: int = 4,
        condensation: int = 4,
        bottleneck: int = 4,
        separable: bool = False,
        activation: ActivationName = "relu",
    ) -> None:
        super().__init__()
        hidden = bottleneck * growth
        self.activate = nn.Sequential(nn.BatchNorm2d(in_channels), make_activation(activation))
        self.gather = LearnedGroups(in_channels, hidden, groups, condensation, activation)
        if separable:
            self.grow = nn.Sequential(
                nn.Conv2d(hidden, hidden, 3, padding=1, groups=hidden, bias=False),
                nn.Conv2d(hidden, growth, 1, bias=False),
            )
        else:
            require_multiple(growth, groups, f"{groups} groups")
            self.grow = nn.Sequential(
                ShuffleChannels(hidden, groups),
                nn.Conv2d(hidden, growth, 3, padding=1, groups=groups, bias=False),
            )

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, self.grow(self.gather(self.activate(x)))], dim=1)


register(
    Condense,
    "condense",
    "CondenseNet layer",
    Family.LIGHT,
    "A dense layer that learns which of the earlier maps it needs, and adds a few of its own.",
    paper=CONDENSENET_PAPER,
    url="https://arxiv.org/abs/1711.09224",
    options={
        "groups": GROUPS,
        "condensation": CONDENSATION,
        "bottleneck": Help("The hidden layer's width, as a multiple of the growth.", high=16),
        "separable": Help("Uses CondenseNeXt's depthwise separable 3×3, not a grouped one."),
    },
)
