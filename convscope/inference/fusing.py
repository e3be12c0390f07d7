"""A model's network in the form that predicts batches soonest on a CPU, still in float32."""

import threading
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from convscope.explain.probing.rewiring import restructurable, rewired
from convscope.internals.onednn import PackedConv2d, can_pack
from convscope.internals.torch import is_plain
from convscope.model import Model, first_output
from convscope.tasks.inference import LEAST_A_BATCH

TOLERANCE = 1e-4  # of the largest output
LEAST_TO_PACK = 2**15  # weights; laying out fewer at each call costs nothing


class Network:
    """Runs a module on batches, from any number of threads."""

    def __init__(self, module: nn.Module, layout: torch.memory_format) -> None:
        self.module = module
        self._layout = layout
        self._local = threading.local()

    @torch.no_grad()
    def __call__(self, images: Tensor) -> Any:
        # A user's module may keep values in its attributes, so each thread has a shallow copy.
        if not hasattr(self._local, "module"):
            self._local.module = restructurable(self.module)
        return self._local.module(images.contiguous(memory_format=self._layout))


_networks: WeakKeyDictionary[Model, Network] = WeakKeyDictionary()


class _Trace(NamedTuple):
    shapes: dict[str, torch.Size]  # of each convolution's input
    norms: dict[str, str]  # the batch normalisation that directly follows a convolution
    output: Any


def fused_network(model: Model) -> Network:
    """Folds each batch normalisation into the convolution before it, and packs the weights.

    The pairs are found by watching one pass, which suits any module. If the result then gives
    other outputs, the model's own module is used. That is never changed.
    """
    if model not in _networks:
        with torch.no_grad():  # a module may cache a tensor, which heatmaps must be able to use
            _networks[model] = _checked(model.module, model.blueprint.shape)
    return _networks[model]


def _checked(module: nn.Module, shape: tuple[int, int, int]) -> Network:
    probe = torch.randn(1, *shape, generator=torch.Generator().manual_seed(0))
    trace = _trace(module, probe)
    tolerance = TOLERANCE * max(1.0, first_output(trace.output).abs().max().item())
    try:
        network = Network(_fused(module, trace), torch.channels_last)
        torch.testing.assert_close(network(probe), trace.output, rtol=0, atol=tolerance)
    except (AssertionError, AttributeError, RuntimeError):
        # It uses a convolution's output twice, reads a layer's weights, or calls `view`.
        return Network(module, torch.contiguous_format)
    return network


def _fused(module: nn.Module, trace: _Trace) -> nn.Module:
    network = restructurable(module)
    for name, shape in trace.shapes.items():
        conv: Any = network.get_submodule(name)
        if name in trace.norms:
            conv = fuse_conv_bn_eval(conv, module.get_submodule(trace.norms[name]))  # type: ignore[arg-type]
            network.set_submodule(trace.norms[name], nn.Identity())
        filters = conv.weight.contiguous(memory_format=torch.channels_last)
        conv.weight = nn.Parameter(filters, requires_grad=False)
        if filters.numel() >= LEAST_TO_PACK and can_pack(conv):
            conv = PackedConv2d(conv, (LEAST_A_BATCH, *shape[1:]))
        network.set_submodule(name, conv)
    return network


def _trace(module: nn.Module, probe: Tensor) -> _Trace:
    shapes = {}
    norms = {}
    latest: dict[str, Tensor] = {}

    def convolve(name: str, layer: nn.Module, images: Tensor) -> Tensor:
        shapes[name] = images.shape
        latest.clear()
        latest[name] = layer(images)
        return latest[name]

    def normalise(name: str, layer: nn.Module, images: Tensor) -> Tensor:
        norms.update({conv: name for conv, output in latest.items() if output is images})
        return layer(images)

    detours = {}
    for name, layer in module.named_modules():
        if is_plain(layer, nn.Conv2d):
            detours[name] = partial(convolve, name)
        elif is_plain(layer, nn.BatchNorm2d) and layer.track_running_stats:
            detours[name] = partial(normalise, name)
    return _Trace(shapes, norms, rewired(module, detours)(probe))
