"""What every task's explainer does, and what it must say for itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import ClassVar, NamedTuple, Self

import numpy as np
from PIL import Image

from convscope.data.dataset import Split
from convscope.errors import InputError, suggestion
from convscope.explain.heatmaps.explanation import USUAL, Explanation, Focus, Heatmap
from convscope.explain.heatmaps.methods import METHODS, Method
from convscope.explain.probing.layers import MapLayer, survey_of
from convscope.explain.probing.replay import Replay
from convscope.explain.recent import Recent
from convscope.model import Model
from convscope.progress import Progress, silent

KEPT_HEATMAPS = 48
KEPT_BYTES = 32 * 10**6


@dataclass(frozen=True)
class Wording:
    """What the Explain page calls things for a task."""

    focus: str  # the choice of what the heatmap is of
    predictions: str
    networks: str
    first_comparison: str  # what Side by side opens on
    layer_help: str


@dataclass(frozen=True)
class PointingRules:
    about: str
    counted: str
    most: int  # heatmaps of each method
    without_data: str
    methods: tuple[Method, ...] = ()  # compared at the default layer, in place of the user's choice


class Bar(NamedTuple):
    label: str
    probability: float
    colour: str
    faint: bool = False


class Explainer(ABC):
    """Runs a network once on an image. Every heatmap then runs only the part after its layer."""

    wording: ClassVar[Wording]
    pointing: ClassVar[PointingRules]
    confidence: ClassVar[float | None] = None  # the default threshold, where predictions have one
    checkable: ClassVar[bool] = False  # faithfulness needs one probability for each class

    def __init__(self, model: Model, image: Image.Image) -> None:
        self.model = model
        self.image = image
        self.input = model.preprocessing.tensor(image)
        self.placement = model.preprocessing.placement(*image.size)
        self._heatmaps = Recent[Heatmap](KEPT_HEATMAPS, KEPT_BYTES)
        self._replay = self._run()

    def explain(
        self,
        focus: Focus = USUAL,
        method: Method | None = None,
        layer: str | None = None,
        progress: Progress = silent,
    ) -> Explanation:
        """Returns the predictions, a heatmap, and any doubts about it."""
        return self._explanation(focus, self.heatmap(focus, method, layer, progress))

    def heatmap(
        self,
        focus: Focus = USUAL,
        method: Method | None = None,
        layer: str | None = None,
        progress: Progress = silent,
    ) -> Heatmap:
        """Returns the map, by default of the usual method at the default layer."""
        method = method or self.methods(focus)[0]
        target = survey_of(self.model).layer(layer) if layer else self.default_layer(focus)
        self._require_suited(focus, method, target)
        return self._heatmap(method, target, self.targets(focus), progress)

    def methods(self, focus: Focus) -> list[Method]:
        """Returns those that suit the focus, the usual one first."""
        return list(METHODS.values())

    def layers(self, focus: Focus) -> list[MapLayer]:
        """Returns those that are offered for the focus, from first to last."""
        return survey_of(self.model).layers

    def replay(self, layer: MapLayer) -> Replay:
        """Returns a kept run that holds the layer's output."""
        return self._replay.keeping(layer.name)

    @property
    def nbytes(self) -> int:
        return self._replay.nbytes

    @abstractmethod
    def targets(self, focus: Focus) -> tuple[int, ...]:
        """Returns the places in the flattened logits whose sum is explained."""

    @abstractmethod
    def each_prediction(self, confidence: float | None) -> dict[Focus, str]:
        """Returns a focus and a title for each prediction, the best first."""

    @abstractmethod
    def choices(self, confidence: float | None) -> dict[Focus, str]:
        """Returns all that a user can ask a heatmap of, the usual one first."""

    @abstractmethod
    def counterpart(self, other: Self, focus: Focus) -> Focus | None:
        """Translates another network's focus on the same image. None if there is no match."""

    @abstractmethod
    def default_layer(self, focus: Focus) -> MapLayer: ...

    @abstractmethod
    def bars(self, focus: Focus, hidden: Sequence[float] | None) -> tuple[str, list[list[Bar]]]:
        """Returns a chart's title and series. A second series is with the `hidden` box covered."""

    @abstractmethod
    def hint(self, focus: Focus) -> str:
        """Returns what the page says under the heatmap."""

    @abstractmethod
    def objects(self, example: Split) -> Iterator[tuple[Focus, np.ndarray]]:
        """Yields what the pointing game asks of this one test image, each with its box."""

    def _run(self) -> Replay:
        return Replay(self.model, self.input)

    @abstractmethod
    def _require_suited(self, focus: Focus, method: Method, layer: MapLayer) -> None: ...

    @abstractmethod
    def _explanation(self, focus: Focus, heatmap: Heatmap) -> Explanation: ...

    def _heatmap(
        self, method: Method, layer: MapLayer, targets: tuple[int, ...], progress: Progress = silent
    ) -> Heatmap:
        from convscope.explain.heatmaps import cams

        def compute() -> Heatmap:
            left, top, width, height = self.placement
            if not targets:
                return Heatmap(np.zeros((height, width), np.float32), method, layer, targets)
            values = cams.compute(self.replay(layer), method, layer, targets, progress)
            # This cuts off a letterbox's margins, and fills what a crop has left out with zeros.
            placed = Image.fromarray(values).crop((left, top, left + width, top + height))
            return Heatmap(np.array(placed), method, layer, targets)

        return self._heatmaps.get((method, layer, targets), compute)


def explainer_of(model: Model) -> type[Explainer]:
    """Returns the `EXPLAINER` of the module in `tasks/` that is named after the model's task."""
    return import_module(f"convscope.explain.heatmaps.tasks.{model.blueprint.task}").EXPLAINER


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
