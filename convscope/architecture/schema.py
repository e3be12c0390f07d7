"""The immutable value that describes a network."""

import json
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from convscope.architecture.definitions import (
    MAX_BLOCKS,
    TYPICAL_CHANNELS,
    Definition,
    count_blocks,
    expand,
    with_own,
)
from convscope.architecture.layers import Layer, read_layers
from convscope.blocks import Entry
from convscope.errors import InputError, suggestion
from convscope.validation import FormatError, Frozen, at_format, located

FORMAT = 1
MAX_SIDE = 4096
MAX_CLASSES = 100_000


def read_input_shape(value: Any) -> tuple[int, int, int]:
    """Reads `[3, 32, 32]` or `3x32x32`."""
    parts = (
        re.split(r"\s*[x×,*]\s*", value.strip(" ()").lower()) if isinstance(value, str) else value
    )
    whole = isinstance(parts, list | tuple) and all(re.fullmatch(r"\d{1,9}", str(p)) for p in parts)
    if not whole or len(parts) != 3:
        raise InputError(
            f"The input must be channels, height and width, as in 3x32x32, not `{value}`."
        )
    channels, height, width = map(int, parts)
    if channels > 4 >= width and channels == height:
        raise InputError(f"Channels come first in the input: write {width}x{channels}x{height}.")
    if min(channels, height, width) < 1 or max(channels, height, width) > MAX_SIDE:
        raise InputError(f"Each of the input's three sizes must be from 1 to {MAX_SIDE}.")
    return channels, height, width


class Output(Frozen):
    name: str = Field(min_length=1, max_length=40)
    layer: str = Field(alias="from")
    weight: float = Field(1.0, ge=0, le=100)
    training_only: bool = False


class Architecture(Frozen):
    """Describes a network. It is valid even if its shapes do not fit; `fit` says what is wrong."""

    format: int = FORMAT
    name: str = Field("untitled", min_length=1, max_length=80)
    about: str = Field("", max_length=300)
    year: int | None = Field(None, ge=1950, le=2200)
    input: Annotated[tuple[int, int, int], BeforeValidator(read_input_shape)] = (3, 32, 32)
    classes: int = Field(10, ge=1, le=MAX_CLASSES)
    blocks: dict[str, Definition] = {}
    layers: tuple[Layer, ...]
    outputs: tuple[Output, ...] = ()

    @classmethod
    def from_data(cls, data: Any) -> Self:
        with located():
            if not isinstance(data, dict):
                raise InputError("An architecture needs keys such as `name`, `input` and `layers`.")
            fields = at_format({key.lower(): value for key, value in data.items()}, FORMAT)
            for key in fields.keys() - cls.model_fields.keys():
                nearest = suggestion(key, cls.model_fields)
                raise FormatError(f"`{key}` is not a known key.{nearest}", (key,))
            return cls.model_validate(fields)

    def as_data(self) -> dict[str, Any]:
        """Plain values, without those that are at their default."""
        rest = self.model_dump(
            mode="json", by_alias=True, exclude_defaults=True, exclude={"layers"}
        )
        data = rest | {"format": FORMAT, "name": self.name, "input": list(self.input)}
        data["layers"] = [layer.as_data() for layer in self.layers]
        return {key: data[key] for key in type(self).model_fields if key in data}

    def replace(self, **changes: Any) -> Self:
        return self.from_data(self.as_data() | changes)

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        return with_own(self.blocks)

    @cached_property
    def key(self) -> str:
        return json.dumps(self.as_data())

    @property
    def heads(self) -> tuple[Output, ...]:
        """The outputs, the predicting one first. Where none is named, it is the last layer."""
        if self.outputs or not self.layers:
            return tuple(sorted(self.outputs, key=lambda output: output.training_only))
        return (Output.model_validate({"name": "output", "from": self.layers[-1].id}),)

    @property
    def detects(self) -> bool:
        """Whether it predicts with a detection head."""
        return bool(self.layers) and self.layers[self.index(self.heads[0].layer)].block == "detect"

    def index(self, layer_id: str) -> int:
        ids = [layer.id for layer in self.layers]
        if layer_id not in ids:
            raise InputError(f"There is no layer `{layer_id}`.{suggestion(layer_id, ids)}")
        return ids.index(layer_id)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the description alone, without the catalogue that `entries` has cached."""
        return type(self).from_data, (self.as_data(),)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Architecture) and self.key == other.key

    @field_validator("blocks")
    @classmethod
    def _check_definitions(cls, blocks: dict[str, Definition]) -> dict[str, Definition]:
        entries = with_own(blocks)
        for name, definition in blocks.items():
            if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,29}", name):
                reason = "must be up to 30 letters, digits and dashes, starting with a letter"
                raise FormatError(f"The block name `{name}` {reason}.", (name,))
            with located(name, "layers", prefix=f"In the block `{name}`: "):
                layers = expand(entries[name], definition.options, TYPICAL_CHANNELS, entries)
                count_blocks(layers, entries, (entries[name],))
        return blocks

    @field_validator("layers", mode="before")
    @classmethod
    def _read_layers(cls, items: Any, info: ValidationInfo) -> tuple[Layer, ...]:
        if isinstance(items, list) and len(items) > MAX_BLOCKS:
            raise InputError(f"The network has more than the limit of {MAX_BLOCKS} blocks.")
        entries = with_own(info.data.get("blocks", {}))
        layers = read_layers(() if items is None else items, entries)
        count_blocks(layers, entries)
        return layers

    @model_validator(mode="after")
    def _check_outputs(self) -> Self:
        for position, output in enumerate(self.outputs):
            with located("outputs", position):
                self.index(output.layer)
        if self.heads and self.heads[0].training_only:
            raise FormatError("One output must not be `training_only`.", ("outputs",))
        return self
