"""The runs that a network of separable branches gives rise to."""

from collections.abc import Iterator

from torch import nn

from convscope.data.dataset import DataSet
from convscope.jobs.protocol import Child
from convscope.model import Blueprint
from convscope.workspace import Run


def branch_runs(
    finished: Run, blueprint: Blueprint, network: nn.Module, data: DataSet
) -> Iterator[Child]:
    yield from ()
