"""Checks an ONNX file from elsewhere before ONNX Runtime is given it."""

import math
from collections.abc import Sequence

import onnx
from google.protobuf.message import DecodeError
from onnx import AttributeProto, ModelProto, TensorProto, ValueInfoProto
from onnx.checker import ValidationError
from onnx.shape_inference import InferenceError

from convscope.errors import InputError

Shape = Sequence[int]
MAX_NODES = 50_000
PLAIN_ATTRIBUTES = (
    AttributeProto.FLOAT,
    AttributeProto.INT,
    AttributeProto.STRING,
    AttributeProto.FLOATS,
    AttributeProto.INTS,
    AttributeProto.TENSOR,
)
DAMAGED = "Its INT8 network is damaged. Export it again."


def vet(content: bytes, shape: Shape, outputs: Sequence[Shape], most_values: int) -> None:
    """Refuses a file that is unsafe to run, or that does not turn `shape` into `outputs`.

    It may use only standard operators, no loops, no other files, and at most `most_values` numbers
    in all its tensors together.
    """
    try:
        model = onnx.load_model_from_string(content)
    except DecodeError:
        raise InputError(DAMAGED) from None
    if not _is_self_contained(model):
        raise InputError("Its INT8 network holds loops, unknown operators or links to files.")
    graph = _with_shapes(model).graph
    shapes = {value.name: _sizes(value) for value in (*graph.value_info, *graph.output)}
    ends = [graph.input[0], *graph.output[: len(outputs)]]
    if [_sizes(end) for end in ends] != [[1, *sizes] for sizes in (shape, *outputs)]:
        raise InputError("Its INT8 network does not fit its images or classes. Export it again.")
    for node in graph.node:  # it gives a row of three for at most every score
        scores = shapes.get(node.input[1]) if node.op_type == "NonMaxSuppression" else None
        if scores:
            shapes[node.output[0]] = [*scores, 3]
    made = [shapes.get(name) for node in graph.node for name in node.output if name]
    sizes = [*made, *(list(tensor.dims) for tensor in graph.initializer)]
    if sum(math.inf if s is None else abs(math.prod(s)) for s in sizes) > most_values:
        raise InputError("Its INT8 network may need far more memory than its description says.")


def _is_self_contained(model: ModelProto) -> bool:
    graph = model.graph
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    tensors = [*graph.initializer, *(attribute.t for attribute in attributes)]
    return (
        len(graph.node) <= MAX_NODES
        and not (model.functions or graph.sparse_initializer)
        and all(node.domain == "" for node in graph.node)
        and all(attribute.type in PLAIN_ATTRIBUTES for attribute in attributes)
        and all(tensor.data_location == TensorProto.DEFAULT for tensor in tensors)
    )


def _with_shapes(model: ModelProto) -> ModelProto:
    """Infers every shape for one image. Those that the file states are not believed."""
    graph = model.graph
    try:
        onnx.checker.check_model(model)
        (images,) = graph.input
        images.type.tensor_type.shape.dim[0].dim_value = 1
        del graph.value_info[:]
        for output in graph.output:
            output.type.tensor_type.ClearField("shape")
        return onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True)
    except (ValidationError, InferenceError, ValueError, IndexError):
        raise InputError(DAMAGED) from None


def _sizes(value: ValueInfoProto) -> list[int] | None:
    tensor = value.type.tensor_type
    known = tensor.HasField("shape") and all(d.HasField("dim_value") for d in tensor.shape.dim)
    return [d.dim_value for d in tensor.shape.dim] if known else None
