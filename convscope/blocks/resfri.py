"""GoogLe2Net's residual feature-reutilisation Inception, whole and split."""

from functools import partial
from typing import Literal

import torch
from torch import Tensor, nn

from convscope.blocks.adapters import SHRINK_HELP, make_shrink
from convscope.blocks.catalogue import Family, register
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.inception import INCEPTION_OUTPUTS, inception_widths
from convscope.blocks.options import Help

LinkPooling = Literal["max", "average", "none"]
PRUNED_WITH_ADDITION = 0.7


class PooledLink(nn.Sequential):
    """Brings maps to another width, and keeps their size."""

    def __init__(self, in_channels: int, channels: int, pooling: LinkPooling) -> None:
        super().__init__()
        self.conv = nn.Conv2d(in_channels, channels, 1)
        if pooling != "none":
            self.pool = (nn.MaxPool2d if pooling == "max" else nn.AvgPool2d)(3, 1, 1)
        self.norm = nn.BatchNorm2d(channels)
        self.act = nn.ReLU(inplace=True)


class ResFRI(nn.Module):
    """Inception's four branches in turn, each also reading what the one before it found."""

    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        stride: int = 1,
        widths: tuple[int, int, int, int, int, int] | None = None,
        passages: Literal["add", "concat", "none"] = "add",
        prune: float | None = None,
        residual: bool = True,
        pooling: LinkPooling = "max",
    ) -> None:
        super().__init__()
        point, narrow_3, wide_3, narrow_5, wide_5, pooled = widths or inception_widths(channels)
        self.shares = self.share_out(in_channels)
        self.concatenates = passages == "concat"
        self.prune = self.usual_pruning() if prune is None else prune  # applied while it trains
        first, *later = self.shares
        second, third, fourth = (width * (1 + self.concatenates) for width in later)
        conv = partial(ConvNormAct, bias=True)
        self.shrink = make_shrink(stride)
        branches = [
            conv(first, point, 1),
            nn.Sequential(conv(second, narrow_3, 1), conv(narrow_3, wide_3)),
            nn.Sequential(conv(third, narrow_5, 1), conv(narrow_5, wide_5), conv(wide_5, wide_5)),
            nn.Sequential(nn.MaxPool2d(3, 1, 1), conv(fourth, pooled, 1)),
        ]
        self.branches = nn.ModuleList(branches)
        ends = zip((point, wide_3, wide_5), later, strict=True) if passages != "none" else ()
        self.passages = nn.ModuleList(PooledLink(*pair, pooling) for pair in ends)
        total = point + wide_3 + wide_5 + pooled
        self.residual = PooledLink(in_channels, total, pooling) if residual else None

    def share_out(self, in_channels: int) -> list[int]:
        return [in_channels] * 4

    def usual_pruning(self) -> float:
        return 0 if self.concatenates else PRUNED_WITH_ADDITION

    def inputs(self, x: Tensor) -> list[Tensor]:
        return [x] * 4

    def forward(self, x: Tensor) -> Tensor:
        x = self.shrink(x)
        found: list[Tensor] = []
        for branch, given in zip(self.branches, self.inputs(x), strict=True):
            if found and self.passages:
                passed = self.passages[len(found) - 1](found[-1])
                given = torch.cat([given, passed], dim=1) if self.concatenates else given + passed
            found.append(branch(given))
        y = torch.cat(found, dim=1)
        return y if self.residual is None else y + self.residual(x)


class SplitResFRI(ResFRI):
    """The branches get 3/8, 3/8, 1/8 and 1/8 of the input's channels."""

    def share_out(self, in_channels: int) -> list[int]:
        if in_channels < 8:
            raise ValueError(f"a split into eighths needs 8 input channels, not {in_channels}")
        three = 3 * in_channels // 8
        one = in_channels // 8
        return [in_channels - three - 2 * one, three, one, one]

    def usual_pruning(self) -> float:
        return 0

    def inputs(self, x: Tensor) -> list[Tensor]:
        return list(torch.split(x, self.shares, dim=1))


RESFRI_PAPER = 'He, "GoogLe2Net: Going Transverse with Convolutions", 2023'
RESFRI_OPTIONS = {
    "stride": SHRINK_HELP,
    "widths": Help(
        "Six widths in place of `channels`: 1×1, before 3×3, 3×3, before two 3×3s, those, pooled.",
        width=True,
        output_widths=INCEPTION_OUTPUTS,
    ),
    "passages": Help("How a branch's output joins the next branch's input."),
    "prune": Help(
        "The share of each passage's weights that training holds at zero, which saves no MACs. "
        "Left empty, it is 0.7 for ResFRI with addition and otherwise 0.",
        0,
        0.95,
    ).unused_if(lambda given: given["passages"] == "none", "without passages"),
    "residual": Help("Adds a link from the block's input to its output."),
    "pooling": Help("The 3×3 pooling inside the passages and the residual link.").unused_if(
        lambda given: given["passages"] == "none" and not given["residual"],
        "without passages or a residual link",
    ),
}
register(
    ResFRI,
    "resfri",
    "ResFRI",
    Family.BRANCHED,
    "An Inception block with a residual link, and passages from each branch to the next.",
    paper=RESFRI_PAPER,
    options=RESFRI_OPTIONS,
)
register(
    SplitResFRI,
    "split-resfri",
    "Split-ResFRI",
    Family.BRANCHED,
    "A lighter ResFRI, whose branches each read only their own share of the input's channels.",
    paper=RESFRI_PAPER,
    options=RESFRI_OPTIONS,
)
