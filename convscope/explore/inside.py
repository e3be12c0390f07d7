"""A block's inner diagram with an image's real maps, derived from what the block does."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor, nn

from convscope.analysis.operations import Operation, Value
from convscope.explain.probing.layers import MapLayer
from convscope.explore.encoding import rounded, tiles
from convscope.explore.flow import variation
from convscope.explore.links import find_links, windows_of
from convscope.explore.recording import MOVING, RESHAPES, SPLITS, ValueRecorder, run_until
from convscope.explore.window import sliding_window
from convscope.internals.torch import tensors_in
from convscope.units import shape_text

MAPS_A_STEP = 4
MOST_UNMERGED = 4  # operations, in a block so short that each gets a picture
MOST_BARS = 128
MOST_WIRES = 32
IDLE = ("dropout", "dropout2d", "clone", "to", "float", "detach")
WORDS = dict.fromkeys(SPLITS, "split") | dict.fromkeys(RESHAPES, "reshape")
WORDS |= {
    "cat": "concatenate",
    "index_select": "select channels",
    "mul": "multiply",
    "iadd": "add",
    "relu": "ReLU",
    "relu6": "ReLU6",
    "hardtanh": "ReLU6",
    "silu": "SiLU",
    "gelu": "GELU",
    "leaky_relu": "leaky ReLU",
    "max_pool2d": "max pool",
    "avg_pool2d": "average pool",
    "adaptive_avg_pool2d": "average pool",
    "adaptive_max_pool2d": "max pool",
    "interpolate": "resize",
    "scaled_dot_product_attention": "attention",
    "multi_head_attention_forward": "attention",
}


@dataclass
class Step:
    """A few operations in a row, and the value that they give. An input has no operations."""

    value: Value
    maps: Tensor  # C × H × W
    operations: list[Operation] = field(default_factory=list)

    @property
    def only_moves(self) -> bool:
        return bool(self.operations) and all(one.kind in MOVING for one in self.operations)


def inside(network: nn.Module, batch: Tensor, name: str, layer: MapLayer | None) -> dict[str, Any]:
    """Runs a network up to a block, and describes each step inside that block."""
    recorder = ValueRecorder(network.get_submodule(name))
    inputs: list[Value] = []

    def record(block: nn.Module, *arguments: Any, **named: Any) -> None:
        given = tensors_in(arguments)
        inputs.extend(recorder.name(tensor, f"input{i}") for i, tensor in enumerate(given))
        with recorder:
            block(*arguments, **named)

    with torch.no_grad():
        run_until(network, batch, name, record)
    steps = _steps(recorder, inputs, layer)
    marked = {step.value: (step.value.name, tuple(step.maps.shape[1:])) for step in steps}
    links = find_links(recorder.operations, marked)
    # Steps of one width show the same channels, so that a sum can be compared with its terms.
    channels = {len(step.maps): _spread_channels(step.maps) for step in steps}
    described = []
    for step in steps:
        read = [link.source for link in links if link.target == step.value.name]
        sources = [one for source in read for one in steps if one.value.name == source]
        described.append(_described(step, sources, channels[len(step.maps)], recorder))
    return {"steps": described, "links": [link.as_data() for link in links]}


def _steps(recorder: ValueRecorder, inputs: Sequence[Value], layer: MapLayer | None) -> list[Step]:
    """Makes a step of each value that can be drawn. A norm or activation joins the step before."""
    operations = recorder.operations
    readers = Counter(value for operation in operations for value in operation.inputs)
    drawn = ((value, _as_maps(recorder.tensors[value], layer)) for value in inputs)
    steps = {value: Step(value, maps) for value, maps in drawn if maps is not None}
    undrawn: dict[Value, list[Operation]] = {}
    for operation in operations:
        read = [value for value in operation.inputs if not value.stored]
        earlier = [one for value in read for one in undrawn.get(value, ())]
        before = steps.get(read[0]) if len(read) == readers[read[0]] == 1 else None
        if before and _joins(operation, before, len(operations) <= MOST_UNMERGED):
            earlier = steps.pop(read[0]).operations
        for value in operation.outputs:
            maps = _as_maps(recorder.tensors[value], layer)
            if maps is None:
                undrawn[value] = [*earlier, operation]
            else:
                steps[value] = Step(value, maps, [*earlier, operation])
    return list(steps.values())


def _joins(operation: Operation, before: Step, short_block: bool) -> bool:
    if not before.operations:
        return False
    if operation.kind in IDLE or (operation.kind in RESHAPES and before.maps[0].numel() == 1):
        return True
    if operation.kind in RESHAPES:
        return before.operations[-1].kind in RESHAPES
    weighted = any(len(value.shape) > 1 for value in operation.inputs[1:])
    same_shape = operation.outputs[0].shape == before.value.shape
    cellwise = same_shape and not (weighted or windows_of(operation) or operation.kind in MOVING)
    is_join = sum(not value.stored for value in before.operations[-1].inputs) > 1
    return cellwise and not (short_block or is_join or before.only_moves)


def _as_maps(tensor: Tensor, layer: MapLayer | None) -> Tensor | None:
    """Views a value as C × H × W. A vector has maps of one cell."""
    shape = tensor.shape
    if shape[:1] != (1,) or not tensor.numel():
        return None
    if len(shape) == 4:
        last = layer is not None and shape[1:3] == layer.sides != shape[2:]
        return tensor[0].permute(2, 0, 1) if last else tensor[0]
    if len(shape) == 3 and layer and shape[1] == layer.cells + layer.class_tokens:
        return replace(layer, channels=shape[2], channels_last=True).as_maps(tensor)[0]
    return tensor.reshape(-1, 1, 1) if tensor.numel() == max(shape) else None


def _spread_channels(maps: Tensor) -> list[int]:
    """Picks the strongest map of each quarter, so that joined branches all appear."""
    strength = variation(maps.float())
    parts = torch.arange(len(maps)).tensor_split(min(MAPS_A_STEP, len(maps)))
    return [int(part[strength[part].argmax()]) for part in parts]


def _described(
    step: Step, sources: list[Step], channels: list[int], recorder: ValueRecorder
) -> dict[str, Any]:
    words = [_in_words(one) for one in step.operations if one.kind not in IDLE]
    title, *then = list(dict.fromkeys(words)) or ["unchanged" if step.operations else "input"]
    data: dict[str, Any] = {"name": step.value.name, "shape": tuple(step.maps.shape), "then": then}
    if step.maps[0].numel() == 1:
        data["bars"] = rounded(step.maps.flatten()[:MOST_BARS])
    else:
        data["tiles"] = tiles(step.maps, channels)
    if step.only_moves and (wires := _wires(step, sources, recorder)):
        data["wires"] = wires
        if title == "reshape" and wires != sorted(wires):
            title = "shuffle channels"
    if convolution := next((one for one in step.operations if one.kind == "conv2d"), None):
        maps = recorder.tensors[convolution.outputs[0]][0]
        shown = channels if len(maps) == len(step.maps) else [0]
        strongest = shown[int(variation(maps[shown]).argmax())]
        data["window"] = sliding_window(convolution, recorder.tensors, strongest)
    return data | {"title": title}


def _in_words(operation: Operation) -> str:
    words = WORDS.get(operation.kind, operation.kind.replace("_", " "))
    windows = windows_of(operation)
    if not windows:
        return words
    if operation.kind == "conv2d":
        grouped = operation.settings.get("groups", 1) > 1
        depthwise = operation.inputs[1].shape[1] == 1
        words = ("depthwise" if depthwise else "grouped conv") if grouped else "conv"
    stride = f", stride {windows[0].stride}" if windows[0].stride > 1 else ""
    return f"{words} {shape_text([window.kernel for window in windows])}{stride}"


def _wires(step: Step, sources: list[Step], recorder: ValueRecorder) -> list[list[float]]:
    """For some channels: the source's number, and the channel's place before and after, 0 to 1."""
    ids = recorder.channel_ids
    if not all(one.value in ids and len(one.value.shape) == 4 for one in (step, *sources)):
        return []
    offered = [
        (number, channel)
        for number, source in enumerate(sources)
        for channel in ids[source.value][0, :, 0, 0].tolist()
    ]
    places = {channel: (number, place) for place, (number, channel) in enumerate(offered)}
    taken = ids[step.value][0, :, 0, 0].tolist()
    if len(set(taken)) != len(taken) or len(taken) != len(step.maps):
        return []
    every = len(taken) // MOST_WIRES | 1  # odd, so that it takes from both of two shuffled groups
    return [
        [places[channel][0], (places[channel][1] + 0.5) / len(offered), (place + 0.5) / len(taken)]
        for place, channel in enumerate(taken)
        if place % every == 0 and channel in places
    ]
