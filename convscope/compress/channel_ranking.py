"""Orders channels by how much they repeat others."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

import torch
from torch import Tensor, nn

from convscope.compress.channel_groups import Group, Member
from convscope.explain.features.redundancy import Correlations
from convscope.explain.probing.layers import MapLayer


def by_redundancy(
    network: nn.Module,
    groups: Sequence[Group],
    weakest_first: Sequence[list[int]],
    batches: Sequence[Tensor],
) -> list[list[int]]:
    """For each group, its channels in the order in which they should go.

    Channels are compared where later layers read them, since that is where they will be missed.
    """
    by_group = [
        {
            member: Correlations(MapLayer(member.layer, group.channels, (1, 1)))
            for member in group.members
            if not member.is_output
        }
        for group in groups
    ]
    with ExitStack() as hooks, torch.no_grad():
        for member, correlations in (pair for readers in by_group for pair in readers.items()):
            layer = network.get_submodule(member.layer)
            hooks.enter_context(
                layer.register_forward_pre_hook(partial(_record, member, correlations))
            )
        for batch in batches:
            network(batch)
    return [
        most_redundant_first(list(readers.values()), order) if readers else order
        for readers, order in zip(by_group, weakest_first, strict=True)
    ]


def _record(member: Member, correlations: Correlations, _: nn.Module, given: tuple[Tensor]) -> None:
    maps = given[0][:, list(member.indices)]
    correlations.add(maps.reshape(len(maps), correlations.layer.channels, -1, 1))


def most_redundant_first(seen: Sequence[Correlations], weakest_first: list[int]) -> list[int]:
    """Dead channels, and then again and again the weaker of the two that are most alike.

    A channel's twin is thereby kept, which ranking each by its nearest correlation would not do.
    """
    live = torch.stack([c.live for c in seen]).any(0)
    order = [channel for channel in weakest_first if not live[channel]]
    left = [channel for channel in weakest_first if live[channel]]
    similarity = torch.stack([c.similarity for c in seen]).mean(0)[left][:, left]
    # Row by row, each channel's similarity to the stronger ones. The strongest goes last.
    similarity = similarity.masked_fill(torch.ones_like(similarity).tril().bool(), -1)
    nearest, twin = similarity.max(1) if left else (torch.empty(0), torch.empty(0))
    gone = torch.zeros(len(left), dtype=torch.bool)
    for _ in left:
        weaker = int(nearest.masked_fill(gone, -2).argmax())
        order.append(left[weaker])
        gone[weaker] = True
        similarity[:, weaker] = -1
        lost_twin = twin == weaker
        nearest[lost_twin], twin[lost_twin] = similarity[lost_twin].max(1)
    return order
