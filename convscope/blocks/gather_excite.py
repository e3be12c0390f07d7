"""Gather-excite."""

from functools import partial
from typing import Literal

from timm.layers import ConvMlp
from timm.layers.gather_excite import GatherExcite
from torch import nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.options import COMMON, Help
from convscope.blocks.se import squeezed_width


class GatherAndExcite(GatherExcite):
    """The paper's GE-θ⁻ is `gather: average`, GE-θ is `learned`, and GE-θ⁺ adds `mlp`."""

    def __init__(
        self,
        in_shape: tuple[int, int, int],
        extent: int = 4,
        gather: Literal["average", "learned"] = "learned",
        mlp: bool = False,
        reduction: int = 16,
    ) -> None:
        if extent == 1 or extent.bit_count() > 1:
            raise ValueError(f"the extent must be 0, 2, 4, 8, 16 or 32, not {extent}")
        channels, height, width = in_shape
        # timm's constructor raises a TypeError for every part that has weights, so we add those.
        super().__init__(channels, extent=extent, use_mlp=False)
        if mlp:
            self.mlp = ConvMlp(channels, squeezed_width(channels, reduction))
        if gather == "learned" and extent:
            halve = partial(ConvNormAct, channels, channels, 3, 2, groups=channels)
            earlier = [halve() for _ in range(extent.bit_length() - 2)]
            self.gather = nn.Sequential(*earlier, halve(activation="none"))
        elif gather == "learned":
            whole = nn.Conv2d(channels, channels, (height, width), groups=channels, bias=False)
            self.gather = nn.Sequential(whole, nn.BatchNorm2d(channels))


register(
    GatherAndExcite,
    "gather-excite",
    "Gather-excite",
    Family.ATTENTION,
    "Sums up each map over wide regions, and gates the pixels of each region by its summary.",
    paper='Hu et al., "Gather-Excite", 2018',
    url="https://arxiv.org/abs/1810.12348",
    options={
        "extent": Help("The side of a region, a power of two. 0 means the whole map.", 0, 32),
        "gather": Help("Sums a region up by its mean, or by depthwise convolutions."),
        "mlp": Help("Mixes the channels of the summary before the gate."),
        "reduction": COMMON["reduction"].unused_if(lambda given: not given["mlp"], "without `mlp`"),
    },
)
