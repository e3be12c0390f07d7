"""Makes any classifier into one that returns logits. Exported Python files hold this code too."""

import copy
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

SQUASHING = ("softmax", "log_softmax", "sigmoid")
FOLLOWING = ("log", "exp", "reshape", "flatten", "squeeze", "contiguous", "clone", "float", "to")
USUAL_KEYS = ("logits", "out", "output", "scores")


def unwrapped(made: Any) -> nn.Module:
    """The module inside the wrappers of DataParallel and `torch.compile`."""
    if not isinstance(made, nn.Module) or isinstance(made, torch.jit.ScriptModule):
        raise TypeError(f"it gives a {type(made).__name__}, and not a plain nn.Module")
    is_parallel = isinstance(made, nn.DataParallel | nn.parallel.DistributedDataParallel)
    is_compiled = type(made).__name__ == "OptimizedModule"
    return unwrapped(next(made.children())) if is_parallel or is_compiled else made


def plain_module(made: Any, shape: tuple[int, ...] | None) -> nn.Module:
    """The module itself, on the CPU in float32, with its lazy layers filled in."""
    network = unwrapped(made)
    if any(parameter.is_cuda or parameter.is_mps for parameter in network.parameters()):
        network.cpu()
    if any(map(nn.parameter.is_lazy, network.parameters())):
        if shape is None:
            raise TypeError("it has lazy layers, so it needs `--input`")
        network.eval()(torch.zeros(1, *shape))
    return network.float().train().requires_grad_()


def instance_of(definition: Any, /, **arguments: Any) -> Any:
    """Calls a class or a function. A module that is built already is copied."""
    if isinstance(definition, nn.Module):
        return copy.deepcopy(definition)
    return definition(**arguments)


def with_new_head(network: nn.Module, head: str, outputs: int) -> nn.Module:
    """Replaces the last layer, which is linear or a convolution, by one with other outputs."""
    old = network.get_submodule(head)
    new: nn.Module
    if isinstance(old, nn.Conv2d):
        new = nn.Conv2d(old.in_channels, outputs, old.kernel_size, old.stride, old.padding)  # type: ignore[arg-type]
    else:
        new = nn.Linear(old.in_features, outputs)  # type: ignore[arg-type]
    if old.bias is None:
        new.bias = None
    network.set_submodule(head, new)
    return network


def returning_logits(network: nn.Module, outputs: int, bgr: bool = False) -> nn.Module:
    """Makes the network return one tensor of logits, from before any final softmax or sigmoid.

    A single output becomes the second of two logits. Its layers and weights keep their names.
    """
    original: Any = type(network)

    def forward(self: nn.Module, images: Tensor) -> Tensor:
        with LogitFinder() as finder:
            result = original.forward(self, images.flip(1) if bgr else images.clone())
        shape = (images.shape[0], outputs)  # `len` would fix the batch in an ONNX file
        fitting = [one for one in tensors_of(result) if one.numel() == shape[0] * outputs]
        if not fitting:
            raise ValueError(f"it does not give {outputs} scores for each image")
        logits = finder.logits_of(fitting[0])
        if logits.shape != shape:
            logits = logits.reshape(shape)
        return torch.cat([torch.zeros_like(logits), logits], 1) if outputs == 1 else logits

    network.__class__ = type(original.__name__, (original,), {"forward": forward})
    return network


def tensors_of(result: Any) -> list[Tensor]:
    """The floating-point tensors in a result. Those under a usual name for scores come first."""
    if isinstance(result, Tensor):
        return [result] if result.is_floating_point() else []
    if hasattr(result, "__dataclass_fields__") and not isinstance(result, Mapping):
        result = vars(result)
    if isinstance(result, Mapping):
        result = [result[key] for key in sorted(result, key=lambda key: key not in USUAL_KEYS)]
    parts = result if isinstance(result, tuple | list) else ()
    return [tensor for part in parts for tensor in tensors_of(part)]


class LogitFinder(TorchFunctionMode):
    """Remembers what each softmax was given, and lets `view` take channels-last maps."""

    def __init__(self) -> None:
        super().__init__()
        self.functions: set[str] = set()
        self.squashed: dict[int, tuple[Tensor, Tensor]] = {}  # holding a result keeps its id

    def logits_of(self, scores: Tensor) -> Tensor:
        return self.squashed[id(scores)][1] if id(scores) in self.squashed else scores

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.functions.add(getattr(func, "__name__", ""))
        if func is Tensor.view and not kwargs and not isinstance(args[-1], torch.dtype):
            func = Tensor.reshape
        result = func(*args, **(kwargs or {}))
        name = getattr(func, "__name__", "")
        if args and (name in SQUASHING or (name in FOLLOWING and id(args[0]) in self.squashed)):
            self.squashed[id(result)] = (result, self.logits_of(args[0]))
        return result
