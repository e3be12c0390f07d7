"""Inception branches as the body of a residual block, once or several times over."""

from typing import Literal

import torch
from torch import Tensor, nn

from convscope.blocks.adapters import SHRINK_HELP, make_adapter
from convscope.blocks.asymmetric import oblong_conv
from convscope.blocks.catalogue import Family, register
from convscope.blocks.inception_factorised import PathPlan, scaled_paths
from convscope.blocks.options import Help

InceptionVariant = Literal["a", "b", "c"]

# The width of each block in Inception-ResNet-v2, and its paths.
INCEPTION_RESNET_PLANS: dict[str, tuple[int, list[PathPlan]]] = {
    "a": (320, [[(32, 1, 1)], [(32, 1, 1), (32, 3, 3)], [(32, 1, 1), (48, 3, 3), (64, 3, 3)]]),
    "b": (1088, [[(192, 1, 1)], [(128, 1, 1), (160, 1, 7), (192, 7, 1)]]),
    "c": (2080, [[(192, 1, 1)], [(192, 1, 1), (224, 1, 3), (256, 3, 1)]]),
}


class ReusablePath(nn.Module):
    """Convolutions that may run several times. Each turn has its own normalisation, because the
    turns see inputs of different statistics."""

    def __init__(self, in_channels: int, plan: PathPlan, turns: int) -> None:
        super().__init__()
        self.steps = nn.ModuleList()
        for width, rows, cols in plan:
            conv = oblong_conv(in_channels, width, (rows, cols))
            self.steps.append(nn.ModuleList([conv, *(nn.BatchNorm2d(width) for _ in range(turns))]))
            in_channels = width

    def forward(self, x: Tensor, turn: int) -> Tensor:
        for step in self.steps:
            conv, *norms = step.children()
            x = norms[turn](conv(x)).relu()
        return x


class InceptionBody(nn.Module):
    def __init__(self, channels: int, variant: InceptionVariant, turns: int = 1) -> None:
        super().__init__()
        paper_channels, plans = INCEPTION_RESNET_PLANS[variant]
        plans = scaled_paths(plans, channels, paper_channels)
        self.paths = nn.ModuleList([ReusablePath(channels, plan, turns) for plan in plans])
        self.merge = nn.Conv2d(sum(plan[-1][0] for plan in plans), channels, 1)

    def forward(self, x: Tensor, turn: int = 0) -> Tensor:
        return self.merge(torch.cat([path(x, turn) for path in self.paths], dim=1))


class InceptionResNet(nn.Module):
    """A change of shape is made in front, by a max-pool and a 1×1 convolution."""

    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        stride: int = 1,
        variant: InceptionVariant = "a",
        scale: float = 0.2,
    ) -> None:
        super().__init__()
        self.scale = scale
        self.adapt = make_adapter(in_channels, channels, stride)
        self.body = InceptionBody(channels, variant)

    def forward(self, x: Tensor) -> Tensor:
        x = self.adapt(x)
        return (x + self.scale * self.body(x)).relu()


class PolyInception(nn.Module):
    """The bodies are those of Inception-ResNet-v2, with a ReLU between one and the next. A change
    of shape is made in front."""

    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        stride: int = 1,
        form: Literal["poly", "mpoly", "way"] = "poly",
        order: int = 2,
        variant: InceptionVariant = "b",
        scale: float = 0.3,
    ) -> None:
        super().__init__()
        self.form = form
        self.order = order
        self.scale = scale
        bodies, turns = (1, order) if form == "poly" else (order, 1)
        self.adapt = make_adapter(in_channels, channels, stride)
        self.bodies = nn.ModuleList(
            [InceptionBody(channels, variant, turns) for _ in range(bodies)]
        )

    def forward(self, x: Tensor) -> Tensor:
        total = x = self.adapt(x)
        for index in range(self.order):
            term = self.bodies[0](x, index) if self.form == "poly" else self.bodies[index](x)
            total = total + self.scale * term
            if self.form != "way":
                x = term.relu()
        return total.relu()


INCEPTION_RESNET_HELP = {
    "stride": SHRINK_HELP,
    "variant": Help("a: 3×3 kernels. b: 1×7 and 7×1. c: 1×3 and 3×1."),
    "scale": Help("Damps what is added to the input, which steadies training.", 0.01, 1),
}

register(
    InceptionResNet,
    "inception-resnet",
    "Inception-ResNet",
    Family.BRANCHED,
    "Merges Inception branches with a 1×1 convolution, and adds a fraction of that to its input.",
    paper='Szegedy et al., "Inception-v4, Inception-ResNet and the Impact of Residual '
    'Connections on Learning", 2017',
    url="https://arxiv.org/abs/1602.07261",
    options=INCEPTION_RESNET_HELP,
)
register(
    PolyInception,
    "poly-inception",
    "PolyInception",
    Family.BRANCHED,
    "Adds several Inception terms to its input, such as F(x) and F(F(x)), like a polynomial.",
    paper='Zhang et al., "PolyNet", 2017',
    url="https://arxiv.org/abs/1611.05725",
    options={
        **INCEPTION_RESNET_HELP,
        "form": Help("poly: 1 + F + FF. mpoly: 1 + F + GF. way: 1 + F + G."),
        "order": Help("How many terms are added.", 2, 4),
    },
)
