"""A module that has learned keeps its weights. One that has not is trained from scratch."""

import pytest
import torch
from torch import nn
from torchvision import models

from convscope.adding.freshness import is_fresh
from tests.notebooks.conftest import Net


def plain(bias=True):
    layers = (
        nn.Conv2d(3, 8, 3, bias=bias),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(8 * 30 * 30, 10, bias),
    )
    return nn.Sequential(*layers)


NETWORKS = {
    "with norms": Net,
    "plain": plain,
    "without biases": lambda: plain(bias=False),
    "with its own initialisation": lambda: models.mobilenet_v2(width_mult=0.25, num_classes=10),
}


@pytest.mark.parametrize("make", NETWORKS.values(), ids=NETWORKS)
def test_one_step_of_training_shows_and_a_forward_pass_does_not(make):
    network = make()
    loss = nn.functional.cross_entropy(network(torch.rand(4, 3, 32, 32)), torch.arange(4))
    assert is_fresh(network)
    loss.backward()
    torch.optim.SGD(network.parameters(), 0.01).step()
    assert not is_fresh(network)


def test_a_new_head_on_learned_layers_is_not_fresh():
    network = Net()
    network.features[1].weight.data.uniform_(0.5, 1.5)
    assert not is_fresh(network)


def test_a_parameter_that_nothing_could_initialise_again_is_kept():
    network = Net()
    network.scale = nn.Parameter(torch.ones(3))
    assert not is_fresh(network)
