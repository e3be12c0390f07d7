"""Blocks that are arrangements of other blocks: a file's own, and those in the catalogue."""

import math
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from pydantic import Field

from convscope.architecture.formulas import evaluate, is_formula
from convscope.architecture.layers import (
    FIELDS,
    Layer,
    find_entry,
    layer_data,
    read_layers,
    read_options,
)
from convscope.architecture.yaml_reader import read_yaml
from convscope.blocks import CATALOGUE, Entry, Family
from convscope.blocks.activation import ActivationName
from convscope.blocks.catalogue import ARRANGEMENTS
from convscope.blocks.norm import NormName
from convscope.blocks.options import COMMON, MAX_CHANNELS, Help, Option
from convscope.blocks.own.available import user_blocks
from convscope.errors import InputError
from convscope.validation import FormatError, Frozen, located

MAX_BLOCKS = 2000
MAX_NESTING = 8
# Stands for `$in` when a definition is checked apart from any network.
TYPICAL_CHANNELS = 64
NAMED_TYPES = {"activation": ActivationName, "norm": NormName}


class Definition(Frozen):
    """A block made of other blocks: its options' defaults, and its layers with their formulas."""

    about: str = Field("", max_length=300)
    options: dict[str, bool | int | float | str] = {}
    layers: tuple[Any, ...] = Field(min_length=1)

    def entry(self, name: str) -> Entry:
        sentence = self.about or "A block of your own."
        return Entry(name, name, Family.OWN, sentence, "", self._options({}), None, self.layers)

    def _options(self, helps: Mapping[str, Help]) -> dict[str, Option]:
        options = {}
        for key, default in self.options.items():
            if not (key.isidentifier() and key.islower()) or key in (*FIELDS, "in"):
                raise FormatError(f"An option cannot be called `{key}`.", ("options", key))
            help = helps.get(key) or COMMON.get(key) or Help("", 0, MAX_CHANNELS)
            options[key] = Option(key, NAMED_TYPES.get(key, type(default)), default, help)
        return options


class Arrangement(Definition):
    """A catalogue block written in YAML."""

    title: str
    family: Family
    paper: str = ""
    url: str = ""
    help: dict[str, Help] = {}

    def entry(self, name: str) -> Entry:
        options = self._options(self.help)
        return Entry(
            name,
            self.title,
            self.family,
            self.about,
            self.paper,
            options,
            layers=self.layers,
            url=self.url,
        )


@cache
def catalogue() -> dict[str, Entry]:
    """Every block that ships, by family and then by title."""
    entries = list(CATALOGUE.values())
    for path in ARRANGEMENTS.glob("*.yaml"):
        entries.append(read_yaml(path.read_bytes(), Arrangement.model_validate).entry(path.stem))
    return _in_order(entries)


def _in_order(entries: Iterable[Entry]) -> dict[str, Entry]:
    families = list(Family)
    ordered = sorted(entries, key=lambda entry: (families.index(entry.family), entry.title.lower()))
    return {entry.name: entry for entry in ordered}


def installed() -> dict[str, Entry]:
    """The blocks that ship, and the user's Python blocks as they are now."""
    own = user_blocks()
    return _in_order((catalogue() | own).values()) if own else catalogue()


def with_own(
    definitions: Mapping[str, Definition], others: Mapping[str, Entry] | None = None
) -> dict[str, Entry]:
    """Adds a file's own blocks to the installed ones, or to `others`.

    The file's win, so that new blocks break no file.
    """
    entries = dict(installed() if others is None else others)
    for name, definition in definitions.items():
        with located(name):
            entries[name] = definition.entry(name)
    return entries


def scope_of(entry: Entry, entries: Mapping[str, Entry]) -> Mapping[str, Entry]:
    """The blocks that an arrangement may use. Those that ship never see a file's own."""
    return entries if entry.family is Family.OWN else catalogue()


def settings(entry: Entry, layer: Layer, copy: int = 0) -> dict[str, Any]:
    """Every option's value for one copy of a repeated layer. Only the first copy strides."""
    values = {key: option.default for key, option in entry.options.items()} | dict(layer.options)
    if copy and "stride" in values:
        values["stride"] = 1
    if option := _widths_option(entry, values):
        values["channels"] = sum(values[option.name][i] for i in option.help.output_widths)
    return values


def with_options(entry: Entry, layer: Layer, changes: Mapping[str, Any]) -> Layer:
    """Returns the layer with some options changed. None restores an option's default.

    A list of widths overrides `channels`, so a change of `channels` rescales the list.
    """
    before = settings(entry, layer)
    wanted = dict(layer.options) | dict(changes)
    given = {key: value for key, value in wanted.items() if value is not None}
    options = dict(read_options(given, entry))
    if option := _widths_option(entry, options):
        channels = options.pop("channels", None)
        if changes.get("channels") and option.name not in changes:
            options[option.name] = _rescaled(options[option.name], option, channels)
    elif _widths_option(entry, before) and "channels" not in changes:
        options["channels"] = before["channels"]
    return layer.model_copy(update={"options": read_options(options, entry)})


def _widths_option(entry: Entry, values: Mapping[str, Any]) -> Option | None:
    """Finds the option that overrides `channels`, if one is set."""
    lists = (option for option in entry.options.values() if option.help.output_widths)
    return next((option for option in lists if values.get(option.name)), None)


def _rescaled(widths: tuple[int, ...], option: Option, channels: int) -> tuple[int, ...]:
    """Keeps the proportions. The widest branch takes up what rounding leaves over."""
    outputs = option.help.output_widths
    factor = channels / sum(widths[i] for i in outputs)
    scaled = [max(1, round(width * factor)) for width in widths]
    widest = max(outputs, key=scaled.__getitem__)
    scaled[widest] += channels - sum(scaled[i] for i in outputs)
    if scaled[widest] < 1:
        raise InputError(f"{channels} channels are too few for {len(outputs)} such branches.")
    return tuple(scaled)


def expand(
    entry: Entry, values: Mapping[str, Any], in_channels: int, entries: Mapping[str, Entry]
) -> tuple[Layer, ...]:
    """An arrangement's layers, with their formulas worked out."""
    scope = scope_of(entry, entries)
    names = {**values, "in": in_channels}
    datas = []
    for index, item in enumerate(entry.layers):
        with located(index):
            data = layer_data(item)
            options = find_entry(data["block"], scope).options
            for key in [key for key, value in data.items() if is_formula(value)]:
                value = evaluate(data[key], names)
                whole = key == "repeat" or (key in options and options[key].kind is int)
                if whole and isinstance(value, float) and math.isfinite(value):
                    value = max(1, math.floor(value))
                data[key] = value
        datas.append(data)
    return read_layers(datas, scope)


def count_blocks(
    layers: tuple[Layer, ...], entries: Mapping[str, Entry], inside: tuple[Entry, ...] = ()
) -> int:
    """How many blocks the layers unfold to. Refuses endless and absurd nesting early."""
    total = 0
    for layer in layers:
        entry = entries[layer.block]
        size = 1
        if entry.family is Family.OWN:
            if entry in inside:
                raise InputError(f"The block `{entry.name}` contains itself.")
            if len(inside) == MAX_NESTING:
                raise InputError(f"Blocks may be nested at most {MAX_NESTING} deep.")
            inner = expand(entry, settings(entry, layer), TYPICAL_CHANNELS, entries)
            size += count_blocks(inner, entries, (*inside, entry))
        total += layer.repeat * size
        if total > MAX_BLOCKS:
            raise InputError(f"The network unfolds to more than the limit of {MAX_BLOCKS} blocks.")
    return total
