"""A network with marks, and the candidate that each choice of their values makes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from convscope.architecture import Architecture, edits
from convscope.architecture.definitions import settings, with_options
from convscope.architecture.swapping import replacement
from convscope.errors import InputError
from convscope.search.networks.marks import BLOCK, REPEAT, SHRINK, Mark, own_value, read_marks
from convscope.search.networks.ready_made import ready_made

Picks = tuple[int, ...]  # for each mark, the position of one of its values
MOST_MARKS = 60


@dataclass(frozen=True)
class Space:
    network: Architecture
    marks: tuple[Mark, ...]

    @classmethod
    def of(cls, net: Architecture, names: Sequence[str] = (), rules: Sequence[str] = ()) -> "Space":
        """Ready-made spaces and the user's own marks, which win wherever both decide a thing."""
        if len(rules) > MOST_MARKS:
            raise InputError(f"A search takes at most {MOST_MARKS} marks.")
        offered = [mark for name in names for mark in ready_made(net, name)]
        marks: list[Mark] = []
        taken: set[tuple[str, str]] = set()
        for mark in reversed([*offered, *read_marks(net, rules, offered)]):
            if free := tuple(layer for layer in mark.layers if (layer, mark.option) not in taken):
                marks.insert(0, mark.model_copy(update={"layers": free}))
                taken.update((layer, mark.option) for layer in free)
        if len(marks) > MOST_MARKS:
            raise InputError(
                f"These spaces make {len(marks)} marks in `{net.name}`, and a search takes at most "
                f"{MOST_MARKS}. Choose fewer."
            )
        return cls(net, tuple(sorted(marks, key=lambda mark: net.index(mark.layers[0]))))

    def as_stored(self) -> dict[str, Any]:
        """The network, with the code of every Python block that a candidate may use."""
        offered = (str(name) for mark in self.marks if mark.option == BLOCK for name in mark.values)
        return self.network.as_stored(also=offered)

    @property
    def size(self) -> int:
        return math.prod(len(mark.values) for mark in self.marks)

    @property
    def own_picks(self) -> Picks:
        """The network as it is, as far as the marks offer its values."""
        net = self.network
        picks = []
        for mark in self.marks:
            own = own_value(net, net.layers[net.index(mark.layers[0])], mark.option)
            picks.append(mark.values.index(own) if own in mark.values else 0)
        return tuple(picks)

    def candidate(self, picks: Picks) -> Architecture:
        """It may not fit. An option is passed over where the layer's block does not have it."""
        wanted: dict[str, dict[str, Any]] = {}
        for mark, pick in zip(self.marks, picks, strict=True):
            for layer in mark.layers:
                wanted.setdefault(layer, {})[mark.option] = mark.values[pick]
        net = _with_options(_with_blocks(self.network, wanted), wanted)
        for layer, values in wanted.items():
            if values.get(SHRINK, "stride") != "stride":
                net = _pooled(net, layer, values[SHRINK].removesuffix("-pool"))
            if values.get(REPEAT) == 0:
                net = edits.delete(net, layer)
        return net


def changed(picks: Picks, changes: dict[int, int]) -> Picks:
    return tuple(changes.get(position, pick) for position, pick in enumerate(picks))


def _with_blocks(net: Architecture, wanted: dict[str, dict[str, Any]]) -> Architecture:
    """Each swap is made on the original, which fits, so that the widths carry over."""
    layers = list(net.layers)
    for index, layer in enumerate(net.layers):
        block = wanted.get(layer.id, {}).get(BLOCK, layer.block)
        if block != layer.block:
            layers[index] = replacement(net, layer.id, block, any_border=True)
    return net.replace(layers=layers)


def _with_options(net: Architecture, wanted: dict[str, dict[str, Any]]) -> Architecture:
    layers = []
    for layer in net.layers:
        known = (*net.entries[layer.block].options, REPEAT)
        changes = {
            key: value
            for key, value in wanted.get(layer.id, {}).items()
            if key in known and value != own_value(net, layer, key) and (key, value) != (REPEAT, 0)
        }
        repeat = changes.pop(REPEAT, layer.repeat)
        layer = with_options(net.entries[layer.block], layer, changes)
        layers.append(layer.as_data() | {REPEAT: repeat})
    return net.replace(layers=layers)


def _pooled(net: Architecture, layer_id: str, mode: str) -> Architecture:
    index = net.index(layer_id)
    layer = net.layers[index]
    stride = settings(net.entries[layer.block], layer).get("stride", 1)
    if stride == 1:
        return net
    # Rounding up gives the size that a padded convolution of this stride gives.
    pool = {"block": "pool", "mode": mode, "kernel": stride, "stride": stride, "ceil": True}
    net = edits.update(net, layer_id, {"stride": 1})
    if layer.links:
        return edits.insert_on_link(net, layer_id, 0, **pool)
    pool["id"] = edits.new_id(net, "pool")
    return net.replace(layers=[*net.layers[:index], pool, *net.layers[index:]])
