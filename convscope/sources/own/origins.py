"""The ways in which a user's network is built. Reading one runs no code; `create` may."""

import base64
import hashlib
import pickle
import pprint
import sys
from abc import abstractmethod
from ast import literal_eval
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import torch
from pydantic import Field, JsonValue, StringConstraints, field_validator
from torch import nn

from convscope.errors import InputError, first_line
from convscope.sources import as_source
from convscope.sources.library import LibrarySource, is_library_name
from convscope.sources.own.adapting import instance_of
from convscope.sources.own.graph import Graph
from convscope.sources.protocol import PythonCode
from convscope.usercode import Files
from convscope.usercode.importing import import_carried
from convscope.validation import Frozen

Word = Annotated[str, StringConstraints(pattern=r"^\w{0,80}$")]
Identifier = Annotated[str, StringConstraints(pattern=r"^[^\W\d]\w*$", max_length=200)]
FilePath = Annotated[str, StringConstraints(pattern=r"\.\w+$", max_length=500)]
# Those that change the layers. Others, such as `checkpoint_path`, would open a server's files.
LibraryOption = Literal["in_chans", "img_size", "global_pool", "transform_input", "width_mult"]
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
MAX_NODES = 20_000


class Origin(Frozen):
    @abstractmethod
    def create(self) -> Any:
        """The module, with untrained weights unless its own code loads some."""

    @abstractmethod
    def python_code(self) -> PythonCode: ...

    @property
    @abstractmethod
    def about(self) -> str: ...

    @property
    def code(self) -> Files:
        """The user's code that `create` runs."""
        return {}

    @property
    def inner_layers(self) -> set[str]:
        """The modules that are steps within a layer, and so are not listed."""
        return set()

    def with_outputs(self, outputs: int) -> Self | None:
        """The origin of the same network with other outputs, if it can be built that way."""
        return None

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    def __hash__(self) -> int:
        return hash(self.digest)


class CodeOrigin(Origin):
    """A class or a function in a Python file."""

    kind: Literal["code"] = "code"
    files: dict[FilePath, str] = Field(min_length=1)
    module: str
    name: Identifier
    arguments: dict[Identifier, str] = {}  # each a Python literal

    @field_validator("arguments")
    @classmethod
    def _normalise_literals(cls, arguments: dict[str, str]) -> dict[str, str]:
        try:
            return {key: repr(literal_eval(text)) for key, text in arguments.items()}
        except (ValueError, SyntaxError, TypeError, RecursionError):
            raise InputError("Arguments must be plain values: numbers, text or lists.") from None

    def create(self) -> Any:
        with torch.device("cpu"):  # a tensor that the file makes on import serves every later use
            module = import_carried(self.files, self.module)
        arguments = {key: literal_eval(text) for key, text in self.arguments.items()}
        return instance_of(getattr(module, self.name), **arguments)

    def python_code(self) -> PythonCode:
        entries = "".join(f"    {path!r}: {_quoted(text)},\n" for path, text in self.files.items())
        definition = f"import_carried(FILES, {self.module!r}).{self.name}"
        arguments = "".join(f", {key}={text}" for key, text in self.arguments.items())
        call = f"instance_of({definition}{arguments})"
        return PythonCode(set(), [f"FILES = {{\n{entries}}}"], call, (import_carried, instance_of))

    @property
    def about(self) -> str:
        return f"{self.module}.py:{self.name}"

    @property
    def code(self) -> Files:
        arguments = ", ".join(f"{key}={text}" for key, text in self.arguments.items())
        return {**self.files, "(the call)": f"{self.module}.{self.name}({arguments})"}


