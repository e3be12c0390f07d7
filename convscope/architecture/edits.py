"""Edits: functions from one architecture to the next. One that cannot be made raises."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from convscope.architecture.definitions import settings, with_options
from convscope.architecture.fitting import fit
from convscope.architecture.layers import (
    FIELDS,
    INPUT,
    PREVIOUS,
    Layer,
    find_entry,
    fresh_id,
    sources,
    split_link,
)
from convscope.architecture.schema import Architecture
from convscope.architecture.swapping import swap as swap
from convscope.errors import InputError
from convscope.validation import located

CLASSIFIERS = ("classifier", "condensed-classifier")


def new_id(net: Architecture, block: str) -> str:
    return fresh_id(block, {layer.id for layer in net.layers})


def insert(net: Architecture, position: int, block: str, **fields: Any) -> Architecture:
    """Adds a layer. Unless told otherwise it keeps the width that reaches it, and a join links
    to the nearest earlier layer that suits it."""
    entry = find_entry(block, net.entries)
    before = fit(net).steps[:position]
    data: dict[str, Any] = {"block": entry.name, "id": new_id(net, entry.name)}
    if "channels" in entry.options and before and len(before[-1].shape) == 3:
        data["channels"] = min(max(before[-1].shape[0], 8), entry.options["channels"].help.high)
    if entry.joins and before:
        alike = [step.id for step in before[:-1] if step.shape == before[-1].shape]
        data["from"] = [(alike or [INPUT, *(step.id for step in before[:-1])])[-1], PREVIOUS]
    return net.replace(layers=[*net.layers[:position], data | fields, *net.layers[position:]])


def append(net: Architecture, block: str) -> Architecture:
    return insert(net, default_position(net), block)


def default_position(net: Architecture) -> int:
    """Where a new block goes if no place is chosen: last, but before the classifier."""
    return len(net.layers) - (bool(net.layers) and net.layers[-1].block in CLASSIFIERS)


def update(net: Architecture, layer_id: str, changes: Mapping[str, Any]) -> Architecture:
    """Sets options, `repeat`, `from` or `stage`. A value of None restores the default."""
    index = net.index(layer_id)
    layer = net.layers[index]
    fields = {key: value for key, value in changes.items() if key in FIELDS}
    options = {key: value for key, value in changes.items() if key not in FIELDS}
    with located(prefix=f"Layer {index + 1}: "):
        layer = with_options(net.entries[layer.block], layer, options)
    layers: list[Any] = list(net.layers)
    layers[index] = layer.as_data() | fields
    return net.replace(layers=layers)


def delete(net: Architecture, layer_id: str) -> Architecture:
    """Removes a layer. Whatever read it now reads what it read."""
    index = net.index(layer_id)
    inputs = sources(net.layers, index)
    previous = net.layers[index - 1].id if index else INPUT
    bypass = previous if previous in inputs else inputs[-1]
    layers = [
        _rewired(net.layers, i, {layer_id: bypass}, before=i - 2 if i == index + 1 else i - 1)
        for i in range(len(net.layers))
        if i != index
    ]
    outputs = [o for o in net.outputs if o.layer != layer_id]
    if all(output.training_only for output in outputs):
        outputs = []
    return net.replace(layers=layers, outputs=outputs)


def move(net: Architecture, layer_id: str, position: int) -> Architecture:
    """Puts a layer where `position` is now. Named links stay; `previous` follows the new order."""
    index = net.index(layer_id)
    layers = list(net.layers)
    layers.insert(max(0, position - (position > index)), layers.pop(index))
    return net.replace(layers=layers)


def duplicate(net: Architecture, layer_id: str) -> Architecture:
    """Puts a copy of a layer, with its options and repeats, straight after it."""
    index = net.index(layer_id)
    layer = net.layers[index]
    copy = layer.model_copy(update={"id": new_id(net, layer.block), "stage": None})
    if not net.entries[layer.block].joins:
        copy = copy.model_copy(update={"links": ()})
    return net.replace(layers=[*net.layers[: index + 1], copy, *net.layers[index + 1 :]])


def link(net: Architecture, source: str, target: str) -> Architecture:
    """Feeds `source` into a join, or else adds it to `target`'s output as a skip link."""
    if target == INPUT or (source != INPUT and net.index(source) > net.index(target)):
        source, target = target, source
    if source == target:
        raise InputError("Link two different layers.")
    index = net.index(target)
    layer = net.layers[index]
    if net.entries[layer.block].joins:
        return update(net, target, {"from": [source, *(layer.links or (PREVIOUS,))]})
    join = new_id(net, "add")
    later = [_relinked(after, {target: join}) for after in net.layers[index + 1 :]]
    added = {"block": "add", "id": join, "from": [source, PREVIOUS]}
    return net.replace(layers=[*net.layers[: index + 1], added, *later])


