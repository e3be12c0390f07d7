"""The blocks of MobileNet v2 and v3, EfficientNet and MobileNeXt."""

from typing import Literal

from timm.layers import make_divisible
from torch import nn
from torchvision.ops import SqueezeExcitation

from convscope.blocks.activation import ActivationName
from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_odd
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.options import COMMON, Help
from convscope.blocks.residual import BodyAndShortcut
from convscope.blocks.se import squeezed_width


def shortcut_if_same(in_channels: int, channels: int, stride: int) -> nn.Module | None:
    """Mobile blocks have no projections: where the shape changes, they have no shortcut."""
    return nn.Identity() if in_channels == channels and stride == 1 else None


class InvertedResidual(BodyAndShortcut):
    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        kernel: int = 3,
        stride: int = 1,
        expansion: float = 6.0,
        attention: Literal["none", "se", "hard-se"] = "none",
        activation: ActivationName = "relu6",
        drop_path: float = 0.0,
    ) -> None:
        require_odd(kernel)
        hidden = max(1, round(in_channels * expansion))
        body = nn.Sequential()
        if hidden != in_channels:
            body.append(ConvNormAct(in_channels, hidden, 1, activation=activation))
        body.append(ConvNormAct(hidden, hidden, kernel, stride, hidden, activation=activation))
        if attention == "se":
            body.append(SqueezeExcitation(hidden, max(1, in_channels // 4), nn.SiLU))
        elif attention == "hard-se":
            squeezed = make_divisible(hidden // 4, 8)
            body.append(SqueezeExcitation(hidden, squeezed, nn.ReLU, nn.Hardsigmoid))
        body.append(ConvNormAct(hidden, channels, 1, activation="none"))
        super().__init__(body, shortcut_if_same(in_channels, channels, stride), "none", drop_path)


class FusedMBConv(BodyAndShortcut):
    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        kernel: int = 3,
        stride: int = 1,
        expansion: float = 4.0,
        drop_path: float = 0.0,
    ) -> None:
        require_odd(kernel)
        hidden = channels if expansion == 1 else max(1, round(in_channels * expansion))
        body = nn.Sequential(ConvNormAct(in_channels, hidden, kernel, stride, activation="silu"))
        if expansion != 1:
            body.append(ConvNormAct(hidden, channels, 1, activation="none"))
        super().__init__(body, shortcut_if_same(in_channels, channels, stride), "none", drop_path)


class Sandglass(BodyAndShortcut):
    def __init__(
        self, in_channels: int, channels: int = 32, stride: int = 1, reduction: int = 6
    ) -> None:
        hidden = squeezed_width(in_channels, reduction)
        body = nn.Sequential(
            ConvNormAct(in_channels, in_channels, 3, groups=in_channels, activation="relu6"),
            ConvNormAct(in_channels, hidden, 1, activation="none"),
            ConvNormAct(hidden, channels, 1, activation="relu6"),
            ConvNormAct(channels, channels, 3, stride, groups=channels, activation="none"),
        )
        super().__init__(body, shortcut_if_same(in_channels, channels, stride), "none")


MOBILE_DROP_PATH = COMMON["drop_path"].unused_if(
    lambda given: given["stride"] > 1 or given["in_channels"] != given["channels"],
    "where the shape changes, since there is no shortcut",
)
register(
    InvertedResidual,
    "inverted-residual",
    "Inverted residual",
    Family.LIGHT,
    "Widens, filters each channel alone, and narrows again with no activation to lose detail.",
    paper='Sandler et al., "MobileNetV2", 2018',
    url="https://arxiv.org/abs/1801.04381",
    options={
        "attention": Help("A gate: se as in EfficientNet, hard-se as in MobileNetV3."),
        "drop_path": MOBILE_DROP_PATH,
    },
)
register(
    FusedMBConv,
    "fused-mbconv",
    "Fused MBConv",
    Family.LIGHT,
    "Widens and filters in one full convolution: more MACs than MBConv, but often less time.",
    paper='Tan and Le, "EfficientNetV2", 2021',
    url="https://arxiv.org/abs/2104.00298",
    options={"drop_path": MOBILE_DROP_PATH},
)
register(
    Sandglass,
    "sandglass",
    "Sandglass",
    Family.LIGHT,
    "Turns the inverted residual inside out, so that the shortcut and the filters get wide maps.",
    paper='Zhou et al., "Rethinking Bottleneck Structure for Efficient Mobile Network '
    'Design", 2020',
    url="https://arxiv.org/abs/2007.02269",
)
