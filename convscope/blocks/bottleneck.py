"""The bottleneck block of the deeper ResNets."""

from functools import partial
from typing import Literal

from torch import nn

from convscope.blocks.activation import ActivationName
from convscope.blocks.catalogue import Family, register
from convscope.blocks.cbam import CBAM
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.coordinate import CoordinateAttention
from convscope.blocks.eca import ECA
from convscope.blocks.non_local import GlobalContextBlock
from convscope.blocks.norm import NormName
from convscope.blocks.options import Help
from convscope.blocks.residual import BodyAndShortcut, make_shortcut
from convscope.blocks.se import SE

GateName = Literal["none", "se", "cbam", "eca", "coordinate", "global-context"]

GATES = {
    "se": SE,
    "cbam": CBAM,
    "eca": ECA,
    "coordinate": CoordinateAttention,
    "global-context": GlobalContextBlock,
}


class Bottleneck(BodyAndShortcut):
    """Strides in the 3×3 convolution, as torchvision does, where the paper does in the first."""

    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        stride: int = 1,
        reduction: int = 4,
        groups: int = 1,
        dilation: int = 1,
        attention: GateName = "none",
        norm: NormName = "batch",
        activation: ActivationName = "relu",
        drop_path: float = 0.0,
    ) -> None:
        hidden = max(1, channels // reduction)
        conv = partial(ConvNormAct, norm=norm, activation=activation)
        body = nn.Sequential(
            conv(in_channels, hidden, 1),
            conv(hidden, hidden, 3, stride, groups, dilation),
            conv(hidden, channels, 1, activation="none"),
        )
        if attention != "none":
            body.append(GATES[attention](channels))
        shortcut = make_shortcut(in_channels, channels, stride, norm)
        super().__init__(body, shortcut, activation, drop_path)


register(
    Bottleneck,
    "bottleneck",
    "Bottleneck",
    Family.RESIDUAL,
    "A residual block that narrows the channels before its 3×3 convolution, and widens them after.",
    paper='He et al., "Deep Residual Learning for Image Recognition", 2016',
    url="https://arxiv.org/abs/1512.03385",
    options={"attention": Help("A gate on the result, before the input is added.")},
)
