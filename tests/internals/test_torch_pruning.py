"""Each fails if Torch-Pruning or autograd changes a private part that channel pruning leans on."""

import torch
from torch import nn

from convscope.internals.torch_pruning import Dependencies


class Joined(nn.Module):
    def __init__(self, between=torch.relu):
        super().__init__()
        self.between = between
        self.left = nn.Conv2d(3, 2, 1)
        self.right = nn.Conv2d(3, 3, 1)
        self.norm = nn.BatchNorm2d(5)
        self.head = nn.Linear(5 * 4, 7)

    def forward(self, x):
        joined = torch.cat([self.left(x), self.between(self.right(x))], 1)
        return self.head(self.norm(joined).flatten(1))


def graph_of(network):
    return Dependencies(network.eval(), torch.zeros(2, 3, 2, 2))


def test_channels_are_followed_through_a_concatenation_and_a_flattening():
    network = Joined()
    graph = graph_of(network)
    assert [(name, width) for name, _, width in graph.roots()] == [
        ("left", 2),
        ("right", 3),
        ("head", 7),
    ]
    assert set(graph.coupled(network.right)) == {
        ("right", True, (0, 1, 2)),
        ("norm", True, (2, 3, 4)),
        ("head", False, tuple(range(8, 20))),
    }
    assert graph.coupled(network.head) == []


def test_an_operation_that_moves_channels_ends_the_search():
    network = Joined(lambda x: x.roll(1, 1))
    graph = graph_of(network)
    assert graph.coupled(network.right) == [] and graph.coupled(network.left)


def test_the_weakest_channel_is_ranked_first_and_one_layer_is_cut():
    network = Joined()
    nn.init.ones_(network.head.weight)
    network.right.weight.data = torch.tensor([2.0, 0.1, 1]).view(3, 1, 1, 1).repeat(1, 3, 1, 1)
    graph = graph_of(network)
    assert graph.by_magnitude(network.right) == [1, 2, 0]
    graph.prune(network.right, [1], outputs=True)
    assert network.right.weight[:, 0].flatten().tolist() == [2, 1]
    assert network.norm.num_features == 5
