"""The Res2Net block."""

from timm.models.res2net import Bottle2neck
from torch import nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help
from convscope.blocks.residual import make_shortcut


class Res2Net(Bottle2neck):
    """Each scale has 26 channels for every 256 of output, as in Res2Net-50."""

    def __init__(
        self, in_channels: int, channels: int = 32, stride: int = 1, scales: int = 4
    ) -> None:
        if channels % 4 or channels < 12:
            raise ValueError(f"channels must be a multiple of 4 and at least 12, not {channels}")
        shortcut = make_shortcut(in_channels, channels, stride, "batch")
        projection = None if isinstance(shortcut, nn.Identity) else shortcut
        super().__init__(
            in_channels, channels // 4, stride, projection, scale=scales, norm_layer=nn.BatchNorm2d
        )


register(
    Res2Net,
    "res2net",
    "Res2Net",
    Family.BRANCHED,
    "Cuts a bottleneck into slices that feed one another, so each sees further than the last.",
    paper='Gao et al., "Res2Net", 2021',
    url="https://arxiv.org/abs/1904.01169",
    options={"scales": Help("How many slices there are.", 2, 8)},
)
