"""What the training loop asks of a task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import torch
from torch import Tensor, nn

from convscope.data.dataset import Split
from convscope.data.preprocessing import Preprocessing
from convscope.model import Blueprint
from convscope.tasks.order import Order


class Batch(Protocol):
    @property
    def images(self) -> Tensor: ...

    def __len__(self) -> int: ...

    def shards(self, count: int) -> Sequence[Self]: ...


# From a network's output and its batch, to the loss and a figure of merit from 0 to 1.
Objective = Callable[[Any, Any], tuple[Tensor, Tensor]]


@dataclass(frozen=True)
class Score:
    accuracy: float  # for a detector, mAP50
    loss: float
    more: Mapping[str, float] = field(default_factory=dict)


class LossOptions(Protocol):
    @property
    def smoothing(self) -> float: ...

    @property
    def loss(self) -> str: ...

    @property
    def branch_loss(self) -> bool: ...


class Task(Protocol):
    batches: type[Order[Any]]
    quick_validation: int  # images for a point of the validation curve
    smallest_shard: int  # images that are worth a core of their own

    def objective(self, blueprint: Blueprint, split: Split, options: LossOptions) -> Objective: ...

    def evaluate(
        self,
        network: nn.Module,
        split: Split,
        preprocessing: Preprocessing,
        device: torch.device | str = "cpu",
    ) -> Score: ...

    def results(self, val: Score, test: Score) -> dict[str, float]:
        """The scores as fields of a run."""
