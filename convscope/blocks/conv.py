"""The convolution, normalisation and activation that most other blocks are made of."""

from torch import nn

from convscope.blocks.activation import ActivationName, make_activation
from convscope.blocks.catalogue import Family, register
from convscope.blocks.norm import NormName, make_norm
from convscope.blocks.options import COMMON


class ConvNormAct(nn.Sequential):
    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        kernel: int = 3,
        stride: int = 1,
        groups: int = 1,
        dilation: int = 1,
        padding: int | None = None,
        norm: NormName = "batch",
        activation: ActivationName = "relu",
        bias: bool | None = None,
    ) -> None:
        super().__init__()
        if in_channels % groups or channels % groups:
            raise ValueError(
                f"{groups} groups must divide both {in_channels} input channels "
                f"and {channels} output channels"
            )
        if padding is None:
            padding = dilation * (kernel - 1) // 2
        if bias is None:
            bias = norm == "none"
        self.conv = nn.Conv2d(
            in_channels, channels, kernel, stride, padding, dilation, groups, bias
        )
        if norm != "none":
            self.norm = make_norm(norm, channels)
        if activation != "none":
            self.act = make_activation(activation)


register(
    ConvNormAct,
    "conv",
    "Convolution",
    Family.BASIC,
    "Slides learned filters over the maps, then normalises and activates. "
    "Set groups or dilation for a grouped or dilated convolution.",
    paper='LeCun et al., "Gradient-Based Learning Applied to Document Recognition", 1998',
    url="https://doi.org/10.1109/5.726791",
    options={
        "dilation": COMMON["dilation"].unused_if(
            lambda given: given["kernel"] == 1, "on a 1×1 kernel"
        )
    },
)
