"""Convolutions whose kernel is a row or a column."""

from torch import nn

from convscope.blocks.activation import make_activation
from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_odd


def oblong_conv(
    in_channels: int, channels: int, kernel: tuple[int, int], stride: tuple[int, int] = (1, 1)
) -> nn.Conv2d:
    """Padded to keep the size, and without the bias that a normalisation would cancel."""
    padding = (kernel[0] // 2, kernel[1] // 2)
    return nn.Conv2d(in_channels, channels, kernel, stride, padding, bias=False)


class AsymmetricConv(nn.Sequential):
    def __init__(
        self, in_channels: int, channels: int = 32, kernel: int = 3, stride: int = 1
    ) -> None:
        require_odd(kernel)
        super().__init__(
            oblong_conv(in_channels, channels, (1, kernel), (1, stride)),
            nn.BatchNorm2d(channels),
            make_activation("relu"),
            oblong_conv(channels, channels, (kernel, 1), (stride, 1)),
            nn.BatchNorm2d(channels),
            make_activation("relu"),
        )


register(
    AsymmetricConv,
    "asymmetric",
    "Asymmetric convolution",
    Family.BASIC,
    "Covers an n×n window with a 1×n and an n×1 convolution: 2n weights in place of n².",
    paper='Szegedy et al., "Rethinking the Inception Architecture for Computer Vision", 2016',
    url="https://arxiv.org/abs/1512.00567",
)
