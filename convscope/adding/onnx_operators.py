"""What each ONNX operator is in PyTorch. Those that are not here are left to ONNX Runtime.

Newer operator sets take as inputs what older ones took as attributes, under the same names, so a
`Call` holds both alike.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from onnx import TensorProto

FLOATS = (TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.DOUBLE)  # all are run in float32
LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Call:
    operator: str
    inputs: tuple[str, ...]
    arguments: dict[str, Any]  # attributes and constant inputs
    varying: tuple[bool, ...]  # whether each input depends on the images
    shape: tuple[int, ...]  # of the first input
    result: tuple[int, ...]  # the shape of the first output
    output_count: int

    def get(self, name: str, default: Any = None) -> Any:
        """An argument as plain numbers."""
        return np.asarray(self.arguments[name]).tolist() if name in self.arguments else default


@dataclass(frozen=True)
class Translation:
    """A layer of `Graph`. Without `operands`, it takes the result of the step before."""

    operator: str
    settings: dict[str, Any] = field(default_factory=dict)
    weights: dict[str, np.ndarray] = field(default_factory=dict)
    operands: tuple[str, ...] = ()


Steps = list[Translation]
LAYERS = {
    "Dropout": "Identity",
    "HardSwish": "Hardswish",
    "Identity": "Identity",
    "Mish": "Mish",
    "Relu": "ReLU",
    "Sigmoid": "Sigmoid",
    "Softplus": "Softplus",
    "Swish": "SiLU",
    "Tanh": "Tanh",
}
ARITHMETIC = "Abs Add Div Erf Exp Log MatMul Mul Neg PRelu Pow Reciprocal Sqrt Sub Sum"


def translate(call: Call) -> Steps:
    """The layers that do what a node does. None, if it has no translation."""
    takes_constants = call.varying[0] and not any(call.varying[1:])
    if call.operator in LAYERS:
        return [Translation(LAYERS[call.operator])]
    rule = RULES.get(call.operator) if takes_constants else None
    if steps := rule(call) if rule else []:
        return steps
    if call.operator == "Concat":
        return [Translation("Concat", {"dim": call.get("axis")}, operands=call.inputs)]
    if call.operator in ARITHMETIC.split():
        return [Translation(call.operator, operands=call.inputs)]
    return []


def _one(operator: str, **settings: Any) -> Steps:
    return [Translation(operator, settings)]


def _window(call: Call, kernel: list[int]) -> tuple[list[int], list[int], list[int]]:
    """The strides, and the padding before and after, along height and width."""
    strides = call.get("strides", [1, 1])
    mode = call.get("auto_pad", "NOTSET")
    if not mode.startswith("SAME"):
        pads = call.get("pads", [0] * 4)
        return strides, pads[:2], pads[2:]
    axes = zip(
        call.shape[2:], call.result[2:], kernel, strides, call.get("dilations", [1, 1]), strict=True
    )
    totals = [max(0, (out - 1) * s + (k - 1) * d + 1 - size) for size, out, k, s, d in axes]
    smaller = [total // 2 for total in totals]
    larger = [total - total // 2 for total in totals]
    return (strides, smaller, larger) if mode == "SAME_UPPER" else (strides, larger, smaller)


def _padded(before: list[int], after: list[int], value: float) -> tuple[Steps, list[int]]:
    """PyTorch's layers pad both sides alike, so any other padding is a step of its own."""
    if before == after:
        return [], before
    return _one("Pad", pad=[before[1], after[1], before[0], after[0]], value=value), [0, 0]


def _conv(call: Call) -> Steps:
    weight = call.arguments["W"]
    if weight.ndim != 4:
        return []
    kernel = list(weight.shape[2:])
    strides, before, after = _window(call, kernel)
    steps, padding = _padded(before, after, 0)
    settings = {
        "in_channels": call.shape[1],
        "out_channels": len(weight),
        "kernel_size": kernel,
        "stride": strides,
        "padding": padding,
        "dilation": call.get("dilations", [1, 1]),
        "groups": call.get("group", 1),
        "bias": "B" in call.arguments,
    }
    return [*steps, Translation("Conv2d", settings, _weights(call, weight="W", bias="B"))]


