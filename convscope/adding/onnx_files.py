"""Translates an ONNX classifier into PyTorch layers, and checks them against ONNX Runtime."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError
from onnx import ModelProto, NodeProto, ValueInfoProto, helper, numpy_helper
from onnx.checker import ValidationError
from onnx.inliner import inline_local_functions
from torch import Tensor, nn

from convscope.adding.onnx_operators import FLOATS, Call, Translation, translate
from convscope.errors import InputError, first_line
from convscope.sources.own.adapting import tensors_of
from convscope.sources.own.graph import GRAPH_INPUT, Graph
from convscope.sources.own.origins import MAX_NODES, GraphOrigin, Node
from convscope.transforms.runtime import onnx_session
from convscope.units import shape_text
from convscope.validation import located

Shape = tuple[int, int, int]
USUAL_SIDE = 224
TOLERANCE = 1e-3  # of the largest score
ROUNDED_TOLERANCE = 0.05  # for quantised files, and those in half precision
MEASURING = ("Shape", "Size")  # their results do not depend on what an image shows
BRANCHING = ("If", "Loop", "Scan")
STANDARD = ("", "ai.onnx")
RESERVED = {GRAPH_INPUT, *dir(Graph([], (), batched=True))}


@dataclass(frozen=True)
class OnnxImport:
    origin: GraphOrigin
    network: nn.Module
    shape: Shape
    size_is_stated: bool
    metadata: dict[str, Any]  # `labels` and `preprocessing`, in a file that Convscope exported

    @property
    def runtime_operators(self) -> list[str]:
        return sorted({node.operator for node in self.origin.nodes if node.opset})


def import_onnx(path: Path, shape: Shape | None) -> OnnxImport:
    """`shape` is needed only where the file leaves the size open."""
    with located(prefix=f"`{path.name}` cannot be added. "):
        model = _read(path)
        feed = _Feed.of(model, shape)
        images = torch.rand(2 * feed.batch, *feed.shape, generator=torch.Generator().manual_seed(0))
        outputs = [o.name for o in model.graph.output if o.type.tensor_type.elem_type in FLOATS]
        nodes = _computing(model, feed.name, outputs)
        values, expected = _run(model, feed, images, nodes, outputs)
        translator = _Translator(model, feed, nodes, values, outputs)
        is_half = any(value.dtype == np.float16 for value in values.values())
        for batched in (True, False):
            origin = translator.origin(batched)
            network = origin.create().eval()
            network.load_state_dict(translator.weights, strict=False)
            rounds = is_half or any(node.opset for node in origin.nodes)
            if _agrees(network, images, expected, ROUNDED_TOLERANCE if rounds else TOLERANCE):
                return OnnxImport(
                    origin, network, feed.shape, feed.size_is_stated, _metadata(model)
                )
        raise InputError(
            "Its translation into PyTorch does not give ONNX Runtime's scores. Export it with a "
            "batch of one, or add the PyTorch code and weights that it was made from."
        )


@dataclass(frozen=True)
class _Feed:
    """The file's input."""

    name: str
    batch: int
    shape: Shape
    channels_last: bool
    size_is_stated: bool
    dtype: np.dtype

    @classmethod
    def of(cls, model: ModelProto, given: Shape | None) -> "_Feed":
        stored = {tensor.name for tensor in model.graph.initializer}
        inputs = [value for value in model.graph.input if value.name not in stored]
        kind = inputs[0].type.tensor_type if len(inputs) == 1 else None
        if not kind or len(kind.shape.dim) != 4 or kind.elem_type not in FLOATS:
            raise InputError("It must have one input, which is a batch of images as floats.")
        batch, *sizes = (max(0, dim.dim_value) for dim in kind.shape.dim)
        channels_last = sizes[2] in (1, 3) and sizes[0] not in (1, 3)
        stated = [sizes[2], *sizes[:2]] if channels_last else sizes
        usual = given or (3, USUAL_SIDE, USUAL_SIDE)
        channels, height, width = (own or other for own, other in zip(stated, usual, strict=True))
        shape = (channels, height, width)
        if given not in (None, shape):
            raise InputError(f"It takes only {shape_text(shape)}. Leave the input out.")
        dtype = helper.tensor_dtype_to_np_dtype(kind.elem_type)
        return cls(inputs[0].name, batch or 1, shape, channels_last, all(stated), dtype)

    def array(self, images: Tensor) -> np.ndarray:
        laid_out = images.permute(0, 2, 3, 1) if self.channels_last else images
        return np.ascontiguousarray(laid_out.numpy(), self.dtype)


