"""Channel pruning: every group loses the same share, so the shapes are known beforehand."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from convscope.analysis.calls import module_calls
from convscope.compress.coupling import Group, groups_of
from convscope.compress.dependencies import Dependencies
from convscope.compress.ranking import by_redundancy
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.transforms import Narrowing, Ranking

FEWEST_CHANNELS = 2


def kept_of(width: int, share: float) -> int:
    """Kernels work on several channels at once, so an odd width is no faster than a round one."""
    step = next(step for step in (8, 4, 2, 1) if 4 * step <= width or step == 1)
    return min(width, max(FEWEST_CHANNELS, step * max(1, round(width * (1 - share) / step))))


def plan_narrowing(blueprint: Blueprint, share: float, ranking: Ranking) -> Narrowing:
    if not (groups := prunable_groups(blueprint)):
        raise InputError(
            f"No channel of `{blueprint.name}` can be removed: they are all split, shuffled, "
            "grouped, normalised together or picked by position. Try weight pruning or INT8."
        )
    return _narrowing(blueprint, groups, share, ranking)


@lru_cache(maxsize=16)
def prunable_groups(blueprint: Blueprint) -> tuple[Group, ...]:
    """Those that the network still runs without. A block may hold its width as a plain number."""

    def sound(groups: tuple[Group, ...]) -> tuple[Group, ...]:
        if not groups or runs_alike(blueprint, _narrowing(blueprint, groups, 0.5, "magnitude")):
            return groups
        half = len(groups) // 2
        return sound(groups[:half]) + sound(groups[half:]) if half else ()

    return sound(tuple(g for g in groups_of(blueprint) if g.channels > FEWEST_CHANNELS))


def runs_alike(blueprint: Blueprint, transform: Any) -> bool:
    """Whether it still gives outputs of the same shapes."""
    try:
        changed = module_calls(blueprint.transformed(transform))
    except (InputError, AttributeError):
        return False
    return changed[""][0].shapes == module_calls(blueprint)[""][0].shapes


def _narrowing(
    blueprint: Blueprint, groups: Sequence[Group], share: float, ranking: Ranking
) -> Narrowing:
    removed: Counter[tuple[str, bool]] = Counter()
    for group in groups:
        count = group.channels - kept_of(group.channels, share)
        for member in group.members:
            removed[member.layer, member.is_output] += count * len(member.places) // group.channels
    changes = []
    for name, layer in blueprint.skeleton(training=True).named_modules():
        if any(lost := (removed[name, False], removed[name, True])):
            inputs, outputs = (
                w - n if n else None for w, n in zip(_widths(layer), lost, strict=True)
            )
            changes.append((name, inputs, outputs))
    return Narrowing(share=share, ranking=ranking, changes=tuple(changes))


def _widths(layer: Any) -> tuple[int, int]:
    if hasattr(layer, "num_features"):
        return layer.num_features, layer.num_features
    return layer.weight.shape[1], layer.weight.shape[0]


def prune_channels(
    network: nn.Module, blueprint: Blueprint, narrowing: Narrowing, batches: Sequence[Tensor]
) -> None:
    """Cuts the least useful channels out of `network`, which is built from `blueprint`."""
    from torch_pruning.pruner.importance import GroupMagnitudeImportance

    groups, magnitude = prunable_groups(blueprint), GroupMagnitudeImportance()
    found = Dependencies(network, torch.zeros(2, *blueprint.shape))
    orders = [
        magnitude(found.group(network.get_submodule(group.root))).argsort(stable=True).tolist()
        for group in groups
    ]
    if narrowing.ranking == "redundancy":
        orders = by_redundancy(network, groups, orders, batches)
    doomed = {
        group: order[: group.channels - kept_of(group.channels, narrowing.share)]
        for group, order in zip(groups, orders, strict=True)
    }
    remove_channels(network, found, doomed)


def remove_channels(
    network: nn.Module, found: Dependencies, doomed: dict[Group, list[int]]
) -> None:
    """Each layer is cut once, since a cut would move the places of other groups' channels."""
    cuts: dict[tuple[str, bool], list[int]] = defaultdict(list)
    for group, channels in doomed.items():
        for member in group.members:
            cuts[member.layer, member.is_output] += group.places_of(member, channels)
    for (name, is_output), places in cuts.items():
        pruner = found.pruner(layer := network.get_submodule(name))
        (pruner.prune_out_channels if is_output else pruner.prune_in_channels)(layer, places)