def _max_pool(call: Call) -> Steps:
    if len(call.shape) != 4 or call.output_count > 1:
        return []
    kernel = call.get("kernel_shape")
    strides, before, after = _window(call, kernel)
    steps, padding = _padded(before, after, -LARGEST)
    window = {"kernel_size": kernel, "stride": strides, "padding": padding}
    others = {"dilation": call.get("dilations", [1, 1]), "ceil_mode": bool(call.get("ceil_mode"))}
    return [*steps, *_one("MaxPool2d", **window, **others)]


def _average_pool(call: Call) -> Steps:
    if len(call.shape) != 4:
        return []
    kernel = call.get("kernel_shape")
    strides, before, after = _window(call, kernel)
    counts_padding = bool(call.get("count_include_pad"))
    covers_all = all(
        k - b >= size for k, b, size in zip(kernel, before, call.shape[2:], strict=True)
    )
    if covers_all and call.result[2:] == (1, 1) and not counts_padding:
        return _one("AdaptiveAvgPool2d", output_size=1)
    if before != after and not counts_padding:
        return []
    steps, padding = _padded(before, after, 0)
    window = {"kernel_size": kernel, "stride": strides, "padding": padding}
    others = {"count_include_pad": counts_padding, "ceil_mode": bool(call.get("ceil_mode"))}
    return [*steps, *_one("AvgPool2d", **window, **others)]


def _linear(weight: np.ndarray, bias: np.ndarray | None) -> Steps:
    outputs, inputs = weight.shape
    settings = {"in_features": inputs, "out_features": outputs, "bias": bias is not None}
    weights = {"weight": weight}
    if bias is not None:
        weights["bias"] = np.broadcast_to(bias.reshape(-1), outputs)
    return [Translation("Linear", settings, weights)]


def _gemm(call: Call) -> Steps:
    if call.get("transA"):
        return []
    weight = call.arguments["B"] if call.get("transB") else call.arguments["B"].T
    bias = call.get("beta", 1) * call.arguments["C"] if "C" in call.arguments else None
    return _linear(call.get("alpha", 1) * weight, bias)


def _matmul(call: Call) -> Steps:
    return _linear(call.arguments["B"].T, None) if call.arguments["B"].ndim == 2 else []


def _batch_norm(call: Call) -> Steps:
    operator = "BatchNorm2d" if len(call.shape) == 4 else "BatchNorm1d"
    settings = {"num_features": call.shape[1], "eps": call.get("epsilon", 1e-5)}
    weights = _weights(call, weight="scale", bias="B", running_mean="mean", running_var="var")
    weights |= _weights(call, running_mean="input_mean", running_var="input_var")
    return [Translation(operator, settings, weights)]


def _layer_norm(call: Call) -> Steps:
    shape = list(call.shape[call.get("axis", -1) :])
    settings = {"normalized_shape": shape, "eps": call.get("epsilon", 1e-5)}
    settings["bias"] = "B" in call.arguments
    return [Translation("LayerNorm", settings, _weights(call, weight="Scale", bias="B"))]


def _reshape(call: Call) -> Steps:
    """The batch is taken to lead, whatever size the file fixed for it."""
    if call.result == (call.shape[0], math.prod(call.shape[1:])) and len(call.shape) > 1:
        return _one("Flatten")
    return _one("Reshape", shape=[-1, *call.result[1:]])


def _reduce(call: Call) -> Steps:
    axes = sorted(axis % len(call.shape) for axis in call.get("axes", []))
    keeps = bool(call.get("keepdims", 1))
    if call.operator == "ReduceMean" and axes == [2, 3] and len(call.shape) == 4:
        return _one("AdaptiveAvgPool2d", output_size=1) + ([] if keeps else _one("Flatten"))
    return _one(call.operator, dim=axes, keepdim=keeps) if axes else []


