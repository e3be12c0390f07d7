"""The tensor operations of a forward pass, as a graph. Netron and receptive fields use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from convscope.architecture import Shape
from convscope.architecture.build import build_part
from convscope.architecture.fitting import Assembly
from convscope.architecture.parts import Part
from convscope.internals.torch import tensors_in
from convscope.sources import skeletons
from convscope.sources.skeletons import example_input

WINDOW = ("kernel_size", "stride", "padding")
# The names of arguments that are usually passed by position, after the tensors.
POSITIONAL = {
    "conv2d": ("input", "weight", "bias", "stride", "padding", "dilation", "groups"),
    "max_pool2d": ("input", *WINDOW),
    "avg_pool2d": ("input", *WINDOW),
    "lp_pool2d": ("input", "norm_type", *WINDOW[:2]),
    "unfold": ("input", "kernel_size", "dilation", "padding", "stride"),
    "cat": ("tensors", "dim"),
}


@dataclass(frozen=True)
class Value:
    name: str
    shape: Shape
    stored: bool = False  # a weight or a buffer, where other values depend on the image


@dataclass(frozen=True)
class Operation:
    kind: str
    module: str
    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]
    settings: dict[str, Any]


@dataclass(frozen=True)
class Trace:
    inputs: tuple[Value, ...]
    operations: tuple[Operation, ...]
    outputs: tuple[Value, ...]


@lru_cache(maxsize=4096)
def trace_part(part: Part | Assembly) -> Trace:
    strategy = skeletons.on_cpu if part.needs_values else skeletons.on_meta
    module = strategy(partial(build_part, part))
    if part.needs_values:  # a module with no parameter would be given a meta input
        module.register_parameter("_on_cpu", nn.Parameter(torch.empty(0)))
    return trace(module, part.in_shapes)


def trace(module: nn.Module, shapes: Sequence[Shape]) -> Trace:
    """Runs a skeleton that the caller will not use again."""
    recorder = Recorder(module)
    inputs = [example_input(module, shape) for shape in shapes]
    named = tuple(recorder.name(tensor, f"input{i}") for i, tensor in enumerate(inputs))
    with torch.no_grad(), recorder:
        result = module(*inputs)
    outputs = tuple(recorder.values[id(tensor)] for tensor in tensors_in(result))
    return Trace(named, tuple(recorder.operations), outputs)


class Recorder(TorchFunctionMode):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.operations: list[Operation] = []
        self.values: dict[int, Value] = {}
        self._alive: list[Tensor] = []  # so that no id is used twice
        self.inside: list[str] = []
        for name, tensor in (*network.named_parameters(), *network.named_buffers()):
            self.name(tensor, name, stored=True)
        for name, module in network.named_modules():
            self.follow(name, module)

    def follow(self, name: str, module: nn.Module) -> None:
        def leave(*_: Any) -> None:
            self.inside.pop()

        module.register_forward_pre_hook(lambda *_: self.inside.append(name))
        module.register_forward_hook(leave)

    def name(self, tensor: Tensor, name: str, stored: bool = False) -> Value:
        self._alive.append(tensor)
        self.values[id(tensor)] = Value(name, tuple(tensor.shape), stored)
        return self.values[id(tensor)]

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        made = tensors_in(result)
        if not made or func.__name__ == "contiguous":
            for tensor in made:
                self._alive.append(tensor)
                self.values[id(tensor)] = self.values.get(id(args[0]), Value("constant", (), True))
            return result
        known = (self.values.get(id(tensor)) for tensor in tensors_in((args, kwargs)))
        inputs = tuple(filter(None, known))
        stored = all(value.stored for value in inputs)
        kind = func.__name__.strip("_")
        stem = inputs[0].name if stored and inputs else kind
        outputs = tuple(self.name(t, f"{stem}_{len(self._alive)}", stored) for t in made)
        if not stored:
            given = dict(zip(POSITIONAL.get(kind, ()), args, strict=False)) | (kwargs or {})
            settings = {key: value for key, value in given.items() if _is_plain(value)}
            self.operations.append(Operation(kind, self.inside[-1], inputs, outputs, settings))
        return result


def _is_plain(value: Any) -> bool:
    items = value if isinstance(value, tuple | list) else (value,)
    return bool(items) and all(type(item) in (int, float, str) for item in items)
