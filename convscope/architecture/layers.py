"""A layer, and reading a list of them: options checked, ids given, links resolved."""

import itertools
import keyword
import re
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from torch import fx, nn

from convscope.blocks import Entry
from convscope.blocks.own.available import why_missing
from convscope.blocks.own.folder import VARIABLE
from convscope.blocks.signature import FIELDS
from convscope.errors import InputError, suggestion
from convscope.validation import FormatError, Frozen, located

Shape = tuple[int, ...]
INPUT = "input"
PREVIOUS = "previous"
MAX_REPEAT = 100
MISSPELT = 0.75  # how like a block's name an unknown one is, at least, if it is only a slip
# An id names a module and a variable in the exported `forward`, so these are taken.
RESERVED = {
    INPUT,
    PREVIOUS,
    "self",
    "x",
    *keyword.kwlist,
    *dir(fx.GraphModule(nn.Module(), fx.Graph())),
}

Links = Annotated[
    tuple[str, ...],
    BeforeValidator(
        lambda names: re.findall(r"[^,\s]+", names) if isinstance(names, str) else names
    ),
]


class Layer(Frozen):
    block: str
    id: str
    links: Links = Field((), alias="from")
    repeat: int = Field(1, ge=1, le=MAX_REPEAT)
    stage: int | None = Field(None, ge=0, le=99)
    options: tuple[tuple[str, Any], ...] = ()

    def as_data(self) -> dict[str, Any]:
        data = {"block": self.block, **dict(self.options)}
        if self.repeat > 1:
            data["repeat"] = self.repeat
        if self.links:
            data["from"] = self.links if len(self.links) > 1 else self.links[0]
        if self.stage is not None:
            data["stage"] = self.stage
        return data | {"id": self.id}


def split_link(link: str) -> tuple[str, int]:
    """`halves.1` is the second output of the layer `halves`; a bare id is its first."""
    name, _, port = link.partition(".")
    return name, int(port or 0)


def sources(layers: Sequence[Layer], index: int) -> tuple[str, ...]:
    """The links that a layer reads, with `previous` spelt out."""
    previous = layers[index - 1].id if index else INPUT
    links = layers[index].links or (PREVIOUS,)
    return tuple(re.sub(rf"^{PREVIOUS}(?=\.|$)", previous, link) for link in links)


def fresh_id(block: str, taken: Collection[str]) -> str:
    stem = re.sub(r"\W", "_", block) + ("_" if block[-1].isdigit() else "")
    names = (f"{stem}{number}" for number in itertools.count(1))
    return next(name for name in names if name not in taken)


def find_entry(name: object, entries: Mapping[str, Entry]) -> Entry:
    entry = entries.get(str(name)) or entries.get(str(name).strip().lower().replace("_", "-"))
    if entry is None:
        raise InputError(f"There is no block `{name}`.{_way_out(str(name), entries)}")
    return entry


def _way_out(name: str, entries: Mapping[str, Entry]) -> str:
    if problem := why_missing(name):
        return f" {problem}"
    nearest = suggestion(name, entries)
    if get_close_matches(name.lower(), entries, cutoff=MISSPELT):
        return nearest
    return f"{nearest} If it is written in Python, put its file in the folder `{VARIABLE}`."


def layer_data(item: Any) -> dict[str, Any]:
    """A layer as a mapping with lower-case keys. A bare word stands for a block with no options."""
    if isinstance(item, Layer):
        return item.as_data()
    if isinstance(item, str):
        return {"block": item}
    data = (
        {str(key).lower(): value for key, value in item.items()} if isinstance(item, dict) else {}
    )
    if "block" not in data:
        raise InputError("A layer needs a `block`, as in `{block: conv, channels: 16}`.")
    if len(data) < len(item):
        raise InputError("An option is given twice. Keep one.")
    return data


def read_layers(items: Any, entries: Mapping[str, Entry]) -> tuple[Layer, ...]:
    if not isinstance(items, list | tuple):
        raise InputError("`layers` must be a list, with a dash before each layer.")
    datas = []
    for index, item in enumerate(items):
        with located(index, prefix=f"Layer {index + 1}: "):
            datas.append(layer_data(item))
    named = {str(data["id"]) for data in datas if data.get("id")}
    layers: dict[str, Layer] = {}
    for index, data in enumerate(datas):
        with located(index, prefix=f"Layer {index + 1}: "):
            with located("block"):
                entry = find_entry(data["block"], entries)
            fields = {key: data[key] for key in FIELDS if data.get(key) not in (None, "")}
            fields |= {"block": entry.name, "options": read_options(data, entry)}
            if "id" not in fields:
                fields["id"] = fresh_id(entry.name, named | layers.keys())
            layer = Layer.model_validate(fields)
            _check_names(layer, layers, named)
        layers[layer.id] = layer
    return tuple(layers.values())


def read_options(data: Mapping[str, Any], entry: Entry) -> tuple[tuple[str, Any], ...]:
    for key in data:
        if key not in entry.options and key not in FIELDS:
            nearest = suggestion(key, [*entry.options, *FIELDS[1:]])
            raise FormatError(f"`{entry.name}` has no option `{key}`.{nearest}", (key,))
    options = []
    for key, option in entry.options.items():
        if key in data:
            with located(key):
                options.append((key, option.check(data[key])))
    return tuple(options)


def _check_names(layer: Layer, earlier: Collection[str], named: Collection[str]) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", layer.id):
        reason = "must be up to 40 letters, digits and underscores, starting with a letter"
        raise FormatError(f"The id `{layer.id}` {reason}.", ("id",))
    if layer.id in RESERVED or layer.id in earlier:
        raise FormatError(f"The id `{layer.id}` is taken. Choose another.", ("id",))
    for link in layer.links:
        name = re.sub(r"\.\d{1,2}$", "", link)
        if name in earlier or name in (INPUT, PREVIOUS):
            continue
        if name in named or name == layer.id:
            message = (
                f"`{layer.id}` reads `{name}`, which does not come before it. "
                "A layer can only read earlier layers, so that links never form a cycle."
            )
        else:
            message = f"There is no layer `{name}`.{suggestion(name, [*earlier, INPUT, PREVIOUS])}"
        raise FormatError(message, ("from",))
