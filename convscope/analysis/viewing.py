"""An ONNX graph without weights, for Netron to draw.

PyTorch's exporter takes seconds and is not thread-safe. This graph is put together from traces
that are cached block by block, so it can follow every edit. It is for looking at, not running.
"""

from dataclasses import replace
from functools import lru_cache

from onnx import GraphProto, ModelProto, TensorProto, ValueInfoProto, helper

from convscope.analysis.calls import taking_input
from convscope.analysis.operations import Operation, Trace, Value, trace, trace_part
from convscope.architecture import Architecture, fit
from convscope.architecture.layers import INPUT, split_link
from convscope.model import Blueprint

OPSET = 20
# Where ONNX's name is not PyTorch's in CamelCase. Netron colours and explains nodes by name.
ONNX_NAMES = {
    "conv2d": "Conv",
    "batch_norm": "BatchNormalization",
    "layer_norm": "LayerNormalization",
    "group_norm": "GroupNormalization",
    "max_pool2d": "MaxPool",
    "avg_pool2d": "AveragePool",
    "lp_pool2d": "LpPool",
    "adaptive_avg_pool2d": "GlobalAveragePool",
    "adaptive_max_pool2d": "GlobalMaxPool",
    "linear": "Gemm",
    "cat": "Concat",
    "chunk": "Split",
    "view": "Reshape",
    "permute": "Transpose",
    "matmul": "MatMul",
    "mean": "ReduceMean",
    "hardswish": "HardSwish",
    "hardsigmoid": "HardSigmoid",
    "hardtanh": "Clip",
    "silu": "Swish",
    "interpolate": "Resize",
    "getitem": "Slice",
    "deform_conv2d": "DeformConv",
    "iadd": "Add",
}


@lru_cache(maxsize=16)
def viewing_graph(blueprint: Blueprint) -> bytes:
    if blueprint.architecture and not blueprint.reshapings:
        whole = _joined(blueprint.architecture)
    else:
        with taking_input(blueprint):
            whole = trace(blueprint.skeleton(), [blueprint.shape])
    model = ModelProto(ir_version=10, producer_name="Convscope")
    model.opset_import.add(version=OPSET)
    graph = model.graph
    graph.name = blueprint.name
    graph.input.extend(map(_described, whole.inputs))
    graph.output.extend(map(_described, whole.outputs))
    for operation in whole.operations:
        _add_node(graph, operation)
    for value in dict.fromkeys(v for op in whole.operations for v in op.inputs if v.stored):
        graph.initializer.add(name=value.name, dims=value.shape, data_type=TensorProto.FLOAT)
    return model.SerializeToString()


def onnx_name(kind: str) -> str:
    return ONNX_NAMES.get(kind, kind.title().replace("_", ""))


def _joined(architecture: Architecture) -> Trace:
    image = Value(INPUT, (1, *architecture.input))
    made: dict[str, tuple[Value, ...]] = {INPUT: (image,)}
    operations: list[Operation] = []
    for step in fit(architecture).require().inferring:
        values = tuple(made[name][port] for name, port in map(split_link, step.sources))
        for copy, part in enumerate(step.parts):
            prefix = f"{step.id}.{copy}" if len(step.parts) > 1 else step.id
            piece = _placed(trace_part(part), prefix, values)
            operations += piece.operations
            values = piece.outputs
        made[step.id] = values
    ends = (made[head.layer][0] for head in architecture.heads if not head.training_only)
    return Trace((image,), tuple(operations), tuple(ends))


def _placed(piece: Trace, prefix: str, inputs: tuple[Value, ...]) -> Trace:
    outer = dict(zip(piece.inputs, inputs, strict=True))

    def renamed(values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(outer.get(v) or Value(f"{prefix}.{v.name}", v.shape, v.stored) for v in values)

    operations = tuple(
        replace(
            op,
            module=f"{prefix}.{op.module}".rstrip("."),
            inputs=renamed(op.inputs),
            outputs=renamed(op.outputs),
        )
        for op in piece.operations
    )
    return Trace(inputs, operations, renamed(piece.outputs))


def _add_node(graph: GraphProto, operation: Operation) -> None:
    inputs = list(operation.inputs)
    if operation.kind == "batch_norm":  # ONNX lists scale and bias before the statistics
        inputs.sort(key=lambda value: (value.stored, "running" in value.name))
    kind = onnx_name(operation.kind)
    names = [value.name for value in inputs], [value.name for value in operation.outputs]
    node = graph.node.add(op_type=kind, input=names[0], output=names[1], name=operation.module)
    node.attribute.extend(helper.make_attribute(*item) for item in operation.settings.items())
    graph.value_info.extend(map(_described, operation.outputs))


def _described(value: Value) -> ValueInfoProto:
    return helper.make_tensor_value_info(value.name, TensorProto.FLOAT, value.shape)
