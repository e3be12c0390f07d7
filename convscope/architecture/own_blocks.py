"""Carries users' own blocks from one network to another."""

import itertools
from collections.abc import Mapping

from convscope.architecture.definitions import Definition, installed, with_own
from convscope.architecture.layers import find_entry, layer_data
from convscope.architecture.schema import Architecture
from convscope.errors import InputError

Definitions = Mapping[str, Definition]


def merged(blocks: Definitions, others: Definitions) -> dict[str, Definition]:
    """Returns `blocks` and `others`. One whose name has another meaning already gets a number."""
    result = dict(blocks)

    def add(name: str) -> str:
        definition = others[name]
        renamed = {used: add(used) for used in _used_by(name, others)}
        if any(old != new for old, new in renamed.items()):
            layers = tuple(
                data | {"block": renamed.get(_block_of(data, others), data["block"])}
                for data in map(layer_data, definition.layers)
            )
            definition = definition.model_copy(update={"layers": layers})
        numbered = (f"{name[:26]}-{number}" for number in itertools.count(2))
        free = next(
            each
            for each in itertools.chain([name], numbered)
            if result.get(each) == definition or (each not in result and each not in installed())
        )
        result[free] = definition
        return free

    for name in others:
        add(name)
    return result


def with_block(net: Architecture, name: str, available: Definitions) -> Architecture:
    """Adds the definition of `name`, and of the blocks that it uses, if the network lacks them."""
    if name in net.blocks or name not in available:
        return net
    for used in _used_by(name, available):
        net = with_block(net, used, available)
    return net.replace(blocks=net.blocks | {name: available[name]})


def _used_by(name: str, blocks: Definitions) -> list[str]:
    used = (_block_of(layer_data(item), blocks) for item in blocks[name].layers)
    return [block for block in dict.fromkeys(used) if block in blocks]


def _block_of(data: Mapping[str, object], blocks: Definitions) -> str:
    try:
        return find_entry(data["block"], with_own(blocks)).name
    except InputError:  # a Python block whose file is gone
        return str(data["block"])
