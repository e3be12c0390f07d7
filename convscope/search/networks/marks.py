"""A mark: one decision about some layers, with the values that a search may give it."""

import re
from collections.abc import Sequence
from typing import Any, Literal, get_origin

from pydantic import JsonValue

from convscope.architecture import Architecture, Layer
from convscope.architecture.definitions import settings
from convscope.architecture.layers import MAX_REPEAT, find_entry
from convscope.blocks.options import Help, Option
from convscope.errors import InputError, suggestion
from convscope.validation import Frozen, located

BLOCK, REPEAT, SHRINK = "block", "repeat", "shrink"
MOST_VALUES = 20
NEARBY = (0.25, 0.5, 0.75, 1, 1.5, 2)
# What can be marked beside a block's own options.
EDITS = {
    REPEAT: Option(REPEAT, int, 1, Help("Copies of the layer. 0 leaves it out.", 0, MAX_REPEAT)),
    SHRINK: Option(
        SHRINK,
        Literal["stride", "max-pool", "average-pool"],
        "stride",
        Help("How a strided layer shrinks the map: by its stride, or by pooling in front of it."),
    ),
}


class Mark(Frozen):
    """All of its layers take the same value."""

    layers: tuple[str, ...]
    option: str
    values: tuple[JsonValue, ...]

    @property
    def name(self) -> str:
        return f"{'+'.join(self.layers)}.{self.option}"

    @property
    def label(self) -> str:
        """A name that stays short however many layers there are."""
        first, *rest = self.layers
        return f"{first}…{rest[-1]}.{self.option}" if len(rest) > 1 else self.name

    @property
    def rule(self) -> str:
        """As `read_marks` reads it."""
        return f"{self.name}={','.join(map(value_text, self.values))}"

    @property
    def ordered(self) -> bool:
        return all(type(value) in (int, float) for value in self.values)


def value_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "/".join(map(str, value))
    if value is None or isinstance(value, bool):
        return {None: "auto", True: "true", False: "false"}[value]
    return str(value)


def own_value(net: Architecture, layer: Layer, option: str) -> JsonValue:
    """What the layer has now."""
    edits = {BLOCK: layer.block, REPEAT: layer.repeat, SHRINK: "stride"}
    return _plain((settings(net.entries[layer.block], layer) | edits).get(option))


def options_of(
    net: Architecture, layers: Sequence[str], blocks: Sequence[str] = ()
) -> dict[str, Option]:
    """What can be marked on some layers, which may also become any of `blocks`."""
    own = [net.layers[net.index(layer)].block for layer in layers]
    found = {
        key: option
        for name in reversed([*own, *blocks])
        for key, option in net.entries[name].options.items()
    }
    return found | {key: edit for key, edit in EDITS.items() if key != SHRINK or "stride" in found}


def suggested(net: Architecture, layers: Sequence[str], option: str) -> list[str]:
    """Values to offer for an option: all of them, or some around a number."""
    if option == BLOCK:
        return [name for name, entry in net.entries.items() if not entry.joins]
    typed = options_of(net, layers)[option]
    own = own_value(net, net.layers[net.index(layers[0])], option)
    values: list[Any] = [*typed.choices] or [own]
    if typed.kind is bool:
        values = [False, True]
    elif isinstance(own, int | float):
        near = range(10) if typed.kind is int and own < 8 else ((own or 0.2) * by for by in NEARBY)
        rounded = (typed.kind(round(value, 2)) for value in near)
        values = [value for value in rounded if typed.help.low <= value <= typed.help.high]
    return list(dict.fromkeys(map(value_text, [own, *values] if own not in values else values)))


def read_marks(net: Architecture, rules: Sequence[str], others: Sequence[Mark] = ()) -> list[Mark]:
    """Reads rules such as `block1+block2.channels=16,32` or `conv.kernel=3,5`.

    A kind of block stands for all its layers. An option may belong to a block that another rule,
    or one of `others`, puts in the layer's place.
    """
    marks: dict[str, Mark] = {}
    for rule in sorted(rules, key=lambda rule: f".{BLOCK}=" not in "".join(rule.split())):
        with located(prefix=f"In the mark `{rule[:80]}`: "):
            marks[rule] = _read(net, rule, [*others, *marks.values()])
    return [marks[rule] for rule in rules]


def _read(net: Architecture, rule: str, others: Sequence[Mark]) -> Mark:
    match = re.fullmatch(r"([\w+-]+)\.(\w+)=(.+)", "".join(rule.split()))
    if not match:
        raise InputError("Write LAYERS.OPTION=A,B, as in `block1+block2.channels=16,32`.")
    named = {layer for name in match[1].split("+") for layer in _layers_called(net, name)}
    layers = tuple(sorted(named, key=net.index))
    option = match[2]
    words = match[3].split(",")
    if len(words) > MOST_VALUES:
        raise InputError(f"Give at most {MOST_VALUES} values.")
    values: list[Any]
    if option == BLOCK:
        values = [find_entry(word, net.entries).name for word in words]
    else:
        swaps = (mark for mark in others if mark.option == BLOCK and named & set(mark.layers))
        options = options_of(net, layers, [str(name) for mark in swaps for name in mark.values])
        if option not in options:
            nearest = suggestion(option, [*options, BLOCK])
            raise InputError(f"`{layers[0]}` has no option `{option}`.{nearest}")
        values = [_value(options[option], word) for word in words]
    distinct = [value for position, value in enumerate(values) if value not in values[:position]]
    mark = Mark(layers=layers, option=option, values=tuple(distinct))
    return mark.model_copy(update={"values": tuple(sorted(distinct))}) if mark.ordered else mark


def _layers_called(net: Architecture, name: str) -> list[str]:
    by_id = [layer.id for layer in net.layers if layer.id == name]
    if found := by_id or [layer.id for layer in net.layers if layer.block == name]:
        return found
    nearest = suggestion(name, [word for layer in net.layers for word in (layer.id, layer.block)])
    raise InputError(f"`{net.name}` has no layer or kind of block `{name}`.{nearest}")


def _value(option: Option, word: str) -> JsonValue:
    if word == "auto" and option.optional:
        return None
    return _plain(option.check(word.split("/") if get_origin(option.kind) is tuple else word))


def _plain(value: Any) -> JsonValue:
    return list(value) if isinstance(value, tuple) else value
