"""What the engine asks of a task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
import torch
from torch import Tensor, nn

from convscope.architecture import Shape
from convscope.data.dataset import Split
from convscope.data.preprocessing import Preprocessing
from convscope.model import Blueprint
from convscope.recipe import Recipe
from convscope.tasks.recipe_defaults import DataSize, Setting
from convscope.tasks.sampler import Sampler

if TYPE_CHECKING:
    from onnx import GraphProto


class Batch(Protocol):
    @property
    def images(self) -> Tensor: ...

    def __len__(self) -> int: ...

    def shards(self, count: int) -> Sequence[Self]: ...


# From a network's output and its batch, to the loss and a figure of merit from 0 to 1.
Objective = Callable[[Any, Any], tuple[Tensor, Tensor]]


@dataclass(frozen=True)
class Score:
    loss: float
    metrics: Mapping[str, float]  # by key, in the order of the task's `INFO`
    hits: np.ndarray | None = None  # whether each image is right, where a task can say

    @property
    def value(self) -> float:
        """The task's main metric."""
        return next(iter(self.metrics.values()))


@dataclass(frozen=True)
class OnnxForm:
    """How a task's networks are written as ONNX."""

    outputs: tuple[str, ...]
    steps: tuple[str, ...]  # how to read the outputs, for the file's metadata
    wrap: Callable[[nn.Module], nn.Module] = lambda network: network
    finish: Callable[["GraphProto"], None] = lambda graph: None
    # From the shape of the network's first output and its classes, to those of the file's.
    shapes: Callable[[Shape, int], list[Shape]] = lambda first, classes: [first]
    float_decoding: bool = False  # whether INT8 must spare what follows the last convolutions


class Task(Protocol):
    sampler: type[Sampler[Any]]
    onnx: OnnxForm
    quick_validation: int  # images for a point of the validation curve
    smallest_shard: int  # images that are worth a core of their own

    def require_outputs(self, blueprint: Blueprint) -> None:
        """Refuses a network whose outputs are not those that the task reads."""

    def adapt_recipe(self, recipe: Recipe, setting: Setting) -> Recipe:
        """Fills in the options that the user left alone."""

    def recovery_epochs(self, size: DataSize, macs: int) -> int:
        """How long a network of this cost trains after it has been compressed."""

    def objective(self, blueprint: Blueprint, split: Split, recipe: Recipe) -> Objective: ...

    def require_teachable(self, teacher: Blueprint, student: Blueprint) -> None:
        """Refuses a student whose outputs cannot be compared with the teacher's."""

    def distillation_loss(self, student: Any, teacher: Any, temperature: float) -> Tensor:
        """How far one network's outputs are from another's."""

    def evaluate(
        self,
        network: nn.Module,
        split: Split,
        preprocessing: Preprocessing,
        device: torch.device | str = "cpu",
    ) -> Score: ...
