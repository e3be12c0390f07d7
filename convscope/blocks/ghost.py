"""The Ghost module."""

from timm.models.ghostnet import GhostModule

from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_odd
from convscope.blocks.options import Help


class Ghost(GhostModule):
    def __init__(
        self, in_channels: int, channels: int = 32, kernel: int = 1, stride: int = 1, ratio: int = 2
    ) -> None:
        require_odd(kernel)
        super().__init__(in_channels, channels, kernel, ratio, stride=stride)


register(
    Ghost,
    "ghost",
    "Ghost",
    Family.LIGHT,
    "Computes a few maps in full, and makes look-alikes of them with depthwise filters.",
    paper='Han et al., "GhostNet", 2020',
    url="https://arxiv.org/abs/1911.11907",
    options={"ratio": Help("One map in this many is computed in full.", 2, 16)},
)
