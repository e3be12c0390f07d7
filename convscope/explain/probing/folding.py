"""A model's network in the form that predicts one image soonest on a CPU."""

from weakref import WeakKeyDictionary

import torch
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from convscope.blocks.conv import ConvNormAct
from convscope.explain.probing.rewiring import restructurable
from convscope.internals.torch import is_plain
from convscope.model import Model

_networks: WeakKeyDictionary[Model, nn.Module] = WeakKeyDictionary()


def folded_network(model: Model) -> nn.Module:
    """Folds batch norms into convolutions, once a model. Each block's output stays the same."""
    if model not in _networks:
        network = restructurable(model.module)
        for block in [one for one in network.modules() if isinstance(one, ConvNormAct)]:
            _fold(block)
        for conv in (one for one in network.modules() if is_plain(one, nn.Conv2d)):
            filters = conv.weight.contiguous(memory_format=torch.channels_last)
            conv.weight = nn.Parameter(filters, requires_grad=False)
        _networks[model] = network
    return _networks[model]


def _fold(block: ConvNormAct) -> None:
    parts = dict(block.named_children())
    conv = parts["conv"]
    norm = parts.get("norm")
    if is_plain(conv, nn.Conv2d) and is_plain(norm, nn.BatchNorm2d):  # compression may replace it
        block.conv = fuse_conv_bn_eval(conv, norm)
        del block.norm
    if is_plain(parts.get("act"), nn.SiLU):
        block.act = nn.SiLU(inplace=True)
