"""A task owns its metrics, recipe defaults, batches, loss and decoding.

Each is a package here. Its `__init__` holds an `INFO` that needs no PyTorch, so that listing runs
is quick, and its module `task` holds the `TASK`.
"""

import pkgutil
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from convscope.model import Blueprint
    from convscope.tasks.protocol import Task


@dataclass(frozen=True)
class Metric:
    """A score from 0 to 1. A run keeps it as `test_KEY`."""

    key: str
    title: str
    ranks: bool = True  # whether runs can be ordered by it alone


@dataclass(frozen=True)
class TaskInfo:
    noun: str  # for one of its networks
    metrics: tuple[Metric, ...]  # the first is the main one, which validation tracks
    training_metric: str  # the title of what the training curve shows beside the loss
    starter: str  # a small network from the gallery
    usual_data: str  # a built-in data set that needs no download
    unsupported: tuple[str, ...]  # the options of a recipe that it refuses
    unused: tuple[str, ...] = ()  # those that have no effect on it

    @property
    def main_metric(self) -> Metric:
        return self.metrics[0]

    @property
    def rankings(self) -> dict[str, str]:
        """The titles of the metrics that rank runs, by key."""
        return {metric.key: metric.title for metric in self.metrics if metric.ranks}


@cache
def task_infos() -> dict[str, TaskInfo]:
    names = (module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)
    return {name: import_module(f"{__name__}.{name}").INFO for name in names}


def task_named(name: str) -> "Task":
    return import_module(f"{__name__}.{name}.task").TASK


def task_of(blueprint: "Blueprint") -> "Task":
    return task_named(blueprint.task)
