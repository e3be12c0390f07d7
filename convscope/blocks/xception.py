"""The Xception block."""

from timm.models.xception import Block as TimmXceptionBlock

from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help


class Xception(TimmXceptionBlock):
    def __init__(
        self, in_channels: int, channels: int = 32, stride: int = 1, depth: int = 2
    ) -> None:
        super().__init__(in_channels, channels, depth, stride)


register(
    Xception,
    "xception",
    "Xception",
    Family.BRANCHED,
    "Takes Inception to its extreme, one branch a channel: separable convolutions with a shortcut.",
    paper='Chollet, "Xception", 2017',
    url="https://arxiv.org/abs/1610.02357",
    options={
        "stride": Help("The step of a max-pool after the convolutions.", high=32),
        "depth": Help("How many separable convolutions there are.", high=8),
    },
)