def _pad(call: Call) -> Steps:
    pads = np.zeros((2, len(call.shape)), int)
    pads[:, call.get("axes", slice(None))] = np.reshape(call.get("pads"), (2, -1))
    sizes = pads.T[::-1].ravel().tolist()
    mode = call.get("mode", "constant")
    if mode == "constant":
        return _one("Pad", pad=sizes, value=call.get("constant_value", call.get("value", 0)))
    modes = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}
    return [] if any(sizes[4:]) else _one("Pad", pad=sizes[:4], mode=modes[mode])


def _slice(call: Call) -> Steps:
    starts = call.get("starts")
    axes = call.get("axes", range(len(starts)))
    steps = call.get("steps", [1] * len(starts))
    slices: list[list[int | None]] = [[None] for _ in call.shape]
    for axis, *bounds in zip(axes, starts, call.get("ends"), steps, strict=True):
        if call.result[axis] != call.shape[axis]:
            slices[axis] = bounds
    return _one("Slice", slices=slices) if min(steps) > 0 else []


def _split(call: Call) -> Steps:
    axis = call.get("axis", 0)
    return _one("Split", sizes=call.get("split", call.result[axis]), dim=axis)


def _gather(call: Call) -> Steps:
    index = call.get("indices")
    return _one("Gather", dim=call.get("axis", 0), index=index) if isinstance(index, int) else []


def _resize(call: Call) -> Steps:
    if len(call.shape) != 4 or call.shape[:2] != call.result[:2]:
        return []
    size = list(call.result[2:])
    mode = call.get("mode", "nearest")
    if mode == "nearest":
        return _one("Upsample", size=size, mode="nearest")
    aligned = call.get("coordinate_transformation_mode") == "align_corners"
    return _one("Upsample", size=size, mode=f"bi{mode}", align_corners=aligned)


def _softmax(call: Call) -> Steps:
    """Older operator sets had another default axis, which for class scores is the same."""
    is_scores = math.prod(call.shape[2:]) == 1
    return _one(call.operator, dim=call.get("axis", 1 if is_scores else -1))


def _local_response_norm(call: Call) -> Steps:
    factors = {"alpha": call.get("alpha", 1e-4), "beta": call.get("beta", 0.75)}
    return _one("LocalResponseNorm", size=call.get("size"), k=call.get("bias", 1), **factors)


def _weights(call: Call, **names: str) -> dict[str, np.ndarray]:
    return {own: call.arguments[name] for own, name in names.items() if name in call.arguments}


RULES: dict[str, Callable[[Call], Steps]] = {
    "AveragePool": _average_pool,
    "BatchNormalization": _batch_norm,
    "Cast": lambda c: _one("Float") if c.get("to") in FLOATS else [],
    "Clip": lambda c: _one(
        "Hardtanh", min_val=c.get("min", -LARGEST), max_val=c.get("max", LARGEST)
    ),
    "Conv": _conv,
    "Elu": lambda c: _one("ELU", alpha=c.get("alpha", 1)),
    "Gather": _gather,
    "Gelu": lambda c: _one("GELU", approximate=c.get("approximate", "none")),
    "Gemm": _gemm,
    "GlobalAveragePool": lambda c: _one("AdaptiveAvgPool2d", output_size=1),
    "GlobalMaxPool": lambda c: _one("AdaptiveMaxPool2d", output_size=1),
    "HardSigmoid": lambda c: _one(
        "HardSigmoid", alpha=c.get("alpha", 0.2), beta=c.get("beta", 0.5)
    ),
    "LRN": _local_response_norm,
    "LayerNormalization": _layer_norm,
    "LeakyRelu": lambda c: _one("LeakyReLU", negative_slope=c.get("alpha", 0.01)),
    "MatMul": _matmul,
    "MaxPool": _max_pool,
    "Pad": _pad,
    "Resize": _resize,
    "Slice": _slice,
    "Split": _split,
    "Transpose": lambda c: _one("Transpose", dims=c.get("perm", [*range(len(c.shape))][::-1])),
    **dict.fromkeys(["Flatten", "Reshape", "Squeeze", "Unsqueeze"], _reshape),
    **dict.fromkeys(["ReduceMax", "ReduceMean", "ReduceSum"], _reduce),
    **dict.fromkeys(["LogSoftmax", "Softmax"], _softmax),
}
