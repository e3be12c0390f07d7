"""Records the operations of a real forward pass, without touching the shared network."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from convscope.analysis.operations import Recorder, Value
from convscope.explain.probing.rewiring import rewired
from convscope.internals.torch import tensors_in

# These only move values about, so each channel of the result is a channel of an input.
SPLITS = ("chunk", "split", "split_with_sizes", "getitem", "narrow", "index_select")
RESHAPES = ("view", "reshape", "transpose", "permute", "flatten", "unflatten", "channel_shuffle")
MOVING = ("cat", "concat", *SPLITS, *RESHAPES)


class GraphRecorder(Recorder):
    """Records which operation reads which value, without hooks that other threads would see."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__(network)
        self.inside.append("")

    def follow(self, name: str, module: nn.Module) -> None:
        pass


class ValueRecorder(GraphRecorder):
    """Also keeps every value, and follows each channel through splits, joins and shuffles."""

    def __init__(self, network: nn.Module) -> None:
        self.tensors: dict[Value, Tensor] = {}
        self.channel_ids: dict[Value, Tensor] = {}  # shaped like the value
        self._next_id = 0
        super().__init__(network)

    def name(self, tensor: Tensor, name: str, stored: bool = False) -> Value:
        value = super().name(tensor, name, stored)
        self.tensors[value] = tensor if stored else tensor.clone()  # it may be changed in place
        if not stored and tensor.ndim == 4:
            ids = self._next_id + torch.arange(tensor.shape[1], dtype=torch.int32)
            self.channel_ids[value] = ids.view(1, -1, 1, 1).expand(tensor.shape)
            self._next_id += len(ids)
        return value

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        count = len(self.operations)
        result = super().__torch_function__(func, types, args, kwargs)
        for operation in self.operations[count:]:
            moved = (value for value in operation.inputs if not value.stored)
            if operation.kind in MOVING and all(value in self.channel_ids for value in moved):
                ids = tensors_in(func(*self._as_ids(args), **(kwargs or {})))
                self.channel_ids.update(zip(operation.outputs, ids, strict=True))
        return result

    def _as_ids(self, argument: Any) -> Any:
        if type(argument) in (tuple, list):
            return type(argument)(map(self._as_ids, argument))
        if isinstance(argument, Tensor) and self.values.get(id(argument)) in self.channel_ids:
            return self.channel_ids[self.values[id(argument)]].contiguous()
        return argument


class _Reached(Exception):
    """Ends a forward pass early."""


def run_until(network: nn.Module, batch: Tensor, layer: str, run: Callable[..., Any]) -> Any:
    """Runs a network up to a layer, and returns `run(layer, *its_arguments)`."""
    results = []

    def stop(module: nn.Module, *arguments: Any, **named: Any) -> None:
        results.append(run(module, *arguments, **named))
        raise _Reached

    try:
        rewired(network, {layer: stop})(batch)
    except _Reached:
        return results.pop()
    raise LookupError(f"{layer} did not run")


def output_of(network: nn.Module, batch: Tensor, layer: str) -> Tensor:
    """Returns a layer's output. No later layer runs."""
    return run_until(network, batch, layer, lambda module, *given, **named: module(*given, **named))
