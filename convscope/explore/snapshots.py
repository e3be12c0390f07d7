"""A small network's weights at a few moments of its training."""

from typing import Any

import safetensors.torch
import torch
from pydantic import Base64Bytes, Field
from torch import Tensor, nn

from convscope.errors import InputError
from convscope.explore.encoding import as_text
from convscope.model import Blueprint, Model, weights_of
from convscope.validation import Frozen

MOMENTS = (0, 0.03, 0.1, 0.3, 0.6)
MOST_VALUES = 500_000
FILE = "snapshots.json"
SCALE = ":scale"


class SnapshotRecorder:
    """A training callback. It keeps nothing of a network that has more than `MOST_VALUES`."""

    name = FILE.removesuffix(".json")

    def __init__(self) -> None:
        self.state: Any = {"moments": []}

    def __call__(self, progress: float, network: nn.Module) -> None:
        moments = self.state["moments"]
        last = moments[-1]["progress"] if moments else -1
        if progress < 1 and any(last < due <= progress for due in MOMENTS) and is_small(network):
            moment = {"progress": progress, "weights": as_text(_packed(weights_of(network)))}
            self.state = {"moments": [*moments, moment]}


def is_small(network: nn.Module) -> bool:
    return sum(map(Tensor.numel, network.state_dict().values())) <= MOST_VALUES


class Snapshot(Frozen):
    progress: float = Field(ge=0, lt=1)
    weights: Base64Bytes

    def model(self, blueprint: Blueprint) -> Model:
        try:
            return Model.from_weights(blueprint, _unpacked(self.weights))
        except (KeyError, RuntimeError, safetensors.SafetensorError):
            raise InputError("This run's weights from during its training are damaged.") from None


class Snapshots(Frozen):
    """What the recorder wrote."""

    moments: tuple[Snapshot, ...] = Field(default=(), max_length=len(MOMENTS))


def _packed(weights: dict[str, Tensor]) -> bytes:
    """Rounds each filter to 8 bits, with a scale of its own. That takes a quarter of the space."""
    packed = dict(weights)
    for name, weight in weights.items():
        if weight.ndim > 1 and weight.is_floating_point():
            scale = weight.abs().amax(tuple(range(1, weight.ndim)), keepdim=True) / 127
            packed[name] = (weight / scale).nan_to_num(0, 0, 0).round().to(torch.int8)
            packed[name + SCALE] = scale
    return safetensors.torch.save(packed)


def _unpacked(content: bytes) -> bytes:
    packed = safetensors.torch.load(content)
    scaled = (name.removesuffix(SCALE) for name in packed if name.endswith(SCALE))
    weights = {name: packed[name] * packed[name + SCALE] for name in scaled}
    return safetensors.torch.save(packed | weights)
