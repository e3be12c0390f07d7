"""Structured pruning: whole channels are removed. The shapes are known beforehand."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from convscope.analysis.summary import summarise
from convscope.compress.channel_groups import Group, groups_of
from convscope.compress.channel_ranking import by_redundancy
from convscope.compress.channel_widths import (
    CLOSE,
    FEWEST_CHANNELS,
    MOST_PRUNED,
    SHARES,
    Widths,
    uniform_widths,
    widened,
)
from convscope.compress.method import (
    SHARE,
    BeforeTraining,
    Help,
    Inputs,
    Method,
    keeps_output_shapes,
    register,
    require_dense,
)
from convscope.errors import InputError
from convscope.internals.torch_pruning import Dependencies
from convscope.model import Blueprint
from convscope.transforms.records import MAX_LAYERS, LayerName, Reshaping, Share, Width, percent
from convscope.units import count_text

Ranking = Literal["magnitude", "redundancy"]
Change = tuple[LayerName, Width | None, Width | None]


def narrow(network: nn.Module, name: str, inputs: int | None, outputs: int | None) -> None:
    """Leaves a layer fewer channels. A width of None stays as it is."""
    layer: Any = network.get_submodule(name)
    if isinstance(layer, nn.Conv2d) and layer.groups == 1:
        layer.in_channels = fewer(layer.in_channels, inputs)
        layer.out_channels = fewer(layer.out_channels, outputs)
    elif isinstance(layer, nn.Conv2d) and layer.groups == layer.in_channels == layer.out_channels:
        layer.groups = layer.in_channels = layer.out_channels = fewer(layer.groups, outputs)
    elif isinstance(layer, nn.Linear):
        layer.in_features = fewer(layer.in_features, inputs)
        layer.out_features = fewer(layer.out_features, outputs)
    elif isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
        layer.num_features = fewer(layer.num_features, outputs)
    else:
        raise ValueError(f"a {type(layer).__name__} like this cannot lose channels")
    for key in ("weight", "bias", "running_mean", "running_var"):
        tensor = getattr(layer, key, None)
        if tensor is not None:
            kept = tensor.detach()[:outputs]
            kept = (kept[:, :inputs] if kept.dim() > 1 else kept).clone()
            setattr(layer, key, nn.Parameter(kept) if isinstance(tensor, nn.Parameter) else kept)


def fewer(width: int, wanted: int | None) -> int:
    if wanted is not None and wanted > width:
        raise ValueError(f"it has {width} channels, so it cannot keep {wanted}")
    return wanted or width


class PrunedChannels(Reshaping):
    """Each layer's new widths. One that stays is None, so that colours and classes can change."""

    change = narrow
    kind: Literal["channels"] = "channels"
    share: Share
    ranking: Ranking
    changes: tuple[Change, ...] = Field(max_length=MAX_LAYERS)

    def __str__(self) -> str:
        by = " by redundancy" if self.ranking == "redundancy" else ""
        return f"{percent(self.share)} of channels pruned{by}"