def insert_on_link(net: Architecture, layer_id: str, slot: int, **data: Any) -> Architecture:
    """Puts a new layer on one of a layer's inputs, and leaves its other inputs as they are."""
    index = net.index(layer_id)
    links = list(sources(net.layers, index))
    added = {**data, "id": new_id(net, data["block"]), "from": links[slot]}
    links[slot] = added["id"]
    reader = net.layers[index].as_data() | {"from": links}
    return net.replace(layers=[*net.layers[:index], added, reader, *net.layers[index + 1 :]])


def in_stages(net: Architecture, block: str, stages: Collection[int]) -> list[str]:
    """The ids of the layers of one kind in some stages."""
    stage_of = fit(net).stages
    return [
        layer.id for layer in net.layers if layer.block == block and stage_of[layer.id] in stages
    ]


def group(net: Architecture, layer_ids: Collection[str], name: str) -> Architecture:
    """Makes neighbouring layers a block of the file's own, with `channels` and `stride` options."""
    indices = sorted(map(net.index, layer_ids))
    if not indices or indices != list(range(indices[0], indices[-1] + 1)):
        raise InputError("Select layers that follow one another, without gaps.")
    if name in net.entries:
        raise InputError(f"There is a block called `{name}` already. Choose another name.")
    first = indices[0]
    last = indices[-1]
    outside = {
        s for i in indices for s in sources(net.layers, i) if split_link(s)[0] not in layer_ids
    }
    read_later = {
        split_link(s)[0] for i in range(last + 1, len(net.layers)) for s in sources(net.layers, i)
    } | {output.layer for output in net.outputs}
    if len(outside) > 1 or read_later & {layer.id for layer in net.layers[first:last]}:
        raise InputError("A block has one way in and one way out. Select the whole of each link.")
    (entrance,) = outside
    inner = [_relinked(_with_width(net, i), {entrance: INPUT}).as_data() for i in indices]
    options = _parameterise(inner, first_strides="stride" in net.entries[inner[0]["block"]].options)
    # The new layer keeps the last one's id, so that later links and outputs still find it.
    layer = {"block": name, "id": net.layers[last].id, "stage": net.layers[first].stage, **options}
    if entrance != (net.layers[first - 1].id if first else INPUT):
        layer["from"] = entrance
    return net.replace(
        blocks=net.blocks | {name: {"options": options, "layers": inner}},
        layers=[*net.layers[:first], layer, *net.layers[last + 1 :]],
    )


def _with_width(net: Architecture, index: int) -> Layer:
    """Writes out a layer's `channels`, also if it is the default, unless a list overrides it."""
    layer = net.layers[index]
    entry = net.entries[layer.block]
    if "channels" not in entry.options:
        return layer
    return with_options(entry, layer, {"channels": settings(entry, layer)["channels"]})


def _parameterise(inner: list[dict[str, Any]], first_strides: bool) -> dict[str, int]:
    """Rewrites widths and strides as formulas, and returns the defaults of tbypass options."""
    options = {}
    if widths := [data["channels"] for data in inner if "channels" in data]:
        width = widths[-1]
        options["channels"] = width
        for data in inner:
            if own := data.get("channels"):
                data["channels"] = "$channels" if own == width else f"$channels * {own} / {width}"
    strides = {data.get("stride", 1) for data in inner} - {1}
    if len(strides) == 1:
        (options["stride"],) = strides
        for data in inner:
            if data.get("stride", 1) > 1:
                data["stride"] = "$stride"
    elif first_strides and not strides:  # or it could not stand in for a layer that strides
        options["stride"], inner[0]["stride"] = 1, "$stride"
    return options


def _rename(links: Sequence[str], names: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(names.get(link, names.get(split_link(link)[0], link)) for link in links)


def _relinked(layer: Layer, names: Mapping[str, str]) -> Layer:
    return layer.model_copy(update={"links": _rename(layer.links, names)})


def _rewired(layers: Sequence[Layer], index: int, names: Mapping[str, str], before: int) -> Layer:
    """A layer with its sources renamed, for a place in which it follows `layers[before]`."""
    layer = layers[index]
    old = sources(layers, index)
    links = _rename(old, names)
    if links == old:
        return layer
    previous = layers[before].id if before >= 0 else INPUT
    links = tuple(PREVIOUS if link == previous else link for link in links)
    return layer.model_copy(update={"links": () if links == (PREVIOUS,) else links})
