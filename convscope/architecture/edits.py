"""Edits: functions from one architecture to the next. One that cannot be made raises."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from convscope.architecture.fitting import fit
from convscope.architecture.layers import (
    INPUT,
    PREVIOUS,
    Layer,
    find_entry,
    fresh_id,
    sources,
    split_link,
)
from convscope.architecture.schema import Architecture
from convscope.errors import InputError

# What a replacement takes over, so that the rest of the network still fits.
INHERITED = ("channels", "stride")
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
    data = net.layers[index].as_data() | dict(changes)
    layers: list[Any] = list(net.layers)
    layers[index] = {key: value for key, value in data.items() if value is not None}
    return net.replace(layers=layers)


def delete(net: Architecture, layer_id: str) -> Architecture:
    """Removes a layer. Whatever read it now reads what it read."""
    index = net.index(layer_id)
    inputs = sources(net.layers, index)
    previous = net.layers[index - 1].id if index else INPUT
    heir = previous if previous in inputs else inputs[-1]
    layers = [
        _wired(net.layers, i, {layer_id: heir}, before=i - 2 if i == index + 1 else i - 1)
        for i in range(len(net.layers))
        if i != index
    ]
    outputs = [o for o in net.outputs if o.layer != layer_id]
    if all(output.training_only for output in outputs):
        outputs = []
    return net.replace(layers=layers, outputs=outputs)


def move(net: Architecture, layer_id: str, position: int) -> Architecture:
    """Puts a layer where `position` is now. Named links stay; `previous` follows the new order."""
    index, layers = net.index(layer_id), list(net.layers)
    layers.insert(max(0, position - (position > index)), layers.pop(index))
    return net.replace(layers=layers)


def duplicate(net: Architecture, layer_id: str) -> Architecture:
    index = net.index(layer_id)
    layer = net.layers[index]
    return insert(net, index + 1, layer.block, **dict(layer.options))


def link(net: Architecture, source: str, target: str) -> Architecture:
    """Feeds `source` into a join, or else adds it to `target`'s output as a skip link."""
    if INPUT in (source, target):
        source, target = INPUT, source if target == INPUT else target
    elif net.index(source) > net.index(target):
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


def swap(net: Architecture, layer_ids: Collection[str], block: str, **options: Any) -> Architecture:
    """Replaces layers by another block, which takes over their width, stride and links."""
    entry = find_entry(block, net.entries)
    layers: list[Any] = list(net.layers)
    for step in fit(net).steps:
        if step.id in layer_ids:
            old = dict(step.layer.options)
            if len(step.shape) == 3:
                old["channels"] = step.shape[0]
                if (stride := round(step.in_shapes[0][-1] / step.shape[-1])) > 1:
                    old.setdefault("stride", stride)
            if "kernel" in entry.options and entry.options["kernel"].default == 1:
                # A block that is 1×1 by default would otherwise see less than the one it replaces.
                options = {"kernel": 3} | options
            kept = {key: old[key] for key in INHERITED if key in old and key in entry.options}
            bare = step.layer.model_copy(update={"block": entry.name, "options": ()})
            layers[step.number - 1] = bare.as_data() | kept | options
    return net.replace(layers=layers)


def alone(net: Architecture, block: str, shape: Any, channels: int) -> Architecture:
    """A network of one block, as `swap` would set it up, for comparing blocks."""
    stand_in = {"block": "conv", "channels": channels, "id": "block"}
    single = Architecture.from_data({"input": shape, "blocks": net.blocks, "layers": [stand_in]})
    return swap(single, ["block"], block)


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
    first, last = indices[0], indices[-1]
    outside = {
        s for i in indices for s in sources(net.layers, i) if split_link(s)[0] not in layer_ids
    }
    read_later = {
        split_link(s)[0] for i in range(last + 1, len(net.layers)) for s in sources(net.layers, i)
    } | {output.layer for output in net.outputs}
    if len(outside) > 1 or read_later & {layer.id for layer in net.layers[first:last]}:
        raise InputError("A block has one way in and one way out. Select the whole of each link.")
    (entrance,) = outside
    inner = [_relinked(net.layers[i], {entrance: INPUT}).as_data() for i in indices]
    options = _expose(inner, first_strides="stride" in net.entries[inner[0]["block"]].options)
    # The new layer keeps the last one's id, so that later links and outputs still find it.
    layer = {"block": name, "id": net.layers[last].id, "stage": net.layers[first].stage, **options}
    if entrance != (net.layers[first - 1].id if first else INPUT):
        layer["from"] = entrance
    return net.replace(
        blocks=net.blocks | {name: {"options": options, "layers": inner}},
        layers=[*net.layers[:first], layer, *net.layers[last + 1 :]],
    )


def _expose(inner: list[dict[str, Any]], first_strides: bool) -> dict[str, int]:
    """Rewrites widths and strides as formulas, and returns the defaults of their options."""
    options = {}
    if widths := [data["channels"] for data in inner if "channels" in data]:
        options["channels"] = width = widths[-1]
        for data in inner:
            if (own := data.get("channels")) is not None:
                data["channels"] = "$channels" if own == width else f"$channels * {own} / {width}"
    if len(strides := {data.get("stride", 1) for data in inner} - {1}) == 1:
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


def _wired(layers: Sequence[Layer], index: int, names: Mapping[str, str], before: int) -> Layer:
    """A layer with its sources renamed, for a place in which it follows `layers[before]`."""
    layer, old = layers[index], sources(layers, index)
    if (links := _rename(old, names)) == old:
        return layer
    previous = layers[before].id if before >= 0 else INPUT
    links = tuple(PREVIOUS if link == previous else link for link in links)
    return layer.model_copy(update={"links": () if links == (PREVIOUS,) else links})
