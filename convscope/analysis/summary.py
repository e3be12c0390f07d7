"""A network's cost, in total and layer by layer."""

from dataclasses import dataclass
from functools import lru_cache

from convscope.analysis.calls import module_calls
from convscope.architecture import Architecture, Shape, fit
from convscope.blocks import Family
from convscope.model import Blueprint

BYTES_A_VALUE = 4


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
class Summary:
    name: str
    input: Shape
    params: int
    macs: int
    layers: tuple[LayerCost, ...]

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
    """For library networks, and for ours once their layers differ from their description."""
    calls = module_calls(blueprint)
    if blueprint.architecture:
        kinds = {
            s.id: (s.entry.name, s.entry.family) for s in fit(blueprint.architecture).inferring
        }
    else:
        names = blueprint.source.layer_names(blueprint.skeleton())
        kinds = {name: (calls[name][-1].kind, Family.BASIC) for name in names if name in calls}
    layers = []
    for name in sorted(kinds, key=lambda name: calls[name][-1].order):
        last = calls[name][-1]
        macs, values = sum(c.macs for c in calls[name]), sum(c.values for c in calls[name])
        layers.append(
            LayerCost(name, *kinds[name], last.shape, last.params, macs, BYTES_A_VALUE * values)
        )
    (whole,) = calls[""]
    return Summary(blueprint.name, blueprint.shape, whole.params, whole.macs, tuple(layers))
