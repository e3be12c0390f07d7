"""The one-shot aggregation block of VoVNet."""

from timm.models.vovnet import OsaBlock
from torch import nn

from convscope.blocks.adapters import SHRINK_HELP, make_shrink
from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help


class OneShotAggregation(nn.Sequential):
    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        stride: int = 1,
        growth: int = 16,
        depth: int = 5,
        v2: bool = False,
    ) -> None:
        super().__init__()
        self.shrink = make_shrink(stride)
        adds = v2 and in_channels == channels
        self.aggregate = OsaBlock(
            in_channels, growth, channels, depth, residual=adds, attn="ese" if v2 else ""
        )


register(
    OneShotAggregation,
    "one-shot",
    "One-shot aggregation",
    Family.RESIDUAL,
    "Chains convolutions and stacks all their results once, at the end, not at every layer.",
    paper='Lee et al., "An Energy and GPU-Computation Efficient Backbone Network for Real-Time '
    'Object Detection", 2019',
    url="https://arxiv.org/abs/1904.09730",
    options={
        "stride": SHRINK_HELP,
        "depth": Help("How many 3×3 convolutions the chain has.", high=16),
        "v2": Help("Adds VoVNetV2's channel gate, and its shortcut where the widths agree."),
    },
)
