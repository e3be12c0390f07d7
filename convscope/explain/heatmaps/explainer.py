"""Predictions and heatmaps for one image."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from convscope.errors import InputError, suggestion
from convscope.explain.heatmaps.methods import GRAD_CAM, Method
from convscope.explain.probing.layers import MapLayer, survey_of
from convscope.explain.probing.replay import Replay
from convscope.model import Model
from convscope.progress import Progress, silent

SMALLEST_USEFUL_SIDE = 3
KEPT_HEATMAPS = 48


@dataclass(frozen=True)
class Prediction:
    label: str
    probability: float
    index: int


@dataclass(frozen=True, eq=False)
class Heatmap:
    values: np.ndarray  # from 0 to 1, at the size of the network's input
    method: Method
    layer: MapLayer
    class_index: int

    @property
    def blank(self) -> bool:
        return not self.values.any()


class Explainer:
    """Runs the network once. Every heatmap then runs only the part after its layer."""

    def __init__(self, model: Model, image: Image.Image | Tensor) -> None:
        """A tensor is taken as the network's input, 1 × C × H × W."""
        if model.blueprint.task == "detection":
            model.blueprint.require_classifier()
        self.model = model
        self.input = image if isinstance(image, Tensor) else model.preprocessing.tensor(image)
        self._replay = Replay(model, self.input)
        self._heatmaps: dict[tuple[Method, MapLayer, int], Heatmap] = {}
        self.logits = self._replay.logits
        self.probabilities = self.logits.softmax(0)

    def predictions(self, count: int = 5) -> list[Prediction]:
        """The likeliest classes, best first."""
        ranked = self.logits.argsort(descending=True, stable=True)[:count].tolist()
        return [Prediction(self.model.labels[i], self.probabilities[i].item(), i) for i in ranked]

    def heatmap(
        self,
        method: Method = GRAD_CAM,
        layer: str | None = None,
        label: int | str | None = None,
        progress: Progress = silent,
    ) -> Heatmap:
        """By default of the likeliest class, at the layer that `default_layer` chooses."""
        from convscope.explain.heatmaps import cams

        target = survey_of(self.model).layer(layer) if layer else default_layer(self.model)
        index = int(self.logits.argmax()) if label is None else find_class(self.model, label)
        key = (method, target, index)
        if (heatmap := self._heatmaps.get(key)) is None:
            values = np.nan_to_num(cams.compute(self.replay(target), *key, progress))
            heatmap = Heatmap(values, *key)
            self._heatmaps = dict([*self._heatmaps.items(), (key, heatmap)][-KEPT_HEATMAPS:])
        return heatmap

    def replay(self, layer: MapLayer) -> Replay:
        replay = self._replay = self._replay.keeping(layer.name)
        return replay


def find_class(model: Model, label: int | str) -> int:
    labels = model.labels
    if isinstance(label, str) and label in labels:
        return labels.index(label)
    if str(label).isdecimal() and int(label) < len(labels):
        return int(label)
    raise InputError(
        f"`{model.blueprint.name}` has no class `{label}`. Give a name, or a number "
        f"from 0 to {len(labels) - 1}.{suggestion(str(label), labels)}"
    )


_defaults: WeakKeyDictionary[Model, MapLayer] = WeakKeyDictionary()


def default_layer(model: Model) -> MapLayer:
    """The last layer that is large enough to show a place, and whose cells reach the scores.

    A transformer's last block does not qualify: only its class token is read.
    """
    if model not in _defaults:
        last_first = survey_of(model).layers[::-1]
        ranked = sorted(last_first, key=lambda layer: min(layer.sides) < SMALLEST_USEFUL_SIDE)
        random = torch.Generator().manual_seed(0)
        replay = Replay(model, torch.randn(1, *model.blueprint.shape, generator=random))
        mix = torch.randn(len(replay.logits), generator=random)
        reaching = (one for one in ranked if one.as_maps(replay.gradient(one.name, mix)).any())
        _defaults[model] = next(reaching, ranked[0])
    return _defaults[model]
