"""Typed, bounded options of a block, and the words that many blocks share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from convscope.errors import InputError, suggestion

MAX_CHANNELS = 16_384


@dataclass(frozen=True)
class Unused:
    """When an option has no effect. `applies` is given the block's constructor arguments."""

    clause: str  # follows "It has no effect"
    applies: Callable[[Mapping[str, Any]], bool]


@dataclass(frozen=True)
class Help:
    """What an option means, and the range of the numbers that it may hold."""

    text: str
    low: float = 1
    high: float = MAX_CHANNELS
    width: bool = False  # a number of channels, which grows when the network is widened
    unused: Unused | None = None
    output_widths: tuple[int, ...] = ()  # for a list that overrides `channels`: its summands

    def unused_if(self, applies: Callable[[Mapping[str, Any]], bool], clause: str) -> "Help":
        return replace(self, unused=Unused(clause, applies))


COMMON = {
    "channels": Help("How many feature maps the block gives.", width=True),
    "kernel": Help("The side of the window, in pixels.", high=63),
    "stride": Help("The step between windows. A stride of 2 halves the map.", high=32),
    "padding": Help("Pixels added around the map. Left empty, the size is kept.", 0, 63),
    "groups": Help("Each output sees only one of this many groups of input channels."),
    "dilation": Help("The spacing between a kernel's taps.", high=32),
    "norm": Help("The normalisation after each convolution."),
    "activation": Help("The non-linearity."),
    "bias": Help("Adds a bias. Left empty, there is one wherever no normalisation follows."),
    "reduction": Help("How many times narrower the hidden layer is.", high=256),
    "expansion": Help("How many times wider the hidden layer is.", 0.05, 32),
    "dropout": Help("The share of values zeroed while training.", 0, 0.95),
    "drop_path": Help("The share of training images for which only the shortcut counts.", 0, 0.95),
    "growth": Help("How many maps each step adds to those that it is given.", width=True),
    "hidden": Help("The width of the hidden layer.", width=True),
    "group_size": Help("How many channels make a group."),
}


@dataclass(frozen=True)
class Option:
    name: str
    annotation: Any
    default: Any
    help: Help

    @property
    def optional(self) -> bool:
        return type(None) in get_args(self.annotation)

    @property
    def kind(self) -> Any:
        """The type of a value that is not empty."""
        return get_args(self.annotation)[0] if self.optional else self.annotation

    @property
    def choices(self) -> tuple[Any, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.annotation)

    def check(self, value: Any) -> Any:
        """The value in this option's type, or an error that says what is allowed."""
        if self.choices and (value is not None or not self.optional):
            return self._choose(value)
        try:
            if isinstance(value, bool) and self.kind is not bool:
                raise InputError(f"`{self.name}` needs a number, not `{str(value).lower()}`.")
            value = self._adapter.validate_python(value)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].replace("Input should", "it should")
            raise InputError(f"`{self.name}` cannot be `{value}`: {reason}.") from None
        low = self.help.low
        high = self.help.high
        for number in value if isinstance(value, tuple) else (value,):
            if type(number) in (int, float) and not low <= number <= high:
                raise InputError(f"`{self.name}` must be from {low:g} to {high:g}, not {number}.")
        return value

    def _choose(self, value: Any) -> Any:
        by_name = {str(choice): choice for choice in self.choices}
        name = str(value).strip().lower().replace("_", "-")
        if name not in by_name:
            raise InputError(f"`{self.name}` cannot be `{value}`.{suggestion(name, by_name)}")
        return by_name[name]
