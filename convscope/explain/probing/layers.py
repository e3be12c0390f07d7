"""Which layers of a network give feature maps, found by running it once."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from convscope.errors import InputError, suggestion
from convscope.explain.probing.rewiring import afterwards, rewired
from convscope.internals.torch import version_of
from convscope.model import Blueprint, Model
from convscope.sources import Source

MOST_CLASS_TOKENS = 8
SMALLEST_USEFUL_SIDE = 3


@dataclass(frozen=True)
class MapLayer:
    name: str
    channels: int
    sides: tuple[int, int]
    channels_last: bool = False  # as in transformers, whose tokens are the map's cells
    class_tokens: int = 0

    @property
    def cells(self) -> int:
        return math.prod(self.sides)

    @property
    def shows_places(self) -> bool:
        return min(self.sides) >= SMALLEST_USEFUL_SIDE

    @property
    def shape(self) -> tuple[int, int, int]:
        return (self.channels, *self.sides)

    def as_maps(self, output: Tensor) -> Tensor:
        """Views the layer's output as N × C × H × W."""
        if not self.channels_last:
            return output
        grid = output[:, self.class_tokens :].reshape(len(output), *self.sides, self.channels)
        return grid.permute(0, 3, 1, 2)


@dataclass(frozen=True)
class Survey:
    name: str
    blocks: tuple[str, ...]  # those that run once and give one tensor, in the order that they run
    overwritten: frozenset[str]  # modules whose output is later changed in place
    maps: dict[str, MapLayer]
    repeated: frozenset[str]
    output_bytes: dict[str, int]  # of each module, for one image

    @property
    def layers(self) -> list[MapLayer]:
        """The blocks whose maps have more than one cell, from first to last."""
        found = [self.maps[name] for name in self.blocks if name in self.maps]
        if layers := [layer for layer in found if layer.cells > 1]:
            return layers
        raise InputError(f"`{self.name}` has no feature map larger than 1×1. Add a convolution.")

    def layer(self, name: str) -> MapLayer:
        """Finds a block, or any module inside one."""
        if name in self.maps:
            return self.maps[name]
        if name in self.repeated:
            cause = f"runs `{name}` more than once, so it has no single output"
        else:
            cause = f"has no layer `{name}` that gives feature maps"
        nearest = suggestion(name, (layer.name for layer in self.layers))
        raise InputError(f"`{self.name}` {cause}.{nearest}")


_surveys: WeakKeyDictionary[Model, Survey] = WeakKeyDictionary()


def survey_of(model: Model) -> Survey:
    if model not in _surveys:
        _surveys[model] = survey(model.module, model.blueprint)
    return _surveys[model]


def survey(network: nn.Module, blueprint: Blueprint, device: torch.device | str = "cpu") -> Survey:
    """Runs a network once, and notes what each module gives. It must be in evaluation mode."""
    blueprint.require_float("looked into")
    calls: Counter[str] = Counter()
    seen: dict[str, tuple[Tensor, int]] = {}

    def note(name: str, output: Any) -> Any:
        calls[name] += 1
        if isinstance(output, Tensor) and output.shape[:1] == (1,):
            # This shares the output's count of changes, and lets its memory go.
            witness = output.detach()
            witness.data = output.new_empty(()).expand(output.shape)
            seen[name] = witness, version_of(output)
        return output

    names = [name for name, _ in network.named_modules(remove_duplicate=False) if name]
    with torch.no_grad():
        watched = rewired(network, {name: afterwards(partial(note, name)) for name in names})
        watched(torch.zeros(1, *blueprint.shape, device=device))
    order = tuple(name for name in seen if calls[name] == 1)
    layouts = (_layout(name, seen[name][0].shape[1:], blueprint) for name in order)
    maps = {layer.name: layer for layer in layouts if layer}
    source = blueprint.source
    listed = source.layer_names(network)
    blocks = set(listed) if source.architecture else _opened(network, listed, source, set(order))
    blocks.update(_before_last_attention(maps, blocks))
    return Survey(
        blueprint.name,
        tuple(name for name in order if name in blocks),
        frozenset(
            name for name, (output, version) in seen.items() if version_of(output) != version
        ),
        maps,
        frozenset(name for name, count in calls.items() if count > 1),
        {name: output.nbytes for name, (output, _) in seen.items()},
    )


def watching(
    network: nn.Module, layers: Iterable[MapLayer], see: Callable[[MapLayer, Tensor], object]
) -> nn.Module:
    """Returns a view that shows `see` each layer's maps. `see` must copy what it keeps."""

    def show(layer: MapLayer, output: Tensor) -> Tensor:
        see(layer, layer.as_maps(output))
        return output

    return rewired(network, {layer.name: afterwards(partial(show, layer)) for layer in layers})


def _opened(network: nn.Module, blocks: list[str], source: Source, readable: set[str]) -> set[str]:
    """Replaces each block that gives several tensors, as PiT's stages do, by those inside it."""
    found = readable.intersection(blocks)
    for block in set(blocks) - readable:
        inside = (f"{block}.{name}" for name in source.layer_names(network.get_submodule(block)))
        weighted = [name for name in inside if list(network.get_submodule(name).parameters())]
        found |= readable.intersection(weighted) or _opened(network, weighted, source, readable)
    return found


def _before_last_attention(maps: dict[str, MapLayer], blocks: set[str]) -> list[str]:
    """Finds the first module of a transformer's last block. After it only class tokens count."""
    firsts: dict[str, str] = {}
    for name, layer in maps.items():
        parent = name.rpartition(".")[0]
        if layer.class_tokens and parent in blocks:
            firsts.setdefault(parent, name)
    return list(firsts.values())[-1:]


def _layout(name: str, shape: tuple[int, ...], blueprint: Blueprint) -> MapLayer | None:
    _, height, width = blueprint.shape
    if len(shape) == 3:
        first, second, third = shape
        if not blueprint.architecture and height == width and first == second != third:
            return MapLayer(name, third, (first, second), channels_last=True)
        return MapLayer(name, first, (second, third))
    if len(shape) == 2:
        tokens, channels = shape
        rows = math.isqrt(tokens * height // width)
        columns = rows * width // height
        extra = tokens - rows * columns
        if rows > 1 and extra <= MOST_CLASS_TOKENS:
            return MapLayer(name, channels, (rows, columns), True, extra)
    return None
