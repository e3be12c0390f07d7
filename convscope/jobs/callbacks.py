"""The callbacks that a network trains with."""

from torch import nn

from convscope.data.dataset import DataSet
from convscope.explain.features.history import RedundancyHistory
from convscope.model import Blueprint
from convscope.training.callbacks import Callback
from convscope.training.condensation import Condensation, condensed_layers
from convscope.training.zeros import passage_pruning


def method_callbacks(network: nn.Module, fresh: bool) -> list[Callback]:
    """Those that the network's blocks need in order to learn as their papers say.

    Making them may change the network, so it comes before a checkpoint is loaded into it.
    """
    condensation = [Condensation(network, fresh)] if condensed_layers(network) else []
    return [*condensation, *passage_pruning(network)]


def watching_callbacks(blueprint: Blueprint, data: DataSet) -> list[Callback]:
    """Those that only record."""
    return [RedundancyHistory(blueprint, data)]
