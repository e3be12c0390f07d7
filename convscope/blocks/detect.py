"""The anchor-free detection head."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from convscope.blocks.activation import ActivationName
from convscope.blocks.catalogue import Family, register
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.options import Help

OBJECT_PRIOR = 0.01  # nearly every cell is background, so scores start low (Lin et al., 2017)


class Predictions(NamedTuple):
    """One row for each cell of each map. Lengths are shares of the image's width and height."""

    boxes: Tensor  # images × cells × (left, top, right, bottom)
    logits: Tensor  # images × cells × classes
    sides: Tensor  # images × cells × 4 × bins: logits of each side's distance, in cells
    cells: Tensor  # images × cells × (centre across, centre down, width, height)


class Detect(nn.Module):
    """Each cell scores every class, and gives the distance to each side of its object as a
    distribution (Li et al., "Generalized Focal Loss", 2020)."""

    def __init__(
        self,
        in_shapes: tuple[tuple[int, ...], ...],
        classes: int,
        bins: int = 16,
        hidden: int | None = None,
        depth: int = 2,
        activation: ActivationName = "silu",
    ) -> None:
        super().__init__()
        widths = [shape[0] for shape in in_shapes]

        def branch(width: int, inner: int, outputs: int, bias: Tensor) -> nn.Sequential:
            last = nn.Conv2d(inner, outputs, 1)
            last.bias = nn.Parameter(bias)
            steps = [width] + [inner] * (depth - 1)
            return nn.Sequential(
                *(ConvNormAct(step, inner, 3, activation=activation) for step in steps), last
            )

        for_sides = hidden or max(widths[0] // 4, 4 * bins)
        for_scores = hidden or max(widths[0], min(classes, 100))
        near = -0.5 * torch.arange(bins).float()  # first boxes are about three cells wide
        rare = torch.full((classes,), math.log(OBJECT_PRIOR / classes))
        self.sides = nn.ModuleList(branch(w, for_sides, 4 * bins, near.repeat(4)) for w in widths)
        self.scores = nn.ModuleList(branch(w, for_scores, classes, rare.clone()) for w in widths)

    def forward(self, *maps: Tensor) -> tuple[Tensor, ...]:
        sides = cell_rows(self.sides, maps).unflatten(2, (4, -1))
        logits = cell_rows(self.scores, maps)
        cells = torch.cat([cell_grid(x.shape[2], x.shape[3], x.device) for x in maps])
        steps = torch.arange(sides.shape[3], device=sides.device)
        # Softmax is slow along a short last axis, so the bins go first.
        distances = (sides.movedim(3, 0).softmax(0) * steps[:, None, None, None]).sum(0)
        centres, sizes = cells[:, :2], cells[:, 2:]
        corners = [centres - distances[..., :2] * sizes, centres + distances[..., 2:] * sizes]
        return torch.cat(corners, dim=2), logits, sides, cells.expand(logits.shape[0], -1, -1)


def cell_rows(branches: nn.ModuleList, maps: tuple[Tensor, ...]) -> Tensor:
    outputs = (branch(x).permute(0, 2, 3, 1) for branch, x in zip(branches, maps, strict=True))
    return torch.cat([output.flatten(1, 2) for output in outputs], dim=1).float()


def cell_grid(height: int, width: int, device: torch.device) -> Tensor:
    down, across = ((torch.arange(side, device=device) + 0.5) / side for side in (height, width))
    centres = torch.meshgrid(across, down, indexing="xy")
    sizes = (torch.full_like(centres[0], 1 / side) for side in (width, height))
    return torch.stack([*centres, *sizes], dim=2).flatten(0, 1)


register(
    Detect,
    "detect",
    "Detection head",
    Family.WIRING,
    "Reads maps of several sizes, and gives a box and class scores for every cell. "
    "A network that ends in it is a detector.",
    paper='Jocher et al., "YOLOv8", 2023',
    options={
        "bins": Help("A side of a box lies less than this many cells from its cell.", 2, 64),
        "hidden": Help("The width of its branches. Left empty, it is YOLOv8's.", width=True),
        "depth": Help("The 3×3 convolutions in each branch.", high=8),
    },
)
