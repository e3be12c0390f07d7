"""Non-linearities, as an option of other blocks and as a block of their own."""

from collections.abc import Callable
from typing import Literal

from torch import nn

from convscope.blocks.catalogue import Family, register

ActivationName = Literal[
    "relu",
    "relu6",
    "leaky-relu",
    "prelu",
    "rrelu",
    "elu",
    "selu",
    "gelu",
    "silu",
    "hardswish",
    "mish",
    "softplus",
    "sigmoid",
    "hardsigmoid",
    "tanh",
    "none",
]

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "relu6": nn.ReLU6,
    "leaky-relu": nn.LeakyReLU,
    "prelu": nn.PReLU,
    "rrelu": nn.RReLU,
    "elu": nn.ELU,
    "selu": nn.SELU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "hardswish": nn.Hardswish,
    "mish": nn.Mish,
    "softplus": nn.Softplus,
    "sigmoid": nn.Sigmoid,
    "hardsigmoid": nn.Hardsigmoid,
    "tanh": nn.Tanh,
    "none": nn.Identity,
}


def make_activation(name: ActivationName) -> nn.Module:
    """An activation for a tensor that nothing else reads, which ReLU may therefore overwrite."""
    return nn.ReLU(inplace=True) if name == "relu" else ACTIVATIONS[name]()


class Activation(nn.Sequential):
    def __init__(self, activation: ActivationName = "relu") -> None:
        super().__init__(ACTIVATIONS[activation]())


register(
    Activation,
    "activation",
    "Activation",
    Family.BASIC,
    "Bends each value on its own. Without it, a stack of layers is only one linear map.",
    flat=True,
)
