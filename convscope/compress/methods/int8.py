"""Static INT8 quantisation by ONNX Runtime."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import onnx
import torch
from torch import Tensor

from convscope.compress.method import AfterTraining, Help, Inputs, register, require_weights
from convscope.errors import InputError, first_line
from convscope.export.onnx import INPUT_NAME, onnx_bytes
from convscope.model import Blueprint, Model
from convscope.tasks import task_of
from convscope.transforms import Quantisation


@register
class Int8(AfterTraining):
    title = "INT8"
    about = (
        "Stores and computes in 8 bits, by ONNX Runtime's static quantisation. The result can be "
        "compared and exported, but not explained."
    )
    saves = "size, time"
    order = 90
    record = Quantisation
    by_default = True

    int8: Annotated[bool, Help("INT8", "End by converting to INT8.", suggested=True)] = False

    def plan(self, blueprint: Blueprint, parent: Blueprint) -> Quantisation:
        require_weights(blueprint)
        return Quantisation()

    def convert(self, model: Model, inputs: Inputs) -> bytes:
        return quantise(model, inputs.batches)


class _CalibrationReader:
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
        content = onnx_bytes(model)
        before.write_bytes(content)
        if _has_fixed_batch(content):
            batches = torch.cat(list(batches)).split(1)
        in_float = (
            _box_decoding_nodes(content) if task_of(model.blueprint).onnx.float_decoding else []
        )
        try:
            quantize_static(
                before,
                after,
                _CalibrationReader(batches),
                per_channel=True,
                activation_type=QuantType.QUInt8,
                weight_type=QuantType.QInt8,
                reduce_range=True,  # or sums overflow on x86 processors without VNNI
                nodes_to_exclude=in_float,
            )
        except Exception as error:  # ONNX Runtime's errors have no common base
            reason = first_line(error)[:200]
            raise InputError(f"`{model.blueprint.name}` cannot be made INT8: {reason}") from None
        return _compact(onnx.load(after))


def _has_fixed_batch(content: bytes) -> bool:
    images = onnx.load_model_from_string(content).graph.input[0]
    return images.type.tensor_type.shape.dim[0].HasField("dim_value")


def _box_decoding_nodes(content: bytes) -> list[str]:
    """The nodes after the last convolutions. In 8 bits, a box's sides would jump by pixels."""
    convolved: set[str] = set()
    found = []
    for node in reversed(onnx.load_model_from_string(content).graph.node):
        if node.op_type == "Conv" or convolved.intersection(node.output):
            convolved.update(node.input)
        else:
            found.append(node.name)
    return found


def _compact(model: onnx.ModelProto) -> bytes:
    """Drops the quantiser's long names and noted shapes, which are much of a small file."""
    graph = model.graph
    names = {value.name: value.name for value in (*graph.input, *graph.output)} | {"": ""}

    def short(name: str) -> str:
        return names.setdefault(name, f"t{len(names)}")

    del graph.value_info[:]
    for tensor in graph.initializer:
        tensor.name = short(tensor.name)
    for node in graph.node:
        node.ClearField("name")
        node.input[:] = [short(name) for name in node.input]
        node.output[:] = [short(name) for name in node.output]
    return model.SerializeToString()


@contextmanager
def _quietly() -> Iterator[None]:
    """Hides the advice that the quantiser gives through the root logger."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
