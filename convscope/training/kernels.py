"""Routes around slow or faulty CPU kernels while training. The weights are unchanged."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from convscope.internals.torch import is_view

NARROW = 16
FOLDS = (15, 7, 5, 3)


class FoldedBatchNorm(nn.BatchNorm2d):
    """The kernel vectorises over channels, so a narrow layer leaves it up to nine times slower.

    Here neighbouring pixels pose as further channels. Each then has statistics over a share of
    the batch; an odd fold that is coprime with the map's area gives every share all positions.
    """

    def forward(self, x: Tensor) -> Tensor:
        count, channels, height, width = x.shape
        area = height * width
        fold = next((k for k in FOLDS if count % k == 0 and math.gcd(k, area) == 1), 1)
        if not self.training or fold == 1 or count * area < 64 * fold:
            return super().forward(x)
        assert self.running_mean is not None and self.running_var is not None
        mean = self.running_mean.repeat(fold)
        variance = self.running_var.repeat(fold)
        rows = x.permute(0, 2, 3, 1).reshape(-1, fold * channels)
        scale = self.weight.repeat(fold)
        shift = self.bias.repeat(fold)
        y = F.batch_norm(rows, mean, variance, scale, shift, True, self.momentum or 0.1, self.eps)
        torch.mean(mean.view(fold, channels), 0, out=self.running_mean)
        torch.mean(variance.view(fold, channels), 0, out=self.running_var)
        return y.view(count, height, width, channels).permute(0, 3, 1, 2)


class Float32Conv(nn.Conv2d):
    """A strided depthwise convolution's backward pass is 20 to 70 times slower in bfloat16."""

    def forward(self, x: Tensor) -> Tensor:
        if not torch.is_grad_enabled() or not self.weight.requires_grad:
            return super().forward(x)
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float()).to(x.dtype)


class SubsampledConv(nn.Conv2d):
    """With fewer inputs than a vector holds, a strided 1×1's backward pass writes past its buffer,
    and crashes or gives wrong gradients (oneDNN issue 6035). Here the stride is taken first."""

    def forward(self, x: Tensor) -> Tensor:
        down, across = self.stride
        kept = x[..., ::down, ::across].contiguous(memory_format=torch.channels_last)
        return F.conv2d(kept, self.weight, self.bias, groups=self.groups)


class PackedReLU(nn.ReLU):
    """After a concatenation the gradient arrives as a slice with gaps, on which ReLU's backward
    pass is not vectorised. Packing it first is several times cheaper."""

    def forward(self, x: Tensor) -> Tensor:
        y = F.relu(x, inplace=self.inplace and not is_view(x))  # autograd copies for a view
        if y.requires_grad and y.dim() == 4:
            y.register_hook(_packed)
        return y


def _packed(gradient: Tensor) -> Tensor:
    return gradient.contiguous(memory_format=torch.channels_last)


class ChannelsLastMean(nn.AdaptiveAvgPool2d):
    """Global pooling whose gradient is laid out as the maps are, and so is quick to add to."""

    def forward(self, x: Tensor) -> Tensor:
        return x.permute(0, 2, 3, 1).mean((1, 2))[:, :, None, None]


def _is_narrow_projection(conv: nn.Conv2d) -> bool:
    strided = conv.kernel_size == (1, 1) != conv.stride and conv.padding == (0, 0)
    return strided and conv.in_channels // conv.groups < NARROW


def use_fast_kernels(network: nn.Module) -> None:
    for module in network.modules():
        if type(module) is nn.BatchNorm2d and module.affine and module.num_features <= NARROW:
            module.__class__ = FoldedBatchNorm
        elif type(module) is nn.ReLU:
            module.__class__ = PackedReLU
        elif type(module) is nn.AdaptiveAvgPool2d and module.output_size in (1, (1, 1)):
            module.__class__ = ChannelsLastMean
        elif type(module) is nn.Conv2d and _is_narrow_projection(module):
            module.__class__ = SubsampledConv
        elif type(module) is nn.Conv2d and module.groups > 1:
            depthwise = module.groups == module.in_channels
            if depthwise and max(*module.stride, *module.dilation) > 1:
                module.__class__ = Float32Conv
