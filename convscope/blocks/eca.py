"""Efficient channel attention."""

from timm.layers import EcaModule

from convscope.blocks.catalogue import Family, register


class ECA(EcaModule):
    """The kernel grows with the logarithm of the width, by the paper's rule, from a least of 3."""

    def __init__(self, in_channels: int) -> None:
        super().__init__(in_channels)


register(
    ECA,
    "eca",
    "Efficient channel attention (ECA)",
    Family.ATTENTION,
    "Gates each channel by its own mean and its neighbours', with a handful of weights in all.",
    paper='Wang et al., "ECA-Net", 2020',
    url="https://arxiv.org/abs/1910.03151",
)
