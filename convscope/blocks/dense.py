"""DenseNet's block, and the transition between two of them."""

from timm.models.densenet import DenseBlock
from torch import nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help
from convscope.blocks.preact import NormActConv


class Dense(DenseBlock):
    def __init__(self, in_channels: int, growth: int = 12, depth: int = 4) -> None:
        super().__init__(depth, in_channels, bn_size=4, growth_rate=growth)


class Transition(nn.Sequential):
    def __init__(self, in_channels: int, compression: float = 0.5, stride: int = 2) -> None:
        super().__init__(
            NormActConv(in_channels, max(1, int(in_channels * compression)), 1),
            nn.AvgPool2d(stride, ceil_mode=True),
        )


register(
    Dense,
    "dense",
    "Dense block",
    Family.RESIDUAL,
    "Each layer reads all the maps made before it, and adds a few of its own to the stack.",
    paper='Huang et al., "Densely Connected Convolutional Networks", 2017',
    url="https://arxiv.org/abs/1608.06993",
    options={
        "depth": Help("How many layers there are, each a 1×1 and a 3×3 convolution.", high=64)
    },
)
register(
    Transition,
    "transition",
    "Dense transition",
    Family.RESIDUAL,
    "Thins out the stack of maps after a dense block with a 1×1 convolution, and pools it.",
    paper='Huang et al., "Densely Connected Convolutional Networks", 2017',
    url="https://arxiv.org/abs/1608.06993",
    options={"compression": Help("The share of channels that is left.", 0.05, 1)},
)
