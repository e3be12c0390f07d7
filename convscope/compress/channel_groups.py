"""Which channels must be pruned together, such as those that a shortcut adds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import torch

from convscope.internals.torch_pruning import Dependencies
from convscope.model import Blueprint


@dataclass(frozen=True)
class Member:
    layer: str
    is_output: bool  # whether the channels are those that the layer gives, or those that it reads
    indices: tuple[int, ...]  # in the order of the group's channels, as many for each


@dataclass(frozen=True)
class Group:
    root: str  # a layer whose outputs are the group's channels
    channels: int
    members: tuple[Member, ...]

    def indices_of(self, member: Member, channels: list[int]) -> list[int]:
        return torch.tensor(member.indices).view(self.channels, -1)[channels].flatten().tolist()

    def __hash__(self) -> int:
        return hash(self.root)


@lru_cache(maxsize=16)
def groups_of(blueprint: Blueprint) -> tuple[Group, ...]:
    """The groups that are safe to prune. They share no channel, and need no weights."""
    network = blueprint.skeleton(training=True)
    try:
        device = next(network.parameters()).device
        graph = Dependencies(network, torch.zeros(2, *blueprint.shape, device=device))
    except Exception:  # Torch-Pruning fails in many ways on a network that it cannot follow
        return ()
    return tuple(_groups(graph))


def _groups(graph: Dependencies) -> Iterator[Group]:
    taken: set[tuple[str, bool, int]] = set()
    for name, root, channels in graph.roots():
        if (name, True, 0) in taken:
            continue
        members = tuple(Member(*coupled) for coupled in graph.coupled(root))
        indices = {(m.layer, m.is_output, index) for m in members for index in m.indices}
        # Where a layer holds only some of the channels, its width would depend on the weights.
        is_whole = all(len(member.indices) % channels == 0 for member in members)
        if members and is_whole and taken.isdisjoint(indices):
            taken |= indices
            yield Group(name, channels, members)
