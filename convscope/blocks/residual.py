"""The basic residual block."""

from typing import Literal

from torch import Tensor, nn
from torchvision.ops import StochasticDepth

from convscope.blocks.activation import ActivationName, make_activation
from convscope.blocks.catalogue import Family, register
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.norm import NormName
from convscope.blocks.options import COMMON, Help
from convscope.blocks.se import SE


def make_shortcut(in_channels: int, channels: int, stride: int, norm: NormName) -> nn.Module:
    """The identity where the shapes allow it, and else a 1×1 projection."""
    if in_channels == channels and stride == 1:
        return nn.Identity()
    return ConvNormAct(in_channels, channels, 1, stride, norm=norm, activation="none")


class BodyAndShortcut(nn.Module):
    """Activates the sum of a body and a shortcut, or the body alone if there is no shortcut."""

    def __init__(
        self,
        body: nn.Sequential,
        shortcut: nn.Module | None,
        activation: ActivationName,
        drop_path: float = 0.0,
    ) -> None:
        super().__init__()
        if drop_path and shortcut is not None:
            body.append(StochasticDepth(drop_path, "row"))
        self.body = body
        self.shortcut = shortcut
        self.act = make_activation(activation)

    def forward(self, x: Tensor) -> Tensor:
        if self.shortcut is None:
            return self.act(self.body(x))
        return self.act(self.body(x) + self.shortcut(x))


class Residual(BodyAndShortcut):
    """Two 3×3 convolutions that learn a correction to their input."""

    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        stride: int = 1,
        attention: Literal["none", "se"] = "none",
        shortcut: bool = True,
        norm: NormName = "batch",
        activation: ActivationName = "relu",
        drop_path: float = 0.0,
    ) -> None:
        body = nn.Sequential(
            ConvNormAct(in_channels, channels, 3, stride, norm=norm, activation=activation),
            ConvNormAct(channels, channels, 3, norm=norm, activation="none"),
            *([SE(channels)] if attention == "se" else []),
        )
        link = make_shortcut(in_channels, channels, stride, norm) if shortcut else None
        super().__init__(body, link, activation, drop_path)


register(
    Residual,
    "residual",
    "Residual",
    Family.RESIDUAL,
    "Adds its input to the result of two convolutions, so gradients have a short way back.",
    paper='He et al., "Deep Residual Learning for Image Recognition", 2016',
    url="https://arxiv.org/abs/1512.03385",
    options={
        "attention": Help("A gate on the result, before the input is added."),
        "shortcut": Help("Adds the input. Switch it off to see what the link is worth."),
        "drop_path": COMMON["drop_path"].unused_if(
            lambda given: not given["shortcut"], "without a shortcut"
        ),
    },
)
