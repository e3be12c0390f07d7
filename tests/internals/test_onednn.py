import pytest
import torch
from torch import nn

from convscope.internals.onednn import PackedConv2d, can_pack


@pytest.mark.parametrize(
    "options", [{}, {"stride": 2, "groups": 4}, {"dilation": 2, "bias": False}]
)
@torch.inference_mode()
def test_a_packed_convolution_equals_the_plain_one_at_any_size(options):
    conv = nn.Conv2d(16, 32, (3, 5), padding=(1, 2), **options)
    if not can_pack(conv):
        pytest.skip("weights are packed only on x86")
    packed = PackedConv2d(conv, (8, 16, 12, 12))
    for shape in ((8, 16, 12, 12), (1, 16, 9, 20)):
        images = torch.randn(shape)
        torch.testing.assert_close(packed(images), conv(images), atol=1e-5, rtol=1e-5)
