"""Builds the network that a user names, by the rules of each kind of origin."""

import ast
import base64
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, cast

import torch
from torch import nn

from convscope.adding.examining import likely_shape
from convscope.adding.freshness import is_fresh
from convscope.adding.options import AddOptions
from convscope.errors import InputError, suggestion
from convscope.model import Model
from convscope.sources import as_source
from convscope.sources.library import is_library_name
from convscope.sources.own.adapting import plain_module, tensors_of, unwrapped
from convscope.sources.own.describing import described_origin
from convscope.sources.own.origins import AnyOrigin, CodeOrigin, LibraryOrigin, PickledOrigin
from convscope.sources.own.pickling import pickled_structure
from convscope.sources.skeletons import example_input, seeded
from convscope.usercode.collecting import collect, defined_names, read_python
from convscope.usercode.importing import import_carried
from convscope.usercode.running import reporting_errors

CODE_NAME = re.compile(r"(?P<path>.+\.py)(:(?P<name>[^:/\\]*))?", re.IGNORECASE)
OWN_WEIGHTS = "No weights were given, so it has those that its code sets, which may be random."
CHECKPOINTS = (".pt", ".pth", ".ckpt", ".th", ".tar")
CACHES = ("AppData", "Caches", "hub")
_opened: ContextVar[list[str] | None] = ContextVar("opened", default=None)


@dataclass(frozen=True)
class Loaded:
    """A network before any checkpoint is loaded into it, and what it says of itself."""

    origin: AnyOrigin
    network: nn.Module
    known: dict[str, Any] = field(default_factory=dict)  # values for the fields of `AddOptions`
    usual: dict[str, Any] = field(default_factory=dict)  # the same, where they are only likely
    random: tuple[str, ...] = ()  # the parameters that nothing has set
    notes: tuple[str, ...] = ()


def load(source: str | Path | nn.Module, options: AddOptions) -> Loaded:
    if isinstance(source, nn.Module):
        return _from_module(source, options)
    text = str(source)
    if is_library_name(text):
        return _from_library(text, options)
    if code := CODE_NAME.fullmatch(text):
        return _from_code(_existing(code["path"]), code["name"], options)
    if text.lower().endswith(".onnx"):
        return _from_onnx(_existing(text), options)
    raise InputError(
        f"`{text[:200]}` names no network. Give `file.py:Name`, `timm:NAME`, `torchvision:NAME` or "
        "an `.onnx` file. A checkpoint has only weights: add it to one as `--weights`."
    )


def _from_code(path: Path, name: str | None, options: AddOptions) -> Loaded:
    defined = defined_names(ast.parse(read_python(path)))
    if not name:
        choices = ", ".join(f"`{path.name}:{one}`" for one in defined[::-1][:8])
        raise InputError(
            f"Name the class or function that builds the network. There is {choices or 'none'}."
        )
    files, module = collect(path, name)
    arguments = {key: repr(value) for key, value in options.arguments.items()}
    origin = CodeOrigin(files=files, module=module, name=name, arguments=arguments)
    with reporting_errors(f"`{path.name}:{name}` cannot be built"), _self_contained(path):
        if not hasattr(import_carried(files, module), name):
            raise InputError(f"`{path.name}` defines no `{name}`.{suggestion(name, defined)}")
        network = _built(origin, options, seed=0)
        other = network if options.weights else _built(origin, options, seed=1)
    pairs = zip(network.named_parameters(), other.parameters(), strict=True)
    random = tuple(key for (key, one), two in pairs if not torch.equal(one, two))
    if not (options.weights or random):  # code that sets its own seed builds the same each time
        random = _fresh_parameters(network)
    notes = () if options.weights or random else (OWN_WEIGHTS,)
    return Loaded(origin, network, random=random, notes=notes)


def _from_library(name: str, options: AddOptions) -> Loaded:
    library = as_source(name)
    published = None if options.weights else Model.pretrained(library)
    outputs = len(library.labels) or 1000  # a checkpoint brings its own number
    origin = LibraryOrigin(name=name, outputs=outputs, options=cast(Any, options.arguments))
    with reporting_errors(f"`{name}` cannot be built"):
        network = _built(origin, options, seed=0)
        if published:
            network.load_state_dict(published.module.state_dict())
    usual = library.preprocessing
    channels = options.arguments.get("in_chans", usual.shape[0])
    side = options.arguments.get("img_size")
    shape = (channels, side, side) if side else (channels, *usual.shape[1:])
    usual_values = {"mean": usual.mean[:channels], "std": usual.std[:channels]}
    return Loaded(origin, network, usual=usual_values | {"input": shape, "labels": library.labels})


