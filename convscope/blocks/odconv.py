"""Omni-dimensional dynamic convolution."""

import math

import torch
from torch import Tensor, nn

from convscope.blocks.activation import make_activation
from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_odd
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.options import Help


class ODConv(nn.Module):
    """The gates have a fixed temperature of 1, where the paper cools it in the first epochs."""

    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        kernel: int = 3,
        stride: int = 1,
        experts: int = 4,
        reduction: int = 16,
    ) -> None:
        super().__init__()
        require_odd(kernel)
        self.stride = stride
        hidden = max(16, in_channels // reduction)
        self.summary = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), ConvNormAct(in_channels, hidden, 1), nn.Flatten()
        )
        self.expert_gate = nn.Linear(hidden, experts) if experts > 1 else None
        self.input_gate = nn.Linear(hidden, in_channels)
        self.tap_gate = nn.Linear(hidden, kernel**2)
        self.output_gate = nn.Linear(hidden, channels)
        self.kernels = nn.Parameter(torch.empty(experts, channels, in_channels * kernel**2))
        nn.init.normal_(self.kernels, std=math.sqrt(2 / (channels * kernel**2)))
        self.windows = nn.Unfold(kernel, padding=kernel // 2, stride=stride)
        self.finish = nn.Sequential(nn.BatchNorm2d(channels), make_activation("relu"))

    def forward(self, x: Tensor) -> Tensor:
        maps = self.kernels_for(x) @ self.windows(x)
        return self.finish(maps.unflatten(2, ((x.shape[2] - 1) // self.stride + 1, -1)))

    def kernels_for(self, x: Tensor) -> Tensor:
        """Each image's own kernel, as images × outputs × (inputs · taps)."""
        summary = self.summary(x)
        kernels: Tensor = self.kernels
        if self.expert_gate is not None:
            kernels = torch.einsum("ne,eok->nok", self.expert_gate(summary).softmax(dim=1), kernels)
        inputs = self.input_gate(summary).sigmoid()
        taps = self.tap_gate(summary).sigmoid()
        columns = (inputs[:, :, None] * taps[:, None]).flatten(1)
        return kernels * columns[:, None] * self.output_gate(summary).sigmoid()[:, :, None]


register(
    ODConv,
    "odconv",
    "ODConv",
    Family.LIGHT,
    "Blends a kernel for each image, and gates it by tap, by input and by output channel.",
    paper='Li et al., "Omni-Dimensional Dynamic Convolution", 2022',
    url="https://arxiv.org/abs/2209.07947",
    options={"experts": Help("How many kernels are blended.", high=16)},
)
