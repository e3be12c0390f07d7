"""The ShuffleNet v1 unit."""

import math

import torch
from torch import Tensor, nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.options import Help
from convscope.blocks.residual import make_shortcut


class ShuffleV1(nn.Module):
    """Widens by stacking the pooled input beside the branch. A unit that changes shape without
    widening, which the paper never needs, adds a projection of the input."""

    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        stride: int = 1,
        groups: int = 2,
        group_input: bool = True,
    ) -> None:
        super().__init__()
        self.stacks = channels > in_channels
        hidden = groups * math.ceil(channels / 4 / groups)
        made = channels - in_channels if self.stacks else channels
        self.body = nn.Sequential(
            ConvNormAct(in_channels, hidden, 1, groups=groups if group_input else 1),
            nn.ChannelShuffle(groups),
            ConvNormAct(hidden, hidden, 3, stride, groups=hidden, activation="none"),
            ConvNormAct(hidden, made, 1, groups=groups, activation="none"),
        )
        if self.stacks:
            self.shortcut: nn.Module = nn.AvgPool2d(3, stride, 1) if stride > 1 else nn.Identity()
        else:
            self.shortcut = make_shortcut(in_channels, channels, stride, "batch")

    def forward(self, x: Tensor) -> Tensor:
        kept = self.shortcut(x)
        made = self.body(x)
        return (torch.cat([kept, made], dim=1) if self.stacks else kept + made).relu()


register(
    ShuffleV1,
    "shuffle-v1",
    "ShuffleNet v1",
    Family.LIGHT,
    "A bottleneck whose 1×1 convolutions are grouped too, with a shuffle to let the groups talk.",
    paper='Zhang et al., "ShuffleNet", 2018',
    url="https://arxiv.org/abs/1707.01083",
    options={
        "group_input": Help(
            "Groups the first 1×1 too. Switch it off for a narrow input."
        ).unused_if(lambda given: given["groups"] == 1, "with one group")
    },
)
