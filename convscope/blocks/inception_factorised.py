"""The blocks of Inception-v4, whose widths are scaled to the number of channels asked for."""

from typing import Literal

from torch import Tensor, nn

from convscope.blocks.activation import make_activation
from convscope.blocks.adapters import SHRINK_HELP, make_shrink
from convscope.blocks.asymmetric import oblong_conv
from convscope.blocks.catalogue import Family, register
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.inception import Branches
from convscope.blocks.options import Help

# A path is a list of convolutions: width in the paper, kernel height, kernel width.
PathPlan = list[tuple[int, int, int]]

FACTORISED_PATHS: dict[str, list[PathPlan]] = {
    "a": [[(64, 1, 1), (96, 3, 3)], [(64, 1, 1), (96, 3, 3), (96, 3, 3)]],
    "b": [
        [(192, 1, 1), (224, 1, 7), (256, 7, 1)],
        [(192, 1, 1), (192, 7, 1), (224, 1, 7), (224, 7, 1), (256, 1, 7)],
    ],
    "c": [[(384, 1, 1)], [(384, 1, 1), (448, 3, 1), (512, 1, 3)]],
}
# The paper's width of the whole block, and of its pooled branch.
FACTORISED_WIDTHS = {"a": (384, 96), "b": (1024, 128), "c": (1536, 256)}
REDUCTION_PATHS: dict[str, list[PathPlan]] = {
    "a": [[(384, 3, 3)], [(192, 1, 1), (224, 3, 3), (256, 3, 3)]],
    "b": [[(192, 1, 1), (192, 3, 3)], [(256, 1, 1), (256, 1, 7), (320, 7, 1), (320, 3, 3)]],
}


def scaled_paths(plans: list[PathPlan], channels: int, paper_channels: int) -> list[PathPlan]:
    return [
        [(max(1, width * channels // paper_channels), rows, cols) for width, rows, cols in plan]
        for plan in plans
    ]


class ConvPath(nn.Sequential):
    def __init__(self, in_channels: int, plan: PathPlan) -> None:
        super().__init__()
        for width, rows, cols in plan:
            self.append(oblong_conv(in_channels, width, (rows, cols)))
            self.append(nn.BatchNorm2d(width))
            self.append(make_activation("relu"))
            in_channels = width
        self.channels = in_channels


class FactorisedInception(nn.Module):
    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        stride: int = 1,
        variant: Literal["a", "b", "c"] = "a",
    ) -> None:
        super().__init__()
        if channels < 8:
            raise ValueError(f"the branches need at least 8 channels, not {channels}")
        paper_channels, paper_pooled = FACTORISED_WIDTHS[variant]
        pooled = paper_pooled * channels // paper_channels
        plans = scaled_paths(FACTORISED_PATHS[variant], channels, paper_channels)
        paths = [ConvPath(in_channels, plan) for plan in plans]
        if variant == "c":
            for path in paths:
                ends = [[(pooled, 1, 3)], [(pooled, 3, 1)]]
                path.append(Branches([ConvPath(path.channels, end) for end in ends]))
                path.channels = 2 * pooled
        rest = channels - pooled - sum(path.channels for path in paths)
        self.shrink = make_shrink(stride)
        branches = [
            ConvNormAct(in_channels, rest, 1),
            *paths,
            nn.Sequential(
                nn.AvgPool2d(3, 1, 1, count_include_pad=False), ConvNormAct(in_channels, pooled, 1)
            ),
        ]
        self.branches = Branches(branches)

    def forward(self, x: Tensor) -> Tensor:
        return self.branches(self.shrink(x))


class InceptionReduction(nn.Module):
    def __init__(
        self,
        in_channels: int,
        growth: int = 32,
        stride: int = 2,
        variant: Literal["a", "b"] = "a",
        padded: bool = True,
    ) -> None:
        super().__init__()
        if growth < 2:
            raise ValueError(f"two branches need a growth of at least 2, not {growth}")
        plans = REDUCTION_PATHS[variant]
        plans = scaled_paths(plans, growth, sum(plan[-1][0] for plan in plans))
        first = plans[0][-1][0]
        paths = [ConvPath(in_channels, plan[:-1]) for plan in plans]
        for path, width in zip(paths, (first, growth - first), strict=True):
            path.append(ConvNormAct(path.channels, width, 3, stride, padding=int(padded)))
        self.branches = Branches([*paths, nn.MaxPool2d(3, stride, int(padded))])

    def forward(self, x: Tensor) -> Tensor:
        return self.branches(x)


register(
    FactorisedInception,
    "inception-factorised",
    "Inception, factorised (v2–v4)",
    Family.BRANCHED,
    "Replaces Inception's large kernels by stacks of small or one-sided ones that see as far.",
    paper='Szegedy et al., "Inception-v4, Inception-ResNet and the Impact of Residual '
    'Connections on Learning", 2017',
    url="https://arxiv.org/abs/1602.07261",
    options={
        "stride": SHRINK_HELP,
        "variant": Help("a: two 3×3 for a 5×5. b: 1×7 and 7×1 in turn. c: 1×3 beside 3×1."),
    },
)
register(
    InceptionReduction,
    "inception-reduction",
    "Inception reduction",
    Family.BRANCHED,
    "Shrinks the maps by pooling and by strided convolutions side by side, and keeps both results.",
    paper='Szegedy et al., "Inception-v4, Inception-ResNet and the Impact of Residual '
    'Connections on Learning", 2017',
    url="https://arxiv.org/abs/1602.07261",
    options={
        "growth": Help("How many maps the convolutions add to the pooled input.", width=True),
        "variant": Help("a: the first reduction of Inception-v4. b: the second, with 1×7 and 7×1."),
        "padded": Help("Pads the strided windows. The paper does not."),
    },
)
