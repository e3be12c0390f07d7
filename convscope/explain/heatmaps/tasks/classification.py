"""Explains a classifier: its likeliest classes, and a heatmap of one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from convscope.data.dataset import Split
from convscope.errors import InputError
from convscope.explain.heatmaps.explainer import Bar, Explainer, PointingRules, Wording, find_class
from convscope.explain.heatmaps.explanation import Explanation, Focus, Heatmap
from convscope.explain.heatmaps.methods import EIGEN_CAM, GRAD_CAM, GUIDED, Method
from convscope.explain.probing.layers import MapLayer, survey_of
from convscope.explain.probing.replay import Replay
from convscope.model import Model
from convscope.palette import ACCENT, SERIES
from convscope.units import shape_text

SAME_MAP = 0.95  # as a correlation


@dataclass(frozen=True)
class Prediction:
    label: str
    probability: float
    index: int


@dataclass(frozen=True)
class ClassExplanation(Explanation):
    label: str  # the class that the heatmap is of
    probability: float

    @property
    def subject(self) -> str:
        return f"`{self.label}`"

    @property
    def summary(self) -> str:
        return f"{self.label} {100 * self.probability:.0f} %"

    def table(self) -> tuple[tuple[str, ...], list[tuple[object, ...]]]:
        header = ("class", "probability")
        return header, [(one.label, f"{100 * one.probability:.1f} %") for one in self.predictions]

    def facts(self) -> list[tuple[str, str]]:
        return [("class", self.label)]

    def rows(self) -> list[dict[str, object]]:
        row: dict[str, object] = {}
        for rank, guess in enumerate(self.predictions, 1):
            row |= {f"label_{rank}": guess.label, f"probability_{rank}": guess.probability}
        return [row | {"class": self.label} | self.heatmap_columns()]

    def as_data(self) -> dict[str, Any]:
        return {
            "predictions": [asdict(prediction) for prediction in self.predictions],
            "class": self.label,
            **self.heatmap_data(),
            "faithfulness": self.faithfulness and asdict(self.faithfulness),
        }


class ClassExplainer(Explainer):
    """A heatmap is of one class, by default the likeliest."""

    checkable = True
    wording = Wording(
        focus="Class",
        predictions="Classes",
        networks="Networks",
        first_comparison="Methods",
        layer_help="Late layers know the class but are coarse. Early ones are sharp but see only "
        "edges.",
    )
    pointing = PointingRules(
        about="How often the peak of the true class's heatmap falls inside the object's box.",
        counted="test images",
        most=200,
        without_data="This needs each object's place. Train a network on `shapes`, and choose it "
        "here.",
    )

    @property
    def logits(self) -> Tensor:
        return self._replay.logits

    def predictions(self, count: int | None = 5) -> list[Prediction]:
        """Returns the likeliest classes, best first."""
        probabilities = self.logits.softmax(0).tolist()
        ranked = self.logits.argsort(descending=True, stable=True)[:count].tolist()
        return [Prediction(self.model.labels[i], probabilities[i], i) for i in ranked]

    def probabilities_without(self, box: Sequence[float]) -> Tensor:
        """Predicts with a box filled with the mean colour. Its edges are from 0 to 1."""
        left, top, right, bottom = (min(1, max(0, edge)) for edge in box)
        hidden = self.input.clone()
        height, width = hidden.shape[2:]
        rows = slice(math.floor(top * height), math.ceil(bottom * height))
        hidden[..., rows, math.floor(left * width) : math.ceil(right * width)] = 0
        return self.model.logits(hidden)[0].softmax(0)

    def targets(self, focus: Focus) -> tuple[int, ...]:
        if focus.label is None:
            return (int(self.logits.argmax()),)
        return (find_class(self.model, focus.label),)

    def each_prediction(self, confidence: float | None) -> dict[Focus, str]:
        return {Focus(label=one.index): one.label for one in self.predictions(None)}

    def choices(self, confidence: float | None) -> dict[Focus, str]:
        return {
            Focus(label=one.index): f"{one.label} · {100 * one.probability:.1f} %"
            for one in self.predictions(None)
        }

    def counterpart(self, other: Self, focus: Focus) -> Focus | None:
        label = other.model.labels[other.targets(focus)[0]]
        return Focus(label=label) if label in self.model.labels else None

    def default_layer(self, focus: Focus) -> MapLayer:
        return default_layer(self.model)

    def bars(self, focus: Focus, hidden: Sequence[float] | None) -> tuple[str, list[list[Bar]]]:
        classes = [guess.index for guess in self.predictions()]
        series = {ACCENT: self.logits.softmax(0)}
        if hidden:
            series[SERIES[1]] = self.probabilities_without(hidden)
            winner = int(series[SERIES[1]].argmax())
            if winner not in classes:
                classes[-1] = winner
        return "Top predictions", [
            [Bar(self.model.labels[i], probabilities[i].item(), colour) for i in classes]
            for colour, probabilities in series.items()
        ]

    def hint(self, focus: Focus) -> str:
        seen = shape_text(self.model.blueprint.shape[1:])
        part = (
            "only the middle of the image" if self.model.preprocessing.crop else "the whole image"
        )
        return f"The network sees {part} at {seen} px. Drag a box to hide a part."

    def objects(self, example: Split) -> Iterator[tuple[Focus, np.ndarray]]:
        if example.boxes is not None:
            yield Focus(label=int(example.labels[0])), example.boxes[0]

    def _require_suited(self, focus: Focus, method: Method, layer: MapLayer) -> None:
        if focus.confidence is not None or focus.one_box:
            name = self.model.blueprint.name
            raise InputError(
                f"`{name}` is a classifier, so it has no boxes. Choose a class instead."
            )

    def _explanation(self, focus: Focus, heatmap: Heatmap) -> ClassExplanation:
        (index,) = heatmap.targets
        label = self.model.labels[index]
        probability = self.logits.softmax(0)[index].item()
        doubts = self._doubts(heatmap)
        return ClassExplanation(
            self.image, self.predictions(), focus, heatmap, doubts, label, probability
        )

    def _doubts(self, heatmap: Heatmap) -> list[str]:
        if heatmap.blank:
            return [f"The map is blank: {self._why_blank(heatmap)}"]
        found = []
        if cause := self._why_class_blind(heatmap):
            found.append(f"The map is class-blind: {cause}")
        modules = self.model.module.modules()
        if heatmap.method is GUIDED and not any(isinstance(one, nn.ReLU) for one in modules):
            found.append(
                "This network has no ReLU to guide the gradient, so the plain one is used."
            )
        return found

    def _why_blank(self, heatmap: Heatmap) -> str:
        layer = heatmap.layer
        replay = self.replay(layer)
        maps = layer.as_maps(replay.outputs[layer.name]).flatten(2)
        if layer.cells == 1:
            return f"`{layer.name}` is 1×1, so it holds no places. Choose an earlier layer."
        if not maps.isfinite().all():
            return f"`{layer.name}` gives values that are not finite. Train the network again."
        if (maps == maps[..., :1]).all():
            return f"`{layer.name}` is the same everywhere on this image. Choose an earlier layer."
        if not replay.reaches(layer, replay.selecting(heatmap.targets)):
            read = "no gradient reaches it"
            if layer.class_tokens:
                read = "only its class token is read"
            return (
                f"the score does not depend on `{layer.name}`, as {read}. Choose an earlier layer."
            )
        label = self.model.labels[heatmap.targets[0]]
        return (
            f"no place in `{layer.name}` counts more for `{label}` than against it. Try another "
            "class, or LayerCAM."
        )

    def _why_class_blind(self, heatmap: Heatmap) -> str:
        if heatmap.method is EIGEN_CAM:
            return f"EigenCAM never looks at the class. Use {GRAD_CAM.name} to tell classes apart."
        ranked = self.logits.argsort().tolist()
        rival = next((index for index in ranked if index not in heatmap.targets), None)
        if rival is None or heatmap.method.slow:  # a second map would double the wait
            return ""
        other = self._heatmap(heatmap.method, heatmap.layer, (rival,))
        if other.blank:
            return ""
        alike = np.corrcoef(heatmap.values.ravel(), other.values.ravel())[0, 1]
        if alike < SAME_MAP:
            return ""
        return (
            f"the unlikely class `{self.model.labels[rival]}` gets nearly the same one "
            f"(correlation {alike:.2f}). It shows what stands out, not what decides."
        )


EXPLAINER = ClassExplainer
_defaults: WeakKeyDictionary[Model, MapLayer] = WeakKeyDictionary()


def default_layer(model: Model) -> MapLayer:
    """Returns the last layer that is large enough to show a place, and feeds the scores.

    A transformer's last block does not qualify: only its class token is read.
    """
    if model not in _defaults:
        last_first = survey_of(model).layers[::-1]
        ranked = sorted(last_first, key=lambda layer: not layer.shows_places)
        random = torch.Generator().manual_seed(0)
        replay = Replay(model, torch.randn(1, *model.blueprint.shape, generator=random))
        mix = torch.randn(len(replay.logits), generator=random)
        _defaults[model] = next((one for one in ranked if replay.reaches(one, mix)), ranked[0])
    return _defaults[model]
