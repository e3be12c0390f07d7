"""Turns a description into a PyTorch module."""

import operator
from collections.abc import Sequence

from torch import fx, nn

from convscope.architecture.fitting import Assembly, Step, fit
from convscope.architecture.layers import INPUT, split_link
from convscope.architecture.parts import Part, instantiate
from convscope.architecture.schema import Architecture


def build(architecture: Architecture, *, training: bool = False) -> fx.GraphModule:
    """A graph with one untrained module a layer, named by the layer's id.

    It returns a tensor, or a tuple if there are several outputs. Those that are for training
    only are left out unless `training` is set.
    """
    fitted = fit(architecture).require()
    ends = [head.layer for head in architecture.heads if training or not head.training_only]
    return _graph_module(fitted.training if training else fitted.inferring, ends)


def build_part(part: Part | Assembly) -> nn.Module:
    if isinstance(part, Part):
        return instantiate(part.entry, part.arguments)
    return _graph_module(part.steps, [part.steps[-1].id], part.entry.name.title().replace("-", ""))


def graph_of(steps: Sequence[Step], ends: Sequence[str]) -> fx.Graph:
    graph = fx.Graph()
    nodes = {INPUT: graph.placeholder("x")}
    several = {step.id for step in steps if len(step.out_shapes) > 1}

    def read(link: str) -> fx.Node:
        name, port = split_link(link)
        if name in several:
            return graph.call_function(operator.getitem, (nodes[name], port))
        return nodes[name]

    for step in steps:
        nodes[step.id] = graph.call_module(step.id, tuple(map(read, step.sources)))
    outputs = tuple(nodes[end] for end in ends)
    graph.output(outputs if len(outputs) > 1 else outputs[0])
    return graph


def _graph_module(
    steps: Sequence[Step], ends: Sequence[str], name: str = "Network"
) -> fx.GraphModule:
    modules = {}
    for step in steps:
        copies = [build_part(part) for part in step.parts]
        modules[step.id] = nn.Sequential(*copies) if len(copies) > 1 else copies[0]
    return fx.GraphModule(modules, graph_of(steps, ends), name)
