"""Writes a module in memory as a Python file that builds its twin, without the weights."""

import inspect
from collections import OrderedDict
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from convscope.internals.torch import children_of, own_tensors
from convscope.sources.own.origins import CodeOrigin
from convscope.usercode.writing import NoSourceError, Writer, literal_of

MODULE = "module_in_memory"
BUILDER = "build_network"
BLANK = vars(nn.Module())


def described_origin(network: nn.Module) -> CodeOrigin:
    """Raises `NoSourceError` if any part has no text, such as a lambda, a hook or a tied weight."""
    writer = _ModuleWriter(network)
    body = [f"return {writer.expression(network)}"]
    builder = "\n    ".join([f"def {BUILDER}():", *writer.lines, *body])
    parts = ["\n".join(sorted(writer.imports)), *writer.statements]
    text = "\n\n\n".join([*parts, inspect.getsource(restore_module).rstrip(), builder]) + "\n"
    return CodeOrigin(files=writer.neighbours | {f"{MODULE}.py": text}, module=MODULE, name=BUILDER)


def restore_module(
    kind: type[torch.nn.Module], attributes: dict, parameters: dict, buffers: dict, children: dict
) -> torch.nn.Module:
    """Makes a module without its constructor, whose arguments are no longer known."""
    module = object.__new__(kind)
    torch.nn.Module.__init__(module)
    vars(module).update(attributes)
    for name, tensor in parameters.items():
        module.register_parameter(name, None if tensor is None else torch.nn.Parameter(tensor))
    for name, (tensor, is_saved) in buffers.items():
        module.register_buffer(name, tensor, persistent=is_saved)
    for name, child in children.items():
        module.add_module(name, child)
    if reset := getattr(module, "reset_parameters", None):
        reset()
    return module


class _ModuleWriter(Writer):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._variables: dict[nn.Module, str] = {}
        self._saved = {id(tensor) for tensor in network.state_dict(keep_vars=True).values()}
        self._written: set[int] = set()
        self.bind("torch", torch)

    def expression(self, value: Any) -> str:
        if isinstance(value, nn.Module):
            return self._variables.get(value) or self._module(value)
        if isinstance(value, Tensor):
            return self._tensor(value)
        if isinstance(value, torch.dtype | torch.Size):
            return repr(value)
        if isinstance(value, torch.device):
            return "torch.device('cpu')"
        return literal_of(value) or self._compound(value)

    def _compound(self, value: Any) -> str:
        if type(value) in (list, tuple):
            items = "".join(f"{self.expression(item)}, " for item in value)
            return f"[{items}]" if isinstance(value, list) else f"({items})"
        if type(value) in (dict, OrderedDict):
            pairs = (f"{self.expression(k)}: {self.expression(v)}" for k, v in value.items())
            return f"{{{', '.join(pairs)}}}"
        if type(value) is partial:
            parts = map(self.expression, (partial, value.func, value.args, value.keywords))
            return "{}({}, *{}, **{})".format(*parts)
        name = getattr(value, "__name__", "")
        for module in (torch, nn, F):
            if getattr(module, name, None) is value:
                return f"{module.__name__}.{name}"
        if not name.isidentifier() or inspect.ismethod(value):
            raise NoSourceError
        self.bind(name, value)
        return name

    def _module(self, module: nn.Module) -> str:
        fields = vars(module)
        if any(key.endswith("_hooks") and fields[key] for key in BLANK):
            raise NoSourceError
        parameters, buffers = own_tensors(module)
        arguments = (
            type(module),
            {key: value for key, value in fields.items() if key not in BLANK},
            parameters,
            {key: (value, id(value) in self._saved) for key, value in buffers.items()},
            dict(children_of(module)),
        )
        call = f"restore_module({', '.join(map(self.expression, arguments))})"
        self._variables[module] = f"module_{len(self._variables) + 1}"
        self.lines.append(f"{self._variables[module]} = {call}")
        return self._variables[module]

    def _tensor(self, tensor: Tensor) -> str:
        if id(tensor) in self._written:
            raise NoSourceError
        self._written.add(id(tensor))
        if id(tensor) in self._saved:
            return f"torch.zeros({tuple(tensor.shape)}, dtype={tensor.dtype})"
        return f"torch.tensor({self.expression(tensor.tolist())}, dtype={tensor.dtype})"
