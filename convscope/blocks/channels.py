"""Blocks that only rearrange channels."""

from torch import Tensor, nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_multiple
from convscope.blocks.options import Help


class Split(nn.Module):
    def __init__(self, in_channels: int, parts: int = 2) -> None:
        super().__init__()
        require_multiple(in_channels, parts, f"{parts} equal parts")
        self.parts = parts

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        return x.chunk(self.parts, dim=1)


class ShuffleChannels(nn.ChannelShuffle):
    def __init__(self, in_channels: int, groups: int = 2) -> None:
        require_multiple(in_channels, groups, f"{groups} groups")
        super().__init__(groups)


register(
    Split,
    "split",
    "Split",
    Family.WIRING,
    "Cuts the channels into equal parts, which later layers read as `ID.0`, `ID.1` and so on.",
    options={"parts": Help("How many outputs there are.", 2, 16)},
    flat=True,
)
register(
    ShuffleChannels,
    "channel-shuffle",
    "Channel shuffle",
    Family.BASIC,
    "Deals the channels out like cards, so that each new group draws on all the old ones.",
    paper='Zhang et al., "ShuffleNet", 2018',
    url="https://arxiv.org/abs/1707.01083",
    options={"groups": Help("How many groups are interleaved.")},
)
