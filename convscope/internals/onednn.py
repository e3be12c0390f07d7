"""The private operators by which PyTorch keeps a convolution's weights in oneDNN's own layout."""

import torch
from torch import Tensor, nn


class PackedConv2d(nn.Module):
    """A frozen convolution whose weights are laid out once, and not at every call."""

    def __init__(self, conv: nn.Conv2d, input_shape: tuple[int, ...]) -> None:
        super().__init__()
        self.geometry = (conv.padding, conv.stride, conv.dilation, conv.groups)
        pack = torch.ops.mkldnn._reorder_convolution_weight
        self.packed = pack(conv.weight, *self.geometry, input_shape)
        self.bias = conv.bias

    def forward(self, images: Tensor) -> Tensor:
        convolve = torch.ops.mkldnn._convolution_pointwise
        return convolve(images, self.packed, self.bias, *self.geometry, "none", [], "")


def can_pack(conv: nn.Conv2d) -> bool:
    """It has been measured only on x86, where oneDNN runs every convolution anyway."""
    plain = conv.padding_mode == "zeros" and not isinstance(conv.padding, str)
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return plain and is_x86 and torch.backends.mkldnn.is_available()
