"""Blocks that we write ourselves give what timm's and torchvision's give, with the same weights."""

from functools import partial

import pytest
import torch
from placing import module_of
from timm.layers import BatchNormAct2d, ConvNormAct, SEModule, create_conv2d
from timm.models.inception_resnet_v2 import Block8, Block17, Block35
from timm.models.inception_v4 import InceptionA, InceptionB, InceptionC, ReductionA, ReductionB
from timm.models.resnet import Bottleneck as TimmBottleneck
from timm.models.resnetv2 import DownsampleConv, PreActBasic, PreActBottleneck
from torch import nn
from torchvision.models import densenet, efficientnet, mobilenetv2, mobilenetv3, resnet, squeezenet
from torchvision.models.googlenet import Inception
from torchvision.models.shufflenetv2 import InvertedResidual as ShuffleUnit

NORM = nn.BatchNorm2d
PREACT = {"conv_layer": create_conv2d, "norm_layer": BatchNormAct2d, "proj_layer": DownsampleConv}
UNPADDED = partial(ConvNormAct, padding=0)
WIDTHS = (8, 6, 12, 2, 4, 8)


def projection(in_channels, channels):
    return nn.Sequential(nn.Conv2d(in_channels, channels, 1, 2, bias=False), NORM(channels))


def preact(kind):
    """With its projection moved behind its first norm, which is the order of our weights."""
    block = kind(32, 64, stride=2, **PREACT)
    block._modules = {"norm1": block.norm1, **block._modules}
    return block


def mobilenet_v3():
    config = mobilenetv3.InvertedResidualConfig(40, 5, 120, 40, True, "HS", 1, 1, 1.0)
    return mobilenetv3.InvertedResidual(config, NORM)


def mbconv(expansion):
    return efficientnet.MBConv(efficientnet.MBConvConfig(expansion, 3, 1, 32, 32, 1), 0, NORM)


def fused(expansion):
    config = efficientnet.FusedMBConvConfig(expansion, 3, 1, 32, 32, 1)
    return efficientnet.FusedMBConv(config, 0, NORM)


WIDENS = {"channels": 64, "stride": 2}
V3 = {
    "channels": 40,
    "kernel": 5,
    "expansion": 3,
    "attention": "hard-se",
    "activation": "hardswish",
}

# Our block, its input channels, its options, and the library's block.
TWINS = [
    ("residual", 32, {}, partial(resnet.BasicBlock, 32, 32)),
    ("residual", 32, WIDENS, lambda: resnet.BasicBlock(32, 64, 2, projection(32, 64))),
    ("bottleneck", 32, WIDENS, lambda: resnet.Bottleneck(32, 16, 2, projection(32, 64))),
    ("bottleneck", 64, {"channels": 64, "attention": "se"},
     lambda: TimmBottleneck(64, 16, attn_layer=partial(SEModule, rd_channels=4))),
    ("resnext", 32, {}, partial(resnet.Bottleneck, 32, 8, groups=4, base_width=32)),
    ("preact", 32, WIDENS | {"bottleneck": True}, partial(preact, PreActBottleneck)),
    ("wide", 32, WIDENS, partial(preact, PreActBasic)),
    ("dense", 32, {}, partial(densenet._DenseBlock, 4, 32, 4, 12, 0)),
    ("transition", 32, {}, partial(densenet._Transition, 32, 16)),
    ("fire", 32, {"norm": "none"}, partial(squeezenet.Fire, 32, 4, 16, 16)),
    ("inception", 32, {"kernel": 3, "widths": WIDTHS}, partial(Inception, 32, *WIDTHS)),
    ("inception-factorised", 384, {"channels": 384}, InceptionA),
    ("inception-factorised", 1024, {"channels": 1024, "variant": "b"}, InceptionB),
    ("inception-factorised", 1536, {"channels": 1536, "variant": "c"}, InceptionC),
    ("inception-reduction", 384, {"growth": 640, "padded": False}, partial(ReductionA, UNPADDED)),
    ("inception-reduction", 1024, {"growth": 512, "padded": False, "variant": "b"},
     partial(ReductionB, UNPADDED)),
    ("inception-resnet", 320, {"channels": 320}, partial(Block35, 0.2)),
    ("inception-resnet", 1088, {"channels": 1088, "variant": "b"}, partial(Block17, 0.2)),
    ("inception-resnet", 2080, {"channels": 2080, "variant": "c"}, partial(Block8, 0.2)),
    ("shuffle", 32, {}, partial(ShuffleUnit, 32, 32, 1)),
    ("shuffle", 32, WIDENS, partial(ShuffleUnit, 32, 64, 2)),
    ("inverted-residual", 32, {}, partial(mobilenetv2.InvertedResidual, 32, 32, 1, 6)),
    ("inverted-residual", 32, WIDENS, partial(mobilenetv2.InvertedResidual, 32, 64, 2, 6)),
    ("inverted-residual", 40, V3, mobilenet_v3),
    ("mbconv", 32, {}, partial(mbconv, 6)),
    ("mbconv", 32, {"expansion": 1}, partial(mbconv, 1)),
    ("fused-mbconv", 32, {}, partial(fused, 4)),
    ("fused-mbconv", 32, {"expansion": 1}, partial(fused, 1)),
]  # fmt: skip


@pytest.mark.parametrize(("name", "channels", "options", "twin"), TWINS, ids=[t[0] for t in TWINS])
def test_block_equals_its_twin(name, channels, options, twin):
    torch.manual_seed(0)
    shape = (channels, 6, 6)
    ours, theirs = module_of(name, shape, **options), twin()
    for norm in (module for module in theirs.modules() if isinstance(module, NORM)):
        norm.eps = 1e-5  # the Inception family uses another
        for tensor in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
            nn.init.uniform_(tensor, 0.3, 1)
    ours.load_state_dict(dict(zip(ours.state_dict(), theirs.state_dict().values(), strict=True)))
    x = torch.randn(2, *shape)
    torch.testing.assert_close(ours.eval()(x), theirs.eval()(x), rtol=1e-4, atol=1e-4)