def _read(path: Path) -> ModelProto:
    try:
        model = onnx.load_model(path, format="protobuf")
    except ValidationError:
        raise InputError(
            f"Its weights are in another file, such as `{path.name}.data`, which must be beside it."
        ) from None
    except (DecodeError, ValueError):
        raise InputError("It is damaged, or is not an ONNX file.") from None
    if not model.graph.node:
        raise InputError("It is damaged, or is not an ONNX file.")
    if len(model.graph.node) > MAX_NODES:
        raise InputError(f"It has more than {MAX_NODES:,} nodes, which is the limit.")
    return inline_local_functions(model) if model.functions else model


def _in_order(model: ModelProto) -> list[NodeProto]:
    """The nodes, each after those that it reads. Some converters append theirs at the end."""
    waiting = list(model.graph.node)
    unmade = {name for node in waiting for name in node.output if name}
    ordered = []
    while waiting:
        ready = (index for index, node in enumerate(waiting) if unmade.isdisjoint(node.input))
        ordered.append(waiting.pop(next(ready, 0)))  # ONNX Runtime will refuse a cycle
        unmade.difference_update(ordered[-1].output)
    return ordered


def _computing(model: ModelProto, images: str, outputs: list[str]) -> list[NodeProto]:
    """The nodes between the images and the outputs. All others make constants."""
    varying = {images}
    nodes = []
    for node in _in_order(model):
        reads_images = varying.intersection(node.input) and node.op_type not in MEASURING
        if reads_images or node.op_type in BRANCHING:  # a branch has inputs that it does not list
            varying.update(node.output)
            nodes.append(node)
    needed = set(outputs)
    kept = []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    for node in kept:
        if node.op_type in BRANCHING or node.domain not in STANDARD:
            raise InputError(
                f"It uses `{node.op_type[:40]}`, which is a branch, a loop or not standard. "
                "Export it from before any optimisation for one runtime."
            )
    if not kept:
        raise InputError("It gives no scores as floats.")
    return kept[::-1]


def _run(
    model: ModelProto, feed: _Feed, images: Tensor, nodes: list[NodeProto], outputs: list[str]
) -> tuple[dict[str, np.ndarray], list[Tensor]]:
    """Every value that the nodes use for one batch, and the outputs for all the images."""
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    first, second = map(feed.array, images.split(feed.batch))
    values[feed.name] = first
    used = {name for node in nodes for name in (*node.input, node.output[0]) if name}
    inner = sorted((used | set(outputs)) - values.keys())
    stated = {output.name for output in model.graph.output}
    model.graph.output.extend(ValueInfoProto(name=name) for name in inner if name not in stated)
    try:
        session = onnx_session(model.SerializeToString(), threads=1)
        values.update(zip(inner, session.run(inner, {feed.name: first}), strict=True))
        others = session.run(outputs, {feed.name: second})
    except Exception as error:  # ONNX Runtime's errors have no common base
        reason = first_line(error)[:300]
        raise InputError(
            f"ONNX Runtime cannot run it on {shape_text(feed.shape)}: {reason}"
        ) from None
    pairs = zip(outputs, others, strict=True)
    return values, [torch.tensor(np.stack([values[name], other])) for name, other in pairs]


