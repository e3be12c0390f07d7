"""The cross-stage partial block."""

from timm.models.cspnet import CrossStage, DarkBlock
from torch import nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_multiple
from convscope.blocks.options import Help


class CSP(CrossStage):
    """A stage of CSPDarknet-53, with ReLU as its activation."""

    def __init__(
        self, in_channels: int, channels: int = 32, stride: int = 1, depth: int = 1
    ) -> None:
        require_multiple(channels, 2, "two halves")
        super().__init__(
            in_channels,
            channels,
            stride,
            dilation=1,
            depth=depth,
            block_ratio=0.5,
            down_growth=True,
            block_fn=DarkBlock,
            act_layer=nn.ReLU,
            norm_layer=nn.BatchNorm2d,
        )


register(
    CSP,
    "csp",
    "Cross-stage partial",
    Family.RESIDUAL,
    "Sends half the channels through residual blocks and the other half past them, then merges.",
    paper='Wang et al., "CSPNet", 2020',
    url="https://arxiv.org/abs/1911.11929",
    options={"depth": Help("How many residual blocks the busy half passes.", high=32)},
)
