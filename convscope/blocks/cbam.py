"""The convolutional block attention module."""

from timm.layers.cbam import CbamModule

from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_odd
from convscope.blocks.se import squeezed_width


class CBAM(CbamModule):
    def __init__(self, in_channels: int, reduction: int = 16, kernel: int = 7) -> None:
        require_odd(kernel)
        hidden = squeezed_width(in_channels, reduction)
        super().__init__(in_channels, rd_channels=hidden, spatial_kernel_size=kernel)


register(
    CBAM,
    "cbam",
    "CBAM",
    Family.ATTENTION,
    "Gates the channels and then the places, judging each by both its mean and its maximum.",
    paper='Woo et al., "CBAM: Convolutional Block Attention Module", 2018',
    url="https://arxiv.org/abs/1807.06521",
)