class _Translator:
    def __init__(
        self,
        model: ModelProto,
        feed: _Feed,
        nodes: list[NodeProto],
        values: dict[str, np.ndarray],
        outputs: list[str],
    ) -> None:
        self.weights: dict[str, Tensor] = {}
        self._nodes: list[Node] = []
        self._values = values
        self._opset = next(o.version for o in model.opset_import if o.domain in STANDARD)
        self._names = {feed.name: GRAPH_INPUT}  # ours for each value that depends on the images
        if feed.channels_last:
            turned = Translation("Transpose", {"dims": [0, 2, 3, 1]}, operands=(feed.name,))
            self._add(turned, "", [feed.name])
        for node in nodes:
            if not self._adds_bias(node, nodes):
                self._translate(node)
        self._outputs = tuple(self._names[name] for name in outputs if name in self._names)

    def origin(self, batched: bool) -> GraphOrigin:
        return GraphOrigin(nodes=tuple(self._nodes), outputs=self._outputs, batched=batched)

    def _translate(self, node: NodeProto) -> None:
        attributes = {a.name: _plain(helper.get_attribute_value(a)) for a in node.attribute}
        formal = onnx.defs.get_schema(node.op_type, self._opset).inputs
        constants = {
            parameter.name: self._values[name]
            for parameter, name in zip(formal, node.input, strict=False)
            if name and name not in self._names
        }
        call = Call(
            node.op_type,
            tuple(node.input),
            attributes | constants,
            varying=tuple(name in self._names for name in node.input),
            shape=self._values[node.input[0]].shape,
            result=self._values[node.output[0]].shape,
            output_count=len(node.output),
        )
        if steps := translate(call):
            previous = None
            for number, step in enumerate(steps, 1):
                outputs = (
                    list(node.output) if number == len(steps) else [f"{node.output[0]}:{number}"]
                )
                self._add(step, node.name, outputs, previous or node.input[0])
                previous = outputs[0]
        elif any(later and not name for name, later in pairwise(node.input)):
            raise InputError(f"Its `{node.op_type}` has settings that cannot be translated.")
        else:
            step = Translation(node.op_type, attributes, operands=tuple(filter(None, node.input)))
            self._add(step, node.name, list(node.output), opset=self._opset)

    def _adds_bias(self, node: NodeProto, nodes: list[NodeProto]) -> bool:
        """Folds `Add` into the linear layer just before it, as TensorFlow writes them apart."""
        last = self._nodes[-1] if self._nodes else None
        if node.op_type != "Add" or not last or last.operator != "Linear" or last.settings["bias"]:
            return False
        varying, constant = sorted(node.input, key=lambda name: name not in self._names)
        is_bias = (
            constant not in self._names
            and self._values[constant].size == self._values[varying].shape[-1]
        )
        readers = sum(varying in other.input for other in nodes)
        if not is_bias or readers > 1 or self._names[varying] != last.name:
            return False
        self._nodes[-1] = last.model_copy(update={"settings": last.settings | {"bias": True}})
        self.weights[f"{last.name}.bias"] = torch.tensor(self._values[constant]).flatten()
        self._names[node.output[0]] = last.name
        return True

    def _add(
        self,
        step: Translation,
        label: str,
        outputs: list[str],
        first: str = "",
        opset: int | None = None,
    ) -> None:
        name = self._free_name(label, step.operator)
        operands = step.operands or (first,)
        weights = dict(step.weights)
        stored = []
        for position, operand in enumerate(operands):
            if operand not in self._names:
                array = self._values[operand]
                array = array.astype(np.float32) if array.dtype.kind == "f" else array
                weights[f"operand{position}"] = array
                stored.append((position, array.dtype.name, array.shape))
        inputs = tuple(self._names[operand] for operand in operands if operand in self._names)
        made = (name, *(f"{name}:{index}" for index in range(1, len(outputs))))
        in_attention = self._is_in_attention(step.operator, operands, outputs[0])
        self._names.update(zip(outputs, made, strict=True))
        self.weights |= {f"{name}.{key}": torch.tensor(array) for key, array in weights.items()}
        node = Node(
            name=name,
            operator=step.operator,
            inputs=inputs,
            outputs=made,
            settings=step.settings,
            stored=tuple(stored),
            opset=opset,
            in_attention=in_attention,
        )
        self._nodes.append(node)

    def _is_in_attention(self, operator: str, operands: tuple[str, ...], output: str) -> bool:
        """Rows of tokens that gain a dimension are split into heads, until they lose it again."""
        if operator == "Conv2d" or np.ndim(self._values.get(output, 0)) < 4:
            return False
        varying = [operand for operand in operands if operand in self._names]
        splits = operator == "Reshape" and np.ndim(self._values.get(varying[0], 0)) == 3
        makers = {self._names[operand].partition(":")[0] for operand in varying}
        return splits or makers <= {node.name for node in self._nodes if node.in_attention}

    def _free_name(self, label: str, operator: str) -> str:
        """The file's own name for a node, as far as a module can have it."""
        name = re.sub(r"\W+", "_", label, flags=re.ASCII).strip("_")[-80:]
        is_usable = name.isidentifier() and name not in RESERVED
        if is_usable and all(name != node.name for node in self._nodes):
            return name
        return f"{operator}__{len(self._nodes) + 1}"


def _plain(value: Any) -> Any:
    return value.decode() if isinstance(value, bytes) else value


def _agrees(network: nn.Module, images: Tensor, expected: list[Tensor], tolerance: float) -> bool:
    with suppress(Exception), torch.no_grad():  # a wrong translation may fail in any way
        for own, other in zip(tensors_of(network(images)), expected, strict=True):
            if not (own.flatten() - other.flatten()).abs().max() <= tolerance * other.abs().max():
                return False
        return True
    return False


def _metadata(model: ModelProto) -> dict[str, Any]:
    found = {}
    for entry in model.metadata_props:
        with suppress(ValueError):
            found[entry.key] = json.loads(entry.value)
    return found