def _from_onnx(path: Path, options: AddOptions) -> Loaded:
    from convscope.adding.onnx_files import import_onnx  # ONNX takes a while to import

    if options.weights or options.arguments:
        raise InputError(
            "An ONNX file has its own weights, and takes no arguments. Leave them out."
        )
    found = import_onnx(path, options.input)
    known = _stated_in(found.metadata) | ({"input": found.shape} if found.size_is_stated else {})
    notes = []
    if found.runtime_operators:
        notes.append(
            f"ONNX Runtime runs its {', '.join(found.runtime_operators)}. No gradient passes "
            "through them, so explain earlier layers with Score-CAM or EigenCAM."
        )
    usual = {"input": found.shape}
    return Loaded(found.origin, found.network, known, usual, notes=tuple(notes))


def _from_module(module: nn.Module, options: AddOptions) -> Loaded:
    """Works on a twin, so that the user's module is never run, moved or changed."""
    with reporting_errors(f"The module `{type(module).__name__}` cannot be copied"):
        module = unwrapped(module)
        origin = PickledOrigin(
            name=re.sub(r"\W", "_", type(module).__name__)[:80],
            structure=base64.b64encode(pickled_structure(module)).decode(),
        )
        network = _built(origin, options, seed=0)
        network.load_state_dict(module.state_dict())
    config = getattr(module, "pretrained_cfg", None) or {}  # timm's networks have one
    names = {"input": "input_size", "mean": "mean", "std": "std"}
    usual = {key: config[name] for key, name in names.items() if name in config}
    usual["input"] = options.input or likely_shape(network, usual.get("input"), options.name)
    as_code = _as_code(module, network, usual["input"])
    return Loaded(as_code or origin, network, usual=usual, random=_fresh_parameters(network))


def _fresh_parameters(network: nn.Module) -> tuple[str, ...]:
    return tuple(dict(network.named_parameters())) if is_fresh(network) else ()


def _as_code(module: nn.Module, twin: nn.Module, shape: tuple[int, int, int]) -> CodeOrigin | None:
    """The module as a file, if that builds one with its twin's tensors and scores."""
    with suppress(Exception), torch.no_grad():  # whatever goes wrong, the pickle serves
        origin = described_origin(module)
        rebuilt = plain_module(origin.create(), shape)
        rebuilt.load_state_dict(twin.state_dict())
        scores = []
        for network in (rebuilt, twin):
            with seeded():
                scores.append(tensors_of(network.eval()(example_input(network, shape, 2))))
        torch.testing.assert_close(*scores)
        return origin
    return None


def _built(origin: AnyOrigin, options: AddOptions, seed: int) -> nn.Module:
    with seeded(seed):
        return plain_module(origin.create(), options.input)


def _stated_in(metadata: dict[str, Any]) -> dict[str, Any]:
    """The labels and preprocessing in an ONNX file that Convscope has exported."""
    preprocessing = metadata.get("preprocessing")
    stated = {"labels": metadata.get("labels")}
    if isinstance(preprocessing, dict):
        stated |= {key: preprocessing.get(key) for key in ("mean", "std", "crop")}
    return {key: value for key, value in stated.items() if isinstance(value, list | float)}


def _existing(text: str) -> Path:
    path = os.path.expanduser(text)  # noqa: PTH111
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(f"There is no file `{text}`.")
    return Path(path)


@contextmanager
def _self_contained(path: Path) -> Iterator[None]:
    """Refuses code that reads a file of the user's which the workspace would keep no copy of."""
    _listen_to_open()
    opened: list[str] = []
    token = _opened.set(opened)
    try:
        yield
    finally:
        _opened.reset(token)
    for file in map(Path, opened):
        if _is_users_data(file, path.resolve().parent):
            raise InputError(
                f"`{path.name}` reads `{file.name}` while it builds the network, which would fail "
                "once that file is moved. Name a class or function that only builds it, and give "
                "any checkpoint as `--weights`."
            )


def _is_users_data(file: Path, project: Path) -> bool:
    """Whether it is a checkpoint or a file of the project, and not part of a package or a cache."""
    place = file.resolve()
    is_near = not file.anchor or place.is_relative_to(project) or file.suffix in CHECKPOINTS
    packages = (Path(entry) for entry in sys.path if entry and not project.is_relative_to(entry))
    is_installed = any(map(place.is_relative_to, packages))
    inside = set(place.parent.parts) - set(project.parts)
    is_cached = any(part.startswith(".") or part in CACHES for part in inside)
    is_code = file.suffix in (".py", ".pyc")
    return is_near and place.is_file() and not (is_installed or is_cached or is_code)


@cache
def _listen_to_open() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        opened = _opened.get() if event == "open" else None
        if opened is not None:
            path, _, flags = arguments
            if isinstance(path, str | Path) and not flags & os.O_WRONLY:
                opened.append(str(path))

    sys.addaudithook(note)
