"""ResNet in ResNet."""

import torch
from torch import Tensor, nn

from convscope.blocks.activation import make_activation
from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_multiple
from convscope.blocks.residual import BodyAndShortcut, make_shortcut


class TwoStreamConv(nn.Module):
    """One convolution links both halves of the channels to both. Only the first has a shortcut."""

    def __init__(self, in_channels: int, channels: int, stride: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(in_channels, channels, 3, stride, 1, bias=False)
        self.shortcut = make_shortcut((in_channels + 1) // 2, channels // 2, stride, "none")
        self.norm = nn.BatchNorm2d(channels)

    def forward(self, x: Tensor) -> Tensor:
        residual, transient = self.conv(x).chunk(2, dim=1)
        residual = residual + self.shortcut(x.chunk(2, dim=1)[0])
        return self.norm(torch.cat([residual, transient], dim=1))


class ResNetInResNet(BodyAndShortcut):
    def __init__(self, in_channels: int, channels: int = 32, stride: int = 1) -> None:
        require_multiple(channels, 2, "two streams")
        body = nn.Sequential(
            TwoStreamConv(in_channels, channels, stride),
            make_activation("relu"),
            TwoStreamConv(channels, channels, 1),
        )
        super().__init__(body, make_shortcut(in_channels, channels, stride, "batch"), "relu")


register(
    ResNetInResNet,
    "resnet-in-resnet",
    "ResNet in ResNet",
    Family.RESIDUAL,
    "A residual block whose layers each carry two streams: one keeps its input, one may forget it.",
    paper='Targ et al., "Resnet in Resnet", 2016',
    url="https://arxiv.org/abs/1603.08029",
)
