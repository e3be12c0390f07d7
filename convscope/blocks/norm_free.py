"""The block of NFNet."""

from functools import partial

from timm.layers import ScaledStdConv2d, SEModule, get_act_layer
from timm.models.nfnet import NormFreeBlock

from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help

GELU_GAIN = 1.7015043497085571  # restores unit variance after a GELU
NFNET_GROUP_SIZE = 128


class NormFree(NormFreeBlock):
    """Groups have the paper's 128 channels where those divide the width; else there is one."""

    def __init__(
        self, in_channels: int, channels: int = 32, stride: int = 1, variance: float = 1.0
    ) -> None:
        if in_channels < 2 or channels < 4:
            raise ValueError(
                "standardised weights need at least 2 channels in and 4 out, "
                f"not {in_channels} and {channels}"
            )
        grouped = channels % (2 * NFNET_GROUP_SIZE) == 0
        super().__init__(
            in_channels,
            channels,
            stride,
            alpha=0.2,
            beta=variance**-0.5,
            bottle_ratio=0.5,
            group_size=NFNET_GROUP_SIZE if grouped else None,
            reg=False,
            extra_conv=True,
            skipinit=True,
            attn_layer=partial(SEModule, rd_ratio=0.5),
            act_layer=get_act_layer("gelu"),
            conv_layer=partial(ScaledStdConv2d, gamma=GELU_GAIN, eps=1e-5),
        )


register(
    NormFree,
    "norm-free",
    "Normaliser-free",
    Family.RESIDUAL,
    "Does without batch normalisation, by standardising its weights and damping its branch.",
    paper='Brock et al., "High-Performance Large-Scale Image Recognition Without '
    'Normalization", 2021',
    url="https://arxiv.org/abs/2102.06171",
    options={
        "stride": Help("A stride of 2 halves the map.", high=2),
        "variance": Help(
            "The input's expected variance: 1, plus 0.04 a block in the stage.", 1, 100
        ),
    },
)
