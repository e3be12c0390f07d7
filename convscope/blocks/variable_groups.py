"""The block of VarGNet."""

from functools import partial

from torch import nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_multiple
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.residual import BodyAndShortcut


class VariableGroupConv(nn.Sequential):
    """A grouped 3×3 convolution that doubles the channels, and a linear 1×1 one."""

    def __init__(self, in_channels: int, channels: int, stride: int, group_size: int) -> None:
        require_multiple(in_channels, group_size, f"groups of {group_size}")
        super().__init__(
            ConvNormAct(in_channels, 2 * in_channels, 3, stride, in_channels // group_size),
            ConvNormAct(2 * in_channels, channels, 1, activation="none"),
        )


class VariableGroups(BodyAndShortcut):
    """Where the shape changes, the first step has two branches and the shortcut is a third."""

    def __init__(
        self, in_channels: int, channels: int = 32, stride: int = 1, group_size: int = 8
    ) -> None:
        step = partial(VariableGroupConv, in_channels, channels, stride, group_size)
        same = in_channels == channels and stride == 1
        body = nn.Sequential(
            BodyAndShortcut(step(), None if same else step(), "relu"),
            VariableGroupConv(channels, channels, 1, group_size),
        )
        super().__init__(body, nn.Identity() if same else step(), "relu")


register(
    VariableGroups,
    "variable-groups",
    "Variable groups",
    Family.LIGHT,
    "Fixes the size of a group and lets their number vary, so every layer suits the same hardware.",
    paper='Zhang et al., "VarGNet", 2019',
    url="https://arxiv.org/abs/1907.05653",
)
