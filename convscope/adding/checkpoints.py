"""Reads the tensors in a checkpoint, and runs nothing that it names.

`torch.load(weights_only=True)` refuses a whole file for one foreign object, and Lightning's hold
several. Here every class and function in the pickle is a stand-in that only keeps its arguments.
"""

import pickle
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from convscope.errors import InputError

DTYPES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ShortStorage": torch.int16,
    "CharStorage": torch.int8,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}
LEGACY_MAGIC = 0x1950A86A20F9469CFC6C  # begins the files of PyTorch before 1.6
DEEPEST = 4  # of the dictionaries around the tensors
# A pickle that is cut short or garbled raises any of these.
DAMAGE = (
    *(pickle.UnpicklingError, BadZipFile, SafetensorError, struct.error, EOFError, MemoryError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError),
)


@dataclass(frozen=True)
class Saved:
    """A tensor in a checkpoint. It is read only if it is needed, which an optimiser's are not."""

    shape: tuple[int, ...]
    read: Callable[[], Tensor]


State = dict[str, Saved]


@contextmanager
def opened(path: Path) -> Iterator[dict[str, State]]:
    """Each dictionary of tensors in the file, by where it lies, such as `state_dict`."""
    if not path.is_file():
        raise InputError(f"There is no file `{path}`.")
    with ExitStack() as files:
        with reading(path.name):
            states = _read(path, files)
        if not states:
            raise InputError(f"`{path.name}` holds no weights. Save `model.state_dict()`.")
        yield states


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except DAMAGE:
        raise InputError(
            f"`{name}` is damaged, or is no checkpoint. Give a file that `torch.save` or "
            "safetensors has written."
        ) from None


def _read(path: Path, files: ExitStack) -> dict[str, State]:
    file = files.enter_context(path.open("rb"))
    start = file.read(9)
    file.seek(0)
    if start[8:] == b"{":
        tensors = files.enter_context(safe_open(path, "pt"))
        shapes = {key: tuple(tensors.get_slice(key).get_shape()) for key in tensors.keys()}  # noqa: SIM118
        return {
            "": {k: Saved(shape, partial(tensors.get_tensor, k)) for k, shape in shapes.items()}
        }
    if start.startswith(b"PK"):
        return dict(_states(_read_archive(files.enter_context(ZipFile(file)), path.name)))
    return dict(_states(_read_legacy(file)))


def _read_archive(archive: ZipFile, name: str) -> Any:
    folder = archive.namelist()[0].partition("/")[0]
    if f"{folder}/constants.pkl" in archive.namelist():
        raise InputError(
            f"`{name}` is a TorchScript program, and not weights alone. Save its `state_dict()`, "
            "or export it as ONNX."
        )
    with archive.open(f"{folder}/data.pkl") as file:
        return _Unpickler(file, lambda key: archive.read(f"{folder}/data/{key}")).load()


def _read_legacy(file: IO[bytes]) -> Any:
    """Five pickles, and then each storage's length and bytes."""
    places: dict[str, tuple[int, int]] = {}

    def read_storage(key: str) -> bytes:
        start, size = places[key]
        file.seek(start)
        return file.read(size)

    readers = [_Unpickler(file, read_storage) for _ in range(5)]
    if readers[0].load() != LEGACY_MAGIC:
        raise ValueError
    *_, content, keys = (reader.load() for reader in readers[1:])
    for key in keys:
        (count,) = struct.unpack("<q", file.read(8))
        places[key] = (file.tell(), count * readers[3].dtypes[key].itemsize)
        file.seek(places[key][1], 1)
    return content


class _StandIn(dict):
    """Takes the place of any object, and of the result of any call."""

    name = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None
    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, *arguments: Any, **_: Any) -> None:
        self.arguments = arguments
        if self.name == "OrderedDict" and arguments:  # as Python 2 wrote it
            self.update(arguments[0])

    def __call__(self, *_: Any) -> "_StandIn":
        return _StandIn()

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def append(self, _: Any) -> None:
        pass

    add = append


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], read_storage: Callable[[str], bytes]) -> None:
        super().__init__(file, encoding="latin1")
        self.dtypes: dict[str, torch.dtype] = {}
        self._read_storage = read_storage

    def find_class(self, module: str, name: str) -> Any:
        return type("StandIn", (_StandIn,), {"name": name})

    def persistent_load(self, reference: Any) -> Any:
        if reference[0] == "module":  # a class, in an old file of a whole model
            return reference[1]
        _, kind, key, *_ = reference
        self.dtypes[key] = DTYPES.get(kind.name, torch.uint8)
        return _Storage(self.dtypes[key], partial(self._read_storage, key))


@dataclass(frozen=True)
class _Storage:
    dtype: torch.dtype
    read: Callable[[], bytes]

    def tensor(self, offset: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> Tensor:
        if 0 in shape:
            return torch.empty(shape, dtype=self.dtype)
        values = torch.frombuffer(bytearray(self.read()), dtype=self.dtype)
        return values.as_strided(shape, strides, offset)


def _as_saved(value: Any) -> Saved | None:
    if not isinstance(value, _StandIn):
        return None
    if value.name.startswith("_rebuild_parameter"):
        return _as_saved(value.arguments[0])
    if value.name in ("_rebuild_tensor", "_rebuild_tensor_v2"):
        storage, offset, shape, strides, *_ = value.arguments
        shape = tuple(map(int, shape))
        return Saved(shape, partial(_Storage.tensor, storage, offset, shape, strides))
    return None


def _states(value: Any, place: tuple[str, ...] = ()) -> Iterator[tuple[str, State]]:
    if state := dict(_tensors_in(value)):
        yield ".".join(place), state
    if len(place) < DEEPEST and isinstance(value, dict | list | tuple):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value[:8]):
            yield from _states(inner, (*place, str(key)))


def _tensors_in(value: Any, prefix: str = "") -> Iterator[tuple[str, Saved]]:
    """The tensors of a dictionary, or the state of a module that was saved whole."""
    fields = getattr(value, "state", None)
    if isinstance(fields, dict) and "_modules" in fields:
        transient = fields.get("_non_persistent_buffers_set", ())
        transient = transient.arguments[0] if isinstance(transient, _StandIn) else transient
        buffers = {k: v for k, v in fields["_buffers"].items() if k not in transient}
        value = {**fields["_parameters"], **buffers}
        for name, child in fields["_modules"].items():
            yield from _tensors_in(child, f"{prefix}{name}.")
    for key, inner in value.items() if isinstance(value, dict) else ():
        saved = _as_saved(inner)
        if saved and isinstance(key, str):
            yield prefix + key, saved
