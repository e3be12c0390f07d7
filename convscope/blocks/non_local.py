"""Blocks that add context from the whole map to every pixel."""

from timm.layers.global_context import GlobalContext
from timm.layers.non_local_attn import NonLocalAttn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.se import squeezed_width


class NonLocal(NonLocalAttn):
    """The embedded Gaussian form, without subsampling."""

    def __init__(self, in_channels: int, reduction: int = 2) -> None:
        super().__init__(in_channels, use_scale=False, rd_channels=max(1, in_channels // reduction))


class GlobalContextBlock(GlobalContext):
    def __init__(self, in_channels: int, reduction: int = 16) -> None:
        hidden = squeezed_width(in_channels, reduction)
        super().__init__(in_channels, fuse_add=True, fuse_scale=False, rd_channels=hidden)


register(
    NonLocal,
    "non-local",
    "Non-local",
    Family.ATTENTION,
    "Lets every pixel read every other that resembles it. The cost grows with the area squared.",
    paper='Wang et al., "Non-local Neural Networks", 2018',
    url="https://arxiv.org/abs/1711.07971",
)
register(
    GlobalContextBlock,
    "global-context",
    "Global context",
    Family.ATTENTION,
    "Makes one weighted summary of the image and adds it to every pixel: a cheap non-local block.",
    paper='Cao et al., "GCNet", 2019',
    url="https://arxiv.org/abs/1904.11492",
)
