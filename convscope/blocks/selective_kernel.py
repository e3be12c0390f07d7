"""Selective kernel convolution."""

from timm.layers import SelectiveKernel

from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_multiple


class SKConv(SelectiveKernel):
    """The 5×5 branch is a dilated 3×3, and the gate has at least 32 units, as in the paper."""

    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        stride: int = 1,
        groups: int = 1,
        reduction: int = 16,
    ) -> None:
        for width in (in_channels, channels):
            require_multiple(width, groups, f"{groups} groups")
        hidden = max(32, channels // reduction)
        super().__init__(
            in_channels,
            channels,
            stride=stride,
            groups=groups,
            rd_channels=hidden,
            split_input=False,
        )


register(
    SKConv,
    "selective-kernel",
    "Selective kernel (SK)",
    Family.ATTENTION,
    "Convolves with a near and a far kernel, and lets the image decide each channel's blend.",
    paper='Li et al., "Selective Kernel Networks", 2019',
    url="https://arxiv.org/abs/1903.06586",
)
