"""Whether a heatmap can be believed."""

from dataclasses import dataclass
from statistics import fmean
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import nn

from convscope.explain.heatmaps.explainer import Explainer
from convscope.explain.heatmaps.explanation import Focus, Heatmap
from convscope.explain.overlay import stretched
from convscope.explain.probing.rewiring import restructurable
from convscope.model import Model
from convscope.progress import Progress, shared, silent

PERCENTILES = (20, 40, 60, 80)
RANDOM_MAPS = 3
STILL_ALIKE = 0.8


@dataclass(frozen=True)
class Faithfulness:
    """ROAD is a change in the class's probability, from −0.5 to 0.5, and higher is better.

    The other two are the map's rank correlation with the one that it becomes when weights are
    shuffled. A map that explains the weights changes with them.
    """

    road: float
    random_road: float
    last_layer_shuffled: float
    all_layers_shuffled: float

    @property
    def beats_random(self) -> bool:
        return self.road > self.random_road

    @property
    def follows_weights(self) -> bool:
        return max(self.last_layer_shuffled, self.all_layers_shuffled) < STILL_ALIKE

    def facts(self) -> list[tuple[str, str]]:
        return [
            ("ROAD", f"{100 * self.road:+.1f} points, random {100 * self.random_road:+.1f}"),
            ("last layer shuffled", f"correlation {self.last_layer_shuffled:.2f}"),
            ("all layers shuffled", f"correlation {self.all_layers_shuffled:.2f}"),
        ]


_checked: WeakKeyDictionary[Heatmap, Faithfulness] = WeakKeyDictionary()
_baselines: WeakKeyDictionary[Explainer, dict[object, float]] = WeakKeyDictionary()


def check(explainer: Explainer, heatmap: Heatmap, progress: Progress = silent) -> Faithfulness:
    if heatmap not in _checked:
        steps = (
            lambda part: road(explainer, heatmap, heatmap.values, part),
            lambda part: _random_road(explainer, heatmap, part),
            lambda part: _after_shuffling(explainer, heatmap, False, part),
            lambda part: _after_shuffling(explainer, heatmap, True, part),
        )
        _checked[heatmap] = Faithfulness(*(step(part) for step, part in shared(progress, steps)))
    return _checked[heatmap]


def road(
    explainer: Explainer, heatmap: Heatmap, values: np.ndarray, progress: Progress = silent
) -> float:
    """Returns the ROAD score that `values` get for the heatmap's class."""
    from convscope.explain.heatmaps import cams

    # Given a map with many zeros, the library would remove every pixel, and have none to fill from.
    ties = np.random.default_rng(0).random(values.size)
    ranks = np.lexsort((ties, values.ravel())).argsort().reshape(values.shape) / values.size
    replay = explainer.replay(heatmap.layer)
    return fmean(
        cams.road(replay, ranks.astype(np.float32), heatmap.targets[0], percentile)
        for percentile, _ in shared(progress, PERCENTILES)
    )


def _random_road(explainer: Explainer, heatmap: Heatmap, progress: Progress) -> float:
    """Scores random maps that are as coarse as the real one, so that like meets like."""
    known = _baselines.setdefault(explainer, {})
    key = heatmap.layer.sides, heatmap.targets
    if key not in known:
        height, width = heatmap.values.shape
        draws = np.random.default_rng(0).random((RANDOM_MAPS, *heatmap.layer.sides), np.float32)
        known[key] = fmean(
            road(explainer, heatmap, stretched(draw, (width, height)), part)
            for draw, part in shared(progress, list(draws))
        )
    return known[key]


def _after_shuffling(
    explainer: Explainer, heatmap: Heatmap, everywhere: bool, progress: Progress
) -> float:
    from scipy.stats import spearmanr

    scrambled = type(explainer)(shuffled(explainer.model, everywhere), explainer.image)
    focus = Focus(label=heatmap.targets[0])
    other = scrambled.heatmap(focus, heatmap.method, heatmap.layer.name, progress)
    if heatmap.blank or other.blank:
        return float(heatmap.blank and other.blank)
    return float(spearmanr(heatmap.values.ravel(), other.values.ravel()).statistic)


def shuffled(model: Model, everywhere: bool) -> Model:
    """Copies a model with the weights shuffled within every layer, or within the last."""
    network = restructurable(model.module)
    random = torch.Generator().manual_seed(0)
    weights = [
        (module, name, weight)
        for module in network.modules()
        for name, weight in module.named_parameters(recurse=False)
        if weight.ndim > 1
    ]
    for module, name, weight in weights if everywhere else weights[-1:]:
        order = torch.randperm(weight.numel(), generator=random, dtype=torch.int32)
        mixed = weight.flatten().index_select(0, order).view(weight.shape)
        module.register_parameter(name, nn.Parameter(mixed))
    return Model(model.blueprint, network, trained=False)