class PickledOrigin(Origin):
    """A module from memory that could not be written as code. It never leaves its workspace."""

    kind: Literal["pickle"] = "pickle"
    name: Word
    structure: str  # in base64
    python: str = PYTHON

    def create(self) -> nn.Module:
        try:
            if self.python != PYTHON:  # its compiled code could crash another
                raise ValueError(f"this is Python {PYTHON}")
            return unpickled(self.structure)
        except Exception as error:  # a pickle may raise anything
            raise InputError(
                f"`{self.name}` was pickled from memory under Python {self.python}, and cannot be "
                f"built now: {first_line(error)}. Put its class in a file, and add that with the "
                "run's `weights.safetensors`."
            ) from None

    def python_code(self) -> PythonCode:
        constant = (
            f"# It needs cloudpickle, and the Python that wrote it.\nPICKLE = {self.structure!r}"
        )
        return PythonCode(set(), [constant], "unpickled(PICKLE)", (unpickled,))

    @property
    def about(self) -> str:
        return f"the module {self.name}"

    @property
    def code(self) -> Files:
        raise InputError(
            f"`{self.name}` is kept as a pickle, which nobody can read before it runs, so no run "
            "file may hold it. Put its class in a file and add that, or export it as ONNX."
        )


class LibraryOrigin(Origin):
    """A network of timm or torchvision, for weights from elsewhere."""

    kind: Literal["library"] = "library"
    name: str
    outputs: int = Field(ge=1)
    options: dict[LibraryOption, bool | int | float | Word] = {}

    @field_validator("name")
    @classmethod
    def _require_listed(cls, name: str) -> str:
        if not is_library_name(name):
            raise InputError(f"`{name[:80]}` is no library's network.")
        return as_source(name).name

    @property
    def library(self) -> LibrarySource:
        return as_source(self.name)  # type: ignore[return-value]

    def create(self) -> nn.Module:
        return self.library.create(self.outputs, pretrained=False, **self.options)

    def python_code(self) -> PythonCode:
        return self.library.python_code(self.outputs, **self.options)

    def with_outputs(self, outputs: int) -> Self:
        return type(self)(name=self.name, outputs=outputs, options=self.options)

    @property
    def about(self) -> str:
        return self.name


class Node(Frozen):
    """One layer of a `Graph`. `stored` has each constant operand's position, type and shape."""

    name: Identifier
    operator: Identifier
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    settings: dict[Identifier, JsonValue] = {}
    stored: tuple[tuple[int, Identifier, tuple[int, ...]], ...] = ()
    opset: int | None = None  # given where ONNX Runtime runs it
    in_attention: bool = False  # its output is split into heads, and only looks like feature maps

    @field_validator("settings")
    @classmethod
    def _refuse_device(cls, settings: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if "device" in settings:  # it would take memory before the size is checked
            raise InputError("A layer cannot choose its device.")
        return settings


class GraphOrigin(Origin):
    """An ONNX file's graph, as PyTorch layers."""

    kind: Literal["onnx"] = "onnx"
    nodes: tuple[Node, ...] = Field(max_length=MAX_NODES)
    outputs: tuple[str, ...]
    batched: bool = True

    def create(self) -> nn.Module:
        return Graph([node.model_dump() for node in self.nodes], self.outputs, self.batched)

    def python_code(self) -> PythonCode:
        nodes = pprint.pformat([node.model_dump() for node in self.nodes], sort_dicts=False)
        call = f"Graph(NODES, {self.outputs!r}, {self.batched})"
        return PythonCode(set(), [f"NODES = {nodes}"], call, (Graph,))

    @property
    def inner_layers(self) -> set[str]:
        return {node.name for node in self.nodes if node.in_attention}

    @property
    def about(self) -> str:
        return "an ONNX file"


AnyOrigin = Annotated[
    CodeOrigin | PickledOrigin | LibraryOrigin | GraphOrigin, Field(discriminator="kind")
]


def unpickled(structure: str) -> nn.Module:
    """The pickle has zeros for weights, so each layer that can initialises its own."""
    network = pickle.loads(base64.b64decode(structure))
    for layer in network.modules():
        if hasattr(layer, "reset_parameters"):
            layer.reset_parameters()
    return network


def _quoted(text: str) -> str:
    """A literal that keeps the text's lines, where that is possible."""
    is_plain = "'''" not in text and text.endswith("\n") and not {"\r", "\0"} & set(text)
    return f"r'''{text}'''" if is_plain else repr(text)
