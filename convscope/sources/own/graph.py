"""A graph of operators as a PyTorch module. Exported Python files hold this code too."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

GRAPH_INPUT = "images"
WEIGHT_POSITIONS = {"ConvInteger": 1, "MatMulInteger": 1, "QLinearConv": 3, "QLinearMatMul": 3}
TORCH_LAYERS = (
    "AdaptiveAvgPool2d AdaptiveMaxPool2d AvgPool2d BatchNorm1d BatchNorm2d Conv2d ELU Flatten GELU "
    "Hardswish Hardtanh Identity LayerNorm LeakyReLU Linear LocalResponseNorm LogSoftmax MaxPool2d "
    "Mish ReLU SiLU Sigmoid Softmax Softplus Tanh Upsample"
)


def concatenate(*parts: Tensor, dim: int) -> Tensor:
    """A stored part, such as a class token, is repeated for each image."""
    count = torch.broadcast_shapes(*(part.shape[:1] for part in parts))[0] if dim else 0
    return torch.cat([p.expand(count, *p.shape[1:]) if dim else p for p in parts], dim)


OPERATORS: dict[str, Callable[..., Any]] = {
    "Abs": torch.abs,
    "Add": torch.add,
    "Concat": concatenate,
    "Div": torch.div,
    "Erf": torch.erf,
    "Exp": torch.exp,
    "Float": Tensor.float,
    "Gather": lambda x, dim, index: x.select(dim, index),
    "HardSigmoid": lambda x, alpha, beta: (alpha * x + beta).clamp(0, 1),
    "Log": torch.log,
    "MatMul": torch.matmul,
    "Mul": torch.mul,
    "Neg": torch.neg,
    "PRelu": lambda x, slope: torch.where(x > 0, x, slope * x),
    "Pad": F.pad,
    "Pow": torch.pow,
    "Reciprocal": torch.reciprocal,
    "ReduceMax": torch.amax,
    "ReduceMean": torch.mean,
    "ReduceSum": torch.sum,
    "Reshape": torch.reshape,
    "Slice": lambda x, slices: x[tuple(slice(*each) for each in slices)],
    "Split": lambda x, sizes, dim: x.split(sizes, dim),
    "Sqrt": torch.sqrt,
    "Sub": torch.sub,
    "Sum": lambda *parts: functools.reduce(torch.add, parts),
    "Transpose": torch.permute,
}


class Graph(nn.Module):
    """Each node is a layer. Unless it is `batched`, it takes the images one at a time."""

    def __init__(self, nodes: list[dict[str, Any]], outputs: Sequence[str], batched: bool) -> None:
        super().__init__()
        self.wiring = [(node["name"], node["inputs"], node["outputs"]) for node in nodes]
        self.results = outputs
        self.batched = batched
        self.last_reader = {value: name for name, inputs, _ in self.wiring for value in inputs}
        for node in nodes:
            self.add_module(node["name"], layer_for(node))

    def forward(self, images: Tensor) -> Any:
        if self.batched or len(images) == 1:
            results = self.run(images)
        else:
            each = zip(*map(self.run, images.split(1)), strict=True)
            results = [torch.cat(parts) for parts in each]
        return results[0] if len(results) == 1 else tuple(results)

    def run(self, images: Tensor) -> list[Tensor]:
        values = {GRAPH_INPUT: images}
        for name, inputs, outputs in self.wiring:
            made = getattr(self, name)(*(values[value] for value in inputs))
            values.update(zip(outputs, [made] if isinstance(made, Tensor) else made, strict=False))
            for value in inputs:
                if self.last_reader[value] == name and value not in self.results:
                    values.pop(value, None)
        return [values[value] for value in self.results]


def layer_for(node: dict[str, Any]) -> nn.Module:
    operator = node["operator"]
    if operator in TORCH_LAYERS.split() and not node["opset"]:
        settings = {k: tuple(v) if isinstance(v, list) else v for k, v in node["settings"].items()}
        return getattr(nn, operator)(**settings)
    base = RuntimeOperator if node["opset"] else Operator
    return type(operator, (base,), {})(node)  # tables of layers show the name of the class


class Operator(nn.Module):
    """One of `OPERATORS`, some of whose operands may be stored."""

    def __init__(self, node: dict[str, Any]) -> None:
        super().__init__()
        self.node = node
        for position, dtype, shape in node["stored"]:
            tensor = torch.zeros(shape, dtype=getattr(torch, dtype))
            if tensor.is_floating_point() and tensor.numel() > 1:
                self.register_parameter(f"operand{position}", nn.Parameter(tensor))
            else:
                self.register_buffer(f"operand{position}", tensor)

    def forward(self, *inputs: Tensor) -> Any:
        operands = list(inputs)
        for position, *_ in self.node["stored"]:
            operands.insert(position, getattr(self, f"operand{position}"))
        return self.compute(operands)

    def compute(self, operands: list[Tensor]) -> Any:
        return OPERATORS[self.node["operator"]](*operands, **self.node["settings"])


class RuntimeOperator(Operator):
    """Any other standard operator, run by ONNX Runtime. No gradient passes through it."""

    def compute(self, operands: list[Tensor]) -> list[Tensor]:
        model = self.as_model(operands)
        if torch.compiler.is_exporting():
            return self.exported(operands, [meta_tensor(output) for output in model.graph.output])
        if operands[0].is_meta:
            return self.counted(operands, [meta_tensor(output) for output in model.graph.output])
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        arrays = {f"in{i}": operand.detach().cpu().numpy() for i, operand in enumerate(operands)}
        return [torch.from_numpy(made).to(operands[0].device) for made in session.run(None, arrays)]

    def exported(self, operands: list[Tensor], results: list[Tensor]) -> Any:
        return torch.onnx.ops.symbolic_multi_out(
            self.node["operator"],
            operands,
            self.node["settings"],
            dtypes=[result.dtype for result in results],
            shapes=[result.shape for result in results],
        )

    def counted(self, operands: list[Tensor], results: list[Tensor]) -> list[Tensor]:
        """Shows a counter of MACs a quantised layer's products, as one of matrices."""
        if self.node["operator"] in WEIGHT_POSITIONS:
            weight = operands[WEIGHT_POSITIONS[self.node["operator"]]]
            terms = weight[0].numel() if "Conv" in self.node["operator"] else weight.shape[-2]
            one = torch.empty(1, 1, device="meta")
            torch.mm(one.expand(results[0].numel(), terms), one.expand(terms, 1))
        return results

    def as_model(self, operands: list[Tensor]) -> Any:
        """This node alone, with the shapes of its outputs inferred."""
        from onnx import ValueInfoProto, helper, shape_inference

        inputs = []
        for index, operand in enumerate(operands):
            dtype = np.dtype(str(operand.dtype).removeprefix("torch."))
            kind = helper.np_dtype_to_tensor_dtype(dtype)
            sizes = [int(size) for size in operand.shape]
            inputs.append(helper.make_tensor_value_info(f"in{index}", kind, sizes))
        outputs = [ValueInfoProto(name=f"out{index}") for index in range(len(self.node["outputs"]))]
        reads, writes = ([value.name for value in values] for values in (inputs, outputs))
        node = helper.make_node(self.node["operator"], reads, writes)
        node.attribute.extend(
            helper.make_attribute(*item) for item in self.node["settings"].items()
        )
        graph = helper.make_graph([node], "node", inputs, outputs)
        opsets = [helper.make_opsetid("", self.node["opset"])]
        return shape_inference.infer_shapes(
            helper.make_model(graph, opset_imports=opsets, ir_version=10)
        )


def meta_tensor(value: Any) -> Tensor:
    """An empty tensor for an ONNX value. Its size must not depend on the data."""
    from onnx import helper

    described = value.type.tensor_type
    sizes = [dim.dim_value for dim in described.shape.dim]
    if not described.HasField("shape") or not all(sizes):
        raise ValueError("an operator's output has a size that depends on the data")
    dtype = getattr(torch, helper.tensor_dtype_to_np_dtype(described.elem_type).name)
    return torch.empty(sizes, dtype=dtype, device="meta")
