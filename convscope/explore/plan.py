"""A network's layers, the links between them, and the stages into which they fold."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from convscope.analysis.operations import Value
from convscope.analysis.summary import summarise
from convscope.explain.probing.layers import MapLayer, survey_of
from convscope.explain.probing.rewiring import afterwards, rewired
from convscope.explore.links import Link, Sides, find_links
from convscope.explore.recording import GraphRecorder
from convscope.internals.torch import tensors_in
from convscope.model import Model
from convscope.palette import FAMILIES, GREY

# No layer can have these names.
IMAGE = ":image"
ANSWERS = ":answers"
MOST_UNFOLDED = 8
FEWEST_STAGES = 4


@dataclass(frozen=True)
class Plan:
    layers: dict[str, MapLayer]
    links: list[Link]
    kinds: dict[str, tuple[str, str]]  # each layer's kind of block, and that kind's colour
    head: str | None  # the block that gives the class scores

    @property
    def stages(self) -> list[list[str]]:
        """Groups a deep network's neighbouring layers whose maps have one size.

        The first layer stands alone, since its maps are the easiest to read.
        """
        names = list(self.layers)
        if len(names) <= MOST_UNFOLDED:
            return [[name] for name in names]
        runs = groupby(names[1:], lambda name: self.layers[name].sides)
        stages = [names[:1], *(list(run) for _, run in runs)]
        if len(stages) >= FEWEST_STAGES:
            return stages
        size = math.ceil(len(names) / FEWEST_STAGES)
        return [run[start : start + size] for run in stages for start in range(0, len(run), size)]

    @cached_property
    def data(self) -> dict[str, Any]:
        layers = {
            name: {"shape": layer.shape, "kind": self.kinds[name][0], "colour": self.kinds[name][1]}
            for name, layer in self.layers.items()
        }
        links = [link.as_data() for link in self.links]
        return {"layers": layers, "stages": self.stages, "links": links, "head": self.head}


_plans: WeakKeyDictionary[Model, Plan] = WeakKeyDictionary()


def plan_of(model: Model) -> Plan:
    if model not in _plans:
        survey = survey_of(model)
        layers = {one.name: one for layer in survey.layers for one in _repeats(model, layer)}
        last = survey.blocks[-1]
        ends_in_scores = last not in survey.maps or survey.maps[last].cells == 1
        head = last if ends_in_scores else None
        _plans[model] = Plan(layers, _links(model, layers), _kinds(model, layers), head)
    return _plans[model]


def _repeats(model: Model, layer: MapLayer) -> list[MapLayer]:
    """Opens a layer that repeats one kind of block into its copies."""
    module = model.module.get_submodule(layer.name)
    maps = survey_of(model).maps
    names = [f"{layer.name}.{name}" for name, _ in module.named_children()]
    alike = type(module) is nn.Sequential and len(set(map(type, module))) == 1
    return [maps[name] for name in names] if alike and maps.keys() >= set(names) else [layer]


def _kinds(model: Model, layers: dict[str, MapLayer]) -> dict[str, tuple[str, str]]:
    rows = {row.id: row for row in summarise(model.blueprint).layers}
    kinds = {}
    for name in layers:
        row = rows.get(name) or rows.get(name.rpartition(".")[0])
        module = type(model.module.get_submodule(name)).__name__
        kinds[name] = (row.block, FAMILIES.get(row.family, GREY)) if row else (module, GREY)
    return kinds


def _links(model: Model, layers: dict[str, MapLayer]) -> list[Link]:
    recorder = GraphRecorder(model.module)
    batch = torch.zeros(1, *model.blueprint.shape)
    marked: dict[Value, tuple[str, Sides]] = {
        recorder.name(batch, IMAGE): (IMAGE, model.blueprint.shape[1:])
    }

    def mark(name: str, sides: Sides, output: Tensor) -> Tensor:
        copy = output.clone()  # a layer may pass its input on unchanged
        marked[recorder.values[id(copy)]] = (name, sides)
        return copy

    detours = {name: afterwards(partial(mark, name, one.sides)) for name, one in layers.items()}
    with torch.no_grad(), recorder:
        result = rewired(model.module, detours)(batch)
        mark(ANSWERS, (1, 1), tensors_in(result)[0])
    return find_links(recorder.operations, marked)
