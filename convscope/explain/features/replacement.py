"""The test of redundancy that matters: can a channel's twin do its work?"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from convscope.data.dataset import DataSet
from convscope.errors import InputError
from convscope.explain.features.redundancy import IMAGES, Correlations, correlations_of
from convscope.explain.probing.layers import MapLayer, survey_of
from convscope.explain.probing.rewiring import afterwards, rewired
from convscope.model import Model
from convscope.progress import Progress, shared, silent
from convscope.tasks import task_of

SHARES = (0.05, 0.1, 0.2, 0.3, 0.5)
RANDOM_DRAWS = 3


@dataclass(frozen=True)
class Replacement:
    share: float  # of each layer's live channels
    accuracy: float  # with the most redundant ones replaced; for a detector, mAP50
    random_accuracies: tuple[float, ...]  # with random ones replaced, in the same way


def replacement_test(
    model: Model,
    data: DataSet,
    layer: str | None = None,
    progress: Progress = silent,
    *,
    shares: Sequence[float] = SHARES,
    scored_images: int | None = None,
) -> list[Replacement]:
    """Scores the network with ever more channels replaced, in one layer or in all at once.

    Twins are found on training images, and scored on validation. The first entry is the network
    as it is.
    """
    if (model.labels, model.blueprint.task) != (data.outline.classes, data.outline.task):
        raise InputError(
            f"`{model.blueprint.name}` does not know the classes of `{data.outline.name}`, so it "
            "has no accuracy there. Choose a run together with the data that it was trained on."
        )
    task = task_of(model.blueprint)
    scored = data.splits["val"].sample(scored_images or task.quick_validation)
    layers = [survey_of(model).layer(layer)] if layer else _with_weights(model)
    found = correlations_of(model, data.splits["train"].sample(IMAGES).images, layers=layers)
    random = np.random.default_rng(0)
    plans = [[list(islice(most_redundant(one), _count(one, max(shares)))) for one in found]]
    for _ in range(RANDOM_DRAWS):
        plans.append([random.permutation(np.flatnonzero(one.live)).tolist() for one in found])

    def accuracy(network: nn.Module) -> float:
        return task.evaluate(network, scored, model.preprocessing).value

    intact = accuracy(model.module)
    results = [Replacement(0, intact, (intact,) * RANDOM_DRAWS)]
    for share, part in shared(progress, shares):
        chosen, *controls = (
            accuracy(_replaced(model, found, plan, share)) for plan, _ in shared(part, plans)
        )
        results.append(Replacement(share, chosen, tuple(controls)))
    return results


def most_redundant(correlations: Correlations) -> Iterator[int]:
    """Yields one of the most similar pair that is left, again and again. Skips dead channels."""
    live = correlations.live.nonzero()[:, 0]
    pairs = live[torch.triu_indices(len(live), len(live), 1)]
    ranked = pairs[:, correlations.similarity[pairs[0], pairs[1]].argsort(descending=True)]
    gone: set[int] = set()
    for kept, twin in ranked.T.numpy():
        if kept not in gone and twin not in gone:
            gone.add(twin)
            yield int(twin)


def substitution(correlations: Correlations, channels: list[int]) -> Callable[[Tensor], Tensor]:
    """Rebuilds `channels` from the nearest ones that stay, scaled and shifted by least squares."""
    gone = torch.tensor(channels, dtype=torch.long)
    stays = correlations.live.index_fill(0, gone, False)
    twins = torch.where(stays, correlations.similarity[gone], -1).argmax(1)
    mean = correlations.mean.float()
    deviation = correlations.deviation
    scale = correlations.matrix[gone, twins] * deviation[gone] / deviation[twins]
    shift = mean[gone] - scale * mean[twins]

    def substitute(layer_output: Tensor) -> Tensor:
        output = layer_output.clone()
        maps = correlations.layer.as_maps(output)
        maps[:, gone] = maps[:, twins] * scale[:, None, None] + shift[:, None, None]
        return output

    return substitute


def _with_weights(model: Model) -> list[MapLayer]:
    """Leaves out joins and upsamplings, whose channels would be replaced twice over."""
    layers = survey_of(model).layers
    find = model.module.get_submodule
    return [layer for layer in layers if list(find(layer.name).parameters())] or layers


def _count(correlations: Correlations, share: float) -> int:
    live = int(correlations.live.sum())
    return min(round(share * live), max(0, live - 1))


def _replaced(
    model: Model, found: list[Correlations], plan: list[list[int]], share: float
) -> nn.Module:
    detours = {
        one.layer.name: afterwards(substitution(one, order[: _count(one, share)]))
        for one, order in zip(found, plan, strict=True)
    }
    return rewired(model.module, detours)