@register
class ChannelPruning(BeforeTraining):
    title = "Prune channels"
    about = "Makes layers narrower. Channels that a shortcut adds go together."
    saves = "size, MACs, time"
    order = 10
    record = PrunedChannels
    by_default = True

    channels: Annotated[
        float,
        Field(ge=0, le=MOST_PRUNED),
        Help("Channels removed", "The share of each layer's channels to remove.", SHARE, 0.4),
    ] = 0
    max_macs: Annotated[
        int | None,
        Field(ge=1),
        Help("MACs, at most", "A budget of MACs, in place of a share.", "N", lambda s: s.macs // 2),
    ] = None
    max_params: Annotated[
        int | None,
        Field(ge=1),
        Help("Parameters, at most", "A budget of parameters.", "N", lambda s: s.params // 2),
    ] = None
    rank_by: Annotated[
        Ranking,
        Help(
            "Ranked by",
            "Magnitude removes the channels with the smallest weights, and redundancy those that "
            "repeat another.",
            "HOW",
        ),
    ] = "magnitude"

    @property
    def has_budget(self) -> bool:
        return bool(self.max_macs or self.max_params)

    def check(self, others: Sequence[Method]) -> None:
        if self.has_budget and self.channels:
            raise InputError("A budget decides how many channels go. Give a share or a budget.")

    def plan(self, blueprint: Blueprint, parent: Blueprint) -> PrunedChannels:
        require_dense(blueprint)
        if self.has_budget and self._budget_used(blueprint) <= 1:
            raise InputError(
                f"`{blueprint.name}` is within that budget already: {_costs(blueprint)}."
            )
        groups = prunable_groups(blueprint)
        if not groups:
            raise InputError(
                f"No channel of `{blueprint.name}` can be removed: they are all split, shuffled, "
                "grouped, normalised together or picked by position. Try weight pruning or INT8."
            )
        if self.has_budget:
            return self._within_budget(blueprint, groups)
        widths = uniform_widths(groups, self.channels)
        transform = _transform(blueprint, widths, self.channels, self.rank_by)
        if not transform.changes:
            raise InputError(
                f"{percent(self.channels)} rounds to no channel in any layer of "
                f"`{blueprint.name}`. Ask for a larger share."
            )
        return transform

    def _within_budget(self, blueprint: Blueprint, groups: Sequence[Group]) -> PrunedChannels:
        """Takes the smallest share that meets the budget, and gives back what it overshoots."""

        def pruned(widths: Widths) -> Blueprint:
            return blueprint.transformed(_transform(blueprint, widths))

        def budget_used(widths: Widths) -> float:
            return self._budget_used(pruned(widths))

        def fits(share: float) -> bool:
            return budget_used(uniform_widths(groups, share)) <= 1

        if not fits(MOST_PRUNED):
            smallest = pruned(uniform_widths(groups, MOST_PRUNED))
            raise InputError(
                f"Pruning cannot bring `{blueprint.name}` within that budget. With "
                f"{percent(MOST_PRUNED)} of its channels gone, it has {_costs(smallest)}. "
                "Raise the budget, or distil it into a smaller network."
            )
        share = SHARES[bisect_left(SHARES, True, key=fits)]
        uniform = uniform_widths(groups, share)
        widths = widened(uniform, budget_used)
        if widths != uniform:
            kept = sum(widths.values()) / sum(group.channels for group in groups)
            share = max(SHARES[0], round(1 - kept, 2))
        return _transform(blueprint, widths, share, self.rank_by)

    def _budget_used(self, blueprint: Blueprint) -> float:
        """The cost as a share of the budget, or of the tighter of two."""
        summary = summarise(blueprint)
        limits = ((summary.macs, self.max_macs), (summary.params, self.max_params))
        return max(cost / limit for cost, limit in limits if limit)

    def remark(self, result: Blueprint) -> str:
        if not self.has_budget or self._budget_used(result) >= CLOSE:
            return ""
        return (
            f"It uses only {percent(self._budget_used(result))} of the budget, since one more "
            "channel in any layer would exceed it."
        )

    def apply(self, network: nn.Module, transform: PrunedChannels, inputs: Inputs) -> None:
        prune_channels(network, inputs.blueprint, transform, inputs.batches)


def _costs(blueprint: Blueprint) -> str:
    summary = summarise(blueprint)
    return f"{count_text(summary.macs)} MACs and {count_text(summary.params)} parameters"


@lru_cache(maxsize=16)
def prunable_groups(blueprint: Blueprint) -> tuple[Group, ...]:
    """The groups that the network still runs without. A block may hold its width as a number."""

    def prunable(groups: tuple[Group, ...]) -> tuple[Group, ...]:
        halved = _transform(blueprint, uniform_widths(groups, 0.5))
        if keeps_output_shapes(blueprint, halved):
            return groups
        half = len(groups) // 2
        return prunable(groups[:half]) + prunable(groups[half:]) if half else ()

    return prunable(tuple(g for g in groups_of(blueprint) if g.channels > FEWEST_CHANNELS))


def _transform(
    blueprint: Blueprint, widths: Widths, share: float = 0.5, ranking: Ranking = "magnitude"
) -> PrunedChannels:
    """The layers' widths that follow from the groups'. The share is only a label."""
    lost_inputs: Counter[str] = Counter()
    lost_outputs: Counter[str] = Counter()
    for group, width in widths.items():
        for member in group.members:
            lost = lost_outputs if member.is_output else lost_inputs
            lost[member.layer] += (group.channels - width) * len(member.indices) // group.channels
    changes = []
    for name, (inputs, outputs) in _layer_widths(blueprint).items():
        new_inputs = inputs - lost_inputs[name] if lost_inputs[name] else None
        new_outputs = outputs - lost_outputs[name] if lost_outputs[name] else None
        if new_inputs or new_outputs:
            changes.append((name, new_inputs, new_outputs))
    return PrunedChannels(share=share, ranking=ranking, changes=tuple(changes))


@lru_cache(maxsize=16)
def _layer_widths(blueprint: Blueprint) -> dict[str, tuple[int, int]]:
    """The input and output channels of each layer that can lose some."""
    widths = {}
    for name, layer in blueprint.skeleton(training=True).named_modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            widths[name] = layer.num_features, layer.num_features
        elif isinstance(layer, nn.Conv2d | nn.Linear):
            widths[name] = layer.weight.shape[1], layer.weight.shape[0]
    return widths


def prune_channels(
    network: nn.Module, blueprint: Blueprint, transform: PrunedChannels, batches: Sequence[Tensor]
) -> None:
    """Removes the least useful channels from `network`, which is built from `blueprint`."""
    widths = {name: outputs for name, _, outputs in transform.changes if outputs}
    groups = [group for group in prunable_groups(blueprint) if group.root in widths]
    graph = Dependencies(network, torch.zeros(2, *blueprint.shape))
    orders = [graph.by_magnitude(network.get_submodule(group.root)) for group in groups]
    if transform.ranking == "redundancy":
        orders = by_redundancy(network, groups, orders, batches)
    removed = {
        group: order[: group.channels - widths[group.root]]
        for group, order in zip(groups, orders, strict=True)
    }
    remove_channels(network, graph, removed)


def remove_channels(
    network: nn.Module, graph: Dependencies, removed: dict[Group, list[int]]
) -> None:
    """Cuts each layer once, since a cut would shift the indices of other groups' channels."""
    cuts: dict[tuple[str, bool], list[int]] = defaultdict(list)
    for group, channels in removed.items():
        for member in group.members:
            cuts[member.layer, member.is_output] += group.indices_of(member, channels)
    for (name, is_output), indices in cuts.items():
        graph.prune(network.get_submodule(name), indices, outputs=is_output)
