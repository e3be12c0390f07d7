"""Static INT8 quantisation by ONNX Runtime. It exports, so only workers call this."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from torch import Tensor

from convscope.errors import InputError, first_line
from convscope.export.onnx import INPUT_NAME, onnx_bytes
from convscope.model import Model


class _Calibration:
    def __init__(self, batches: Sequence[Tensor]) -> None:
        self._feeds = ({INPUT_NAME: batch.contiguous().numpy()} for batch in batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def quantise(model: Model, batches: Sequence[Tensor]) -> bytes:
    """An ONNX file whose activations have the ranges that they reach on `batches`."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from onnxruntime.quantization import QuantType, quantize_static

    with TemporaryDirectory() as folder, _quietly():
        before, after = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        before.write_bytes(content := onnx_bytes(model))
        in_float = _decoding(content) if model.blueprint.task == "detection" else []
        try:
            quantize_static(
                before, after, _Calibration(batches), per_channel=True,
                activation_type=QuantType.QUInt8, weight_type=QuantType.QInt8,
                reduce_range=True,  # or sums overflow on x86 processors without VNNI
                nodes_to_exclude=in_float,
            )  # fmt: skip
        except Exception as error:  # ONNX Runtime's errors have no common base
            reason = first_line(error)[:200]
            raise InputError(f"`{model.blueprint.name}` cannot be made INT8: {reason}") from None
        return _compact(onnx.load(after))


def _decoding(content: bytes) -> list[str]:
    """The nodes after the last convolutions. In 8 bits, a box's sides would jump by pixels."""
    convolved, found = set[str](), []
    for node in reversed(onnx.load_model_from_string(content).graph.node):
        if node.op_type == "Conv" or convolved.intersection(node.output):
            convolved.update(node.input)
        else:
            found.append(node.name)
    return found


def _compact(model: onnx.ModelProto) -> bytes:
    """The quantiser's long names and noted shapes would be much of a small network's file."""
    graph = model.graph
    names = {value.name: value.name for value in (*graph.input, *graph.output)} | {"": ""}

    def short(name: str) -> str:
        return names.setdefault(name, f"t{len(names)}")

    del graph.value_info[:]
    for tensor in graph.initializer:
        tensor.name = short(tensor.name)
    for node in graph.node:
        node.ClearField("name")
        node.input[:], node.output[:] = [*map(short, node.input)], [*map(short, node.output)]
    return model.SerializeToString()


@contextmanager
def _quietly() -> Iterator[None]:
    """The quantiser advises through the root logger."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
