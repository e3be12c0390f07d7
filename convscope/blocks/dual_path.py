"""The block of dual path networks."""

from timm.models.dpn import DualPathBlock

from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_multiple
from convscope.blocks.options import Help


class DualPath(DualPathBlock):
    """The first `summed` channels are the residual path, and the rest the dense one. An input that
    has no dense path yet, or is to be shrunk, is first projected to `summed + 2 × growth`."""

    def __init__(
        self,
        in_channels: int,
        summed: int = 32,
        growth: int = 8,
        hidden: int = 16,
        groups: int = 4,
        stride: int = 1,
    ) -> None:
        require_multiple(hidden, groups, f"{groups} groups")
        kind = "down" if stride == 2 else "proj" if in_channels <= summed else "normal"
        super().__init__(in_channels, hidden, hidden, summed, growth, groups, kind)


register(
    DualPath,
    "dual-path",
    "Dual path",
    Family.RESIDUAL,
    "Adds part of its result to its input, as ResNet does, and stacks the rest, as DenseNet does.",
    paper='Chen et al., "Dual Path Networks", 2017',
    url="https://arxiv.org/abs/1707.01629",
    options={
        "summed": Help("The width of the residual path.", width=True),
        "stride": Help("A stride of 2 halves the map.", high=2),
    },
)
