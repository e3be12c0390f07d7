"""Torch-Pruning's graph of a network, made safe to follow.

On its own it takes an operation that it does not know, such as a channel shuffle, for one that
leaves channels in place, and it guesses the sizes that a concatenation joins. It then cuts the
wrong channels without a word, or follows them for ever. Here every path ends at the first operation
that is not known to be safe, and sizes are those that autograd saw.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any

import torch
from timm.layers import Conv2dSame
from torch import Tensor, nn

from convscope.internals.torch import tensors_in

# Autograd's names for the operations that keep each channel in its place.
CHANNELWISE = frozenset(
    {"Add", "Sub", "Rsub", "Mul", "Div", "Neg", "Pow", "Abs", "Sign", "Exp", "Clamp", "ClampMin"}
    | {"Maximum", "Clone", "Alias", "Relu", "LeakyRelu", "Elu", "Gelu", "Silu", "Mish", "Softplus"}
    | {"Sigmoid", "Tanh", "Hardtanh", "Hardswish", "Hardsigmoid", "NativeBatchNorm", "Mean"}
    | {"AvgPool2D", "AdaptiveAvgPool2D", "AdaptiveMaxPool2D", "MaxPool2DWithIndices"}
    | {"AsStrided", "ConstantPadNd", "UpsampleNearest2D", "UpsampleBilinear2D"}
)
FLATTENING = frozenset({"View", "UnsafeView", "ReshapeAlias"})
NORMS = (nn.BatchNorm1d, nn.BatchNorm2d)
WEIGHTED = (nn.Conv2d, Conv2dSame, nn.Linear)


class Dependencies:
    """The dependency graph of a network, as it was when this was made."""

    def __init__(self, network: nn.Module, images: Tensor) -> None:
        import torch_pruning

        self.names = {layer: name for name, layer in network.named_modules()}
        self.ends: list[Any] = []  # the operations that give the network's outputs
        self.graph = torch_pruning.DependencyGraph()
        # Its last step guesses the sizes, and fails after a split. That step is redone below.
        with torch.enable_grad(), suppress(TypeError):
            self.graph.build_dependency(network, images, self._forward, verbose=False)
        nodes = list(self.graph.module2node.values())
        self.unsafe = {node for node in nodes if not self._is_safe(node)}
        for node in nodes:
            if node.module not in self.names:  # which stops it from guessing again
                node.type = torch_pruning.ops.OPTYPE.ELEMENTWISE
            node.dependencies = [] if node in self.unsafe else node.dependencies
            for dependency in node.dependencies:
                dependency.index_mapping = [None, None]
        for node in nodes:
            if node.module not in self.names and node not in self.unsafe:
                _map_channels(node)

    def roots(self) -> Iterator[tuple[str, nn.Module, int]]:
        """Each layer that makes new channels, with its name and their number."""
        for layer, name in self.names.items():
            if _mixes_channels(layer) and layer in self.graph.module2node:
                yield name, layer, self.graph.get_out_channels(layer)

    def coupled(self, root: nn.Module) -> list[tuple[str, bool, tuple[int, ...]]]:
        """Each layer that holds or reads the outputs of `root`: its name, whether it gives them,
        and their indices there. The list is empty if they cannot be pruned."""
        coupled = []
        for item in self._group(root).items:
            node = item.dep.target
            gives = self.graph.is_out_channel_pruning_fn(item.dep.handler)
            is_output = gives or not _mixes_channels(node.module)
            is_class_score = is_output and node.grad_fn in self.ends
            if is_class_score or node in self.unsafe:
                return []
            if node.module in self.names:
                pairs = sorted(zip(item.root_idxs, item.idxs, strict=True))
                coupled.append((self.names[node.module], is_output, tuple(i for _, i in pairs)))
        return list(dict.fromkeys(coupled))

    def by_magnitude(self, root: nn.Module) -> list[int]:
        """The output channels of `root`, from the smallest weights in all coupled layers."""
        from torch_pruning.pruner.importance import GroupMagnitudeImportance

        return GroupMagnitudeImportance()(self._group(root)).argsort(stable=True).tolist()

    def prune(self, layer: nn.Module, indices: list[int], *, outputs: bool) -> None:
        """Removes channels from this layer alone."""
        pruner = self.graph.get_pruner_of_module(layer)
        remove = pruner.prune_out_channels if outputs else pruner.prune_in_channels
        remove(layer, indices)

    def _group(self, root: nn.Module) -> Any:
        every = list(range(self.graph.get_out_channels(root)))
        remove = self.graph.get_pruner_of_module(root).prune_out_channels
        return self.graph.get_pruning_group(root, remove, every)

    def _forward(self, network: nn.Module, images: Tensor) -> list[Tensor]:
        # A detector also gives its grid of cells, which no layer computes.
        outputs = [output for output in tensors_in(network(images)) if output.grad_fn]
        self.ends = [output.grad_fn for output in outputs]
        return outputs

    def _is_safe(self, node: Any) -> bool:
        layer = node.module
        if layer not in self.names:
            return not isinstance(layer, nn.Parameter) and _keeps_channels(node)
        if isinstance(layer, nn.Linear):
            return type(layer) is nn.Linear and len(_shapes(node)[1]) == 2
        if type(layer) in WEIGHTED:
            return layer.groups == 1 or layer.groups == layer.in_channels == layer.out_channels
        return isinstance(layer, NORMS)


def _mixes_channels(layer: Any) -> bool:
    return type(layer) in WEIGHTED and getattr(layer, "groups", 1) == 1


def _kind(node: Any) -> str:
    return re.sub(r"Backward\d*$", "", node.grad_fn.name())


def _shapes(node: Any) -> tuple[list[Any], Any]:
    """The shapes of the maps that an operation was given, and of its result."""
    step = node.grad_fn
    given = ((f, port) for f, port in step.next_functions if f and not hasattr(f, "variable"))
    return [f._input_metadata[port].shape for f, port in given], step._input_metadata[0].shape


def _keeps_channels(node: Any) -> bool:
    kind = _kind(node)
    before, after = _shapes(node)
    if not before:
        return kind == "T"  # of a linear layer's weights
    if min(map(len, (after, *before))) < 2 or any(shape[0] != after[0] for shape in before):
        return False
    if kind == "Cat":
        distinct = len(set(node.inputs)) == len(before)
        return distinct and sum(shape[1] for shape in before) == after[1]
    if kind in FLATTENING and len(after) == 2:
        return True
    return kind in CHANNELWISE | FLATTENING and all(shape[1] == after[1] for shape in before)


def _map_channels(node: Any) -> None:
    from torch_pruning.dependency.index_mapping import _ConcatIndexMapping, _FlattenIndexMapping

    kind = _kind(node)
    before, after = _shapes(node)
    if kind == "Cat":
        spans = pairwise([0, *accumulate(shape[1] for shape in before)])
        mappings = [(_ConcatIndexMapping, span) for span in spans]
    elif kind in FLATTENING and after[1] != before[0][1]:
        mappings = [(_FlattenIndexMapping, after[1] // before[0][1])]
    else:
        return
    for source, (mapping, setting) in zip(node.inputs, mappings, strict=True):
        for start, end in ((source, node), (node, source)):
            for dependency in start.dependencies:
                if dependency.target is end:
                    dependency.index_mapping = [mapping(setting, reverse=end is source), None]
