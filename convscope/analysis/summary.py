"""A network's cost, in total and layer by layer."""

from dataclasses import dataclass
from functools import lru_cache

from torch import nn

from convscope.analysis.calls import Call, module_calls
from convscope.architecture import Architecture, Shape, fit
from convscope.blocks import Family
from convscope.display import Displayed
from convscope.model import Blueprint

BYTES_A_VALUE = 4
OTHER = "(outside the layers)"


@dataclass(frozen=True)
class LayerCost:
    id: str
    block: str
    family: Family
    shape: Shape
    params: int
    macs: int
    activation_bytes: int  # everything that the layer computes for one image, in float32


@dataclass(frozen=True)
class Summary(Displayed):
    name: str
    input: Shape
    params: int
    macs: int
    layers: tuple[LayerCost, ...]

    @property
    def module_names(self) -> list[str]:
        return [layer.id for layer in self.layers if layer.id != OTHER]

    @property
    def activation_bytes(self) -> int:
        return sum(layer.activation_bytes for layer in self.layers)


def summarise(blueprint: Blueprint) -> Summary:
    """Zeroed weights count like any others, since they are still stored and multiplied."""
    if blueprint.architecture and not blueprint.reshapings:
        return summarise_architecture(blueprint.architecture)
    return _summarise_calls(blueprint)


def summarise_architecture(architecture: Architecture) -> Summary:
    fitted = fit(architecture).require()
    layers = tuple(
        LayerCost(
            s.id, s.entry.name, s.entry.family, s.shape, s.params, s.macs, BYTES_A_VALUE * s.values
        )
        for s in fitted.inferring
    )
    return Summary(architecture.name, architecture.input, fitted.params, fitted.macs, layers)


@lru_cache(maxsize=32)
def _summarise_calls(blueprint: Blueprint) -> Summary:
    """For any module. What layers share counts once, so that the rows add up to the totals."""
    calls = module_calls(blueprint)
    network = blueprint.skeleton()
    kinds = _layer_kinds(blueprint, network)
    own_calls = {
        name: [call for call in calls[name] if kinds.keys().isdisjoint(call.callers)]
        for name in kinds
    }
    counted: set[nn.Parameter] = set()
    layers = []
    for name in sorted(filter(own_calls.get, kinds), key=lambda name: own_calls[name][-1].order):
        parameters = set(network.get_submodule(name).parameters()) - counted
        counted |= parameters
        layer = LayerCost(
            name,
            *kinds[name],
            shape=own_calls[name][-1].shape,
            params=sum(parameter.numel() for parameter in parameters),
            macs=sum(call.macs for call in own_calls[name]),
            activation_bytes=BYTES_A_VALUE * sum(call.values for call in own_calls[name]),
        )
        layers.append(layer)
    whole = calls[""][-1]
    rows = (*layers, *_remainder(whole, layers))
    return Summary(blueprint.name, blueprint.shape, whole.params, whole.macs, rows)


def _layer_kinds(blueprint: Blueprint, network: nn.Module) -> dict[str, tuple[str, Family]]:
    """The block and the family of each layer that runs."""
    if blueprint.architecture:
        steps = fit(blueprint.architecture).inferring
        return {step.id: (step.entry.name, step.entry.family) for step in steps}
    calls = module_calls(blueprint)
    names = (name for name in blueprint.source.layer_names(network) if name in calls)
    return {name: (calls[name][-1].kind, Family.BASIC) for name in names}


def _remainder(whole: Call, layers: list[LayerCost]) -> list[LayerCost]:
    """A row for what belongs to no layer, such as a class token or a functional convolution."""
    params = whole.params - sum(layer.params for layer in layers)
    macs = whole.macs - sum(layer.macs for layer in layers)
    size = BYTES_A_VALUE * whole.values - sum(layer.activation_bytes for layer in layers)
    row = LayerCost(OTHER, whole.kind, Family.BASIC, whole.shape, params, macs, size)
    return [row] if params or macs else []
