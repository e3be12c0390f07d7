"""The immutable value that describes a network."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from convscope.architecture.definitions import (
    MAX_BLOCKS,
    TYPICAL_CHANNELS,
    Definition,
    count_blocks,
    expand,
    installed,
    with_own,
)
from convscope.architecture.layers import Layer, find_entry, layer_data, read_layers
from convscope.blocks import Entry
from convscope.blocks.own import stored
from convscope.display import Displayed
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


class Architecture(Displayed, Frozen):
    """Describes a network. It is valid even if its shapes do not fit; `fit` says what is wrong.

    It holds on to the versions of the user's Python blocks that it was made with.
    """

    format: int = FORMAT
    name: str = Field("untitled", min_length=1, max_length=80)
    about: str = Field("", max_length=300)
    year: int | None = Field(None, ge=1950, le=2200)
    input: Annotated[tuple[int, int, int], BeforeValidator(read_input_shape)] = (3, 32, 32)
    classes: int = Field(10, ge=1, le=MAX_CLASSES)
    blocks: dict[str, Definition] = {}
    layers: tuple[Layer, ...]
    outputs: tuple[Output, ...] = ()
    _versions: dict[str, Entry] = PrivateAttr(default_factory=dict)
    _from_run: bool = PrivateAttr(False)

    @classmethod
    def from_data(cls, data: Any) -> Self:
        """Reads a description, which never holds code, with the blocks as they are now."""
        return cls._read(data, {}, from_run=False)

    @classmethod
    def from_stored(cls, data: Any, *, from_run: bool = True) -> Self:
        """Reads what `as_stored` gave, and runs the code in it. It must be trusted."""
        description = {key: value for key, value in data.items() if key != stored.KEY}
        versions = stored.run_stored_code(data.get(stored.KEY, {}))
        return cls._read(description, versions, from_run=from_run)

    @classmethod
    def _read(cls, data: Any, versions: dict[str, Entry], *, from_run: bool) -> Self:
        with located():
            if not isinstance(data, dict):
                raise InputError("An architecture needs keys such as `name`, `input` and `layers`.")
            fields = at_format({key.lower(): value for key, value in data.items()}, FORMAT)
            for key in fields.keys() - cls.model_fields.keys():
                nearest = suggestion(key, cls.model_fields)
                raise FormatError(f"`{key}` is not a known key.{nearest}", (key,))
            network = cls.model_validate(fields, context=installed() | versions)
        network._versions = versions | network._versions
        network._from_run = from_run
        return network

    def as_data(self) -> dict[str, Any]:
        """Plain values, without those that are at their default."""
        rest = self.model_dump(
            mode="json", by_alias=True, exclude_defaults=True, exclude={"layers"}
        )
        data = rest | {"format": FORMAT, "name": self.name, "input": list(self.input)}
        data["layers"] = [layer.as_data() for layer in self.layers]
        return {key: data[key] for key in type(self).model_fields if key in data}

    def as_stored(self, also: Iterable[str] = ()) -> dict[str, Any]:
        """The description with the code of its Python blocks, and of those named in `also`."""
        entries = self.python_blocks | {name: self.entries[name] for name in also}
        code = stored.stored_code(entries)
        return self.as_data() | ({stored.KEY: code} if code else {})

    def replace(self, **changes: Any) -> Self:
        return self._read(self.as_data() | changes, self._versions, from_run=self._from_run)

    def with_current_blocks(self) -> Self:
        """The network with the user's Python blocks as they are now. Raises if one is gone."""
        current = installed()
        is_current = all(current.get(name) is entry for name, entry in self._versions.items())
        if is_current and not self._from_run:
            return self
        return self.from_data(self.as_data())

    def for_use(self) -> Self:
        """A run's network keeps its blocks' versions. Any other follows their files."""
        return self if self._from_run else self.with_current_blocks()

    @property
    def entries(self) -> Mapping[str, Entry]:
        """Every block that its layers may name."""
        return installed() | self._versions | self._defined

    @cached_property
    def _defined(self) -> dict[str, Entry]:
        return with_own(self.blocks, {})

    @cached_property
    def python_blocks(self) -> dict[str, Entry]:
        """The user's Python blocks that it names."""
        return self._python_blocks_among(self._versions) if self._versions else {}

    def _python_blocks_among(self, others: Mapping[str, Entry]) -> dict[str, Entry]:
        entries = installed() | dict(others) | self._defined
        inner = (item for definition in self.blocks.values() for item in definition.layers)
        names = {layer.block for layer in self.layers}
        names |= {find_entry(layer_data(item)["block"], entries).name for item in inner}
        return {name: entries[name] for name in sorted(names) if entries[name].code}

    @cached_property
    def key(self) -> str:
        """Differs for any two descriptions, and for any change to a block's file."""
        digests = (entry.code.digest for entry in self.python_blocks.values() if entry.code)
        return " ".join([json.dumps(self.as_data()), *digests])

    @property
    def identity(self) -> str:
        """Equal for two networks that compute alike, whatever their names and comments."""
        nameless = self.replace(name="-", about="", year=None).as_data()
        versions = (entry.code.version for entry in self.python_blocks.values() if entry.code)
        return " ".join([json.dumps(nameless), *versions])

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
        """Pickles the description and its blocks' text, so that a worker needs no files."""
        return type(self).from_stored, (self.as_stored(self._versions),)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Architecture) and self.key == other.key

    @field_validator("blocks")
    @classmethod
    def _check_definitions(
        cls, blocks: dict[str, Definition], info: ValidationInfo
    ) -> dict[str, Definition]:
        entries = with_own(blocks, info.context)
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
        entries = with_own(info.data.get("blocks", {}), info.context)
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

    @model_validator(mode="after")
    def _hold_versions(self, info: ValidationInfo) -> Self:
        if not self._versions:  # it has them already if it is checked again, as another's field
            self._versions = self._python_blocks_among(info.context or {})
        return self
