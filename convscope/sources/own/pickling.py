"""A module in memory as bytes without its weights, from which any process can build its twin."""

import sys
import threading
from contextlib import ExitStack
from functools import partial
from io import BytesIO
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import torch
from torch import Tensor, nn

from convscope.internals.cloudpickle import CopyingPickler
from convscope.usercode.writing import is_installed

_registering = threading.Lock()  # cloudpickle has one list of modules for the process


def pickled_structure(network: nn.Module) -> bytes:
    """The user's own classes are copied whole. Those of installed packages are only named."""
    file = BytesIO()
    with _registering, ExitStack() as registered:
        for module in _own_modules(network):
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                registered.callback(cloudpickle.unregister_pickle_by_value, module)
        _StructurePickler(file, network).dump(network)
    return file.getvalue()


class _StructurePickler(CopyingPickler):
    def __init__(self, file: BytesIO, network: nn.Module) -> None:
        super().__init__(file)
        self._state = {id(tensor) for tensor in network.state_dict(keep_vars=True).values()}

    def reducer_override(self, obj: Any) -> Any:
        if not isinstance(obj, Tensor):
            return super().reducer_override(obj)
        if isinstance(obj, nn.Parameter) and id(obj) in self._state:
            return nn.Parameter, (_Zeros(obj),)
        if id(obj) in self._state:
            return _Zeros(obj).__reduce__()
        return partial(torch.tensor, dtype=obj.dtype), (obj.tolist(),)


class _Zeros:
    """Is unpickled as zeros of a tensor's shape and type."""

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(torch.zeros, dtype=self._tensor.dtype), (tuple(self._tensor.shape),)


def _own_modules(network: nn.Module) -> set[ModuleType]:
    """The modules that define its classes, and those that they use, unless they are installed."""
    found: set[ModuleType] = set()
    waiting: list[Any] = [kind for layer in network.modules() for kind in type(layer).__mro__]
    while waiting:
        value = waiting.pop()
        module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
        if module and module not in found and not is_installed(module):
            found.add(module)
            kinds = (ModuleType, type, FunctionType)
            waiting += [used for used in vars(module).values() if isinstance(used, kinds)]
    return found
