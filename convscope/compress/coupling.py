"""Which channels must go together, such as those that a shortcut adds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch

from convscope.compress.dependencies import Dependencies, mixes_channels
from convscope.model import Blueprint


@dataclass(frozen=True)
class Member:
    layer: str
    is_output: bool  # whether the channels are those that the layer gives, or those that it reads
    places: tuple[int, ...]  # in the order of the group's channels, as many for each


@dataclass(frozen=True)
class Group:
    root: str  # a layer whose outputs are the group's channels
    channels: int
    members: tuple[Member, ...]

    def places_of(self, member: Member, channels: list[int]) -> list[int]:
        return torch.tensor(member.places).view(self.channels, -1)[channels].flatten().tolist()


@lru_cache(maxsize=16)
def groups_of(blueprint: Blueprint) -> tuple[Group, ...]:
    """Those that are safe to cut. They share no channel, and do not depend on the weights."""
    network, images = (
        blueprint.skeleton(training=True),
        torch.zeros(2, *blueprint.shape, device="meta"),
    )
    try:
        found = Dependencies(network, images)
    except Exception:  # Torch-Pruning fails in many ways on a network that it cannot follow
        return ()
    return tuple(_groups(found))


def _groups(found: Dependencies) -> Iterator[Group]:
    taken: set[tuple[str, bool, int]] = set()
    for root, name in found.names.items():
        if not mixes_channels(root) or root not in found.graph.module2node:
            continue
        if (name, True, 0) in taken:
            continue
        items, count = found.group(root).items, found.graph.get_out_channels(root)
        if any(item.dep.target in found.unsafe for item in items):
            continue
        if any(item.dep.target.grad_fn in found.ends and not _reads(found, item) for item in items):
            continue  # these are the classes
        members = dict.fromkeys(
            _member(found, item) for item in items if item.dep.target.module in found.names
        )
        places = {(m.layer, m.is_output, place) for m in members for place in m.places}
        # Where a layer holds only some of the channels, its width would depend on the weights.
        if not places & taken and all(len(m.places) % count == 0 for m in members):
            taken |= places
            yield Group(name, count, tuple(members))


def _reads(found: Dependencies, item: Any) -> bool:
    gives = found.graph.is_out_channel_pruning_fn(item.dep.handler)
    return mixes_channels(item.dep.target.module) and not gives


def _member(found: Dependencies, item: Any) -> Member:
    places = (place for _, place in sorted(zip(item.root_idxs, item.idxs, strict=True)))
    return Member(found.names[item.dep.target.module], not _reads(found, item), tuple(places))
