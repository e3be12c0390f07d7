"""Coordinate attention."""

from timm.layers.coord_attn import CoordAttn

from convscope.blocks.catalogue import Family, register


class CoordinateAttention(CoordAttn):
    def __init__(self, in_channels: int, reduction: int = 32) -> None:
        super().__init__(in_channels, rd_channels=max(8, in_channels // reduction), bias=True)


register(
    CoordinateAttention,
    "coordinate",
    "Coordinate attention",
    Family.ATTENTION,
    "Pools along rows and along columns apart, so its gate knows where as well as what.",
    paper='Hou et al., "Coordinate Attention for Efficient Mobile Network Design", 2021',
    url="https://arxiv.org/abs/2103.02907",
)
