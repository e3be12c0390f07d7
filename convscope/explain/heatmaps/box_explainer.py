"""A detector's boxes and heatmaps for one image."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torchvision.ops import box_iou

from convscope.blocks.detect import Predictions
from convscope.errors import InputError
from convscope.explain.heatmaps.explainer import find_class
from convscope.explain.heatmaps.methods import Method, detector_methods, require_detector_method
from convscope.explain.probing.layers import MapLayer, survey_of
from convscope.explain.probing.replay import Replay
from convscope.explain.probing.scales import Scales
from convscope.model import Model
from convscope.tasks.detection.decoding import CONFIDENCE
from convscope.tasks.detection.detecting import Detection, detections_of

SAME_OBJECT_IOU = 0.5
KEPT_MAPS = 16


@dataclass(frozen=True)
class Focus:
    """The boxes that a heatmap is of: all above a confidence, those of a class, or one."""

    confidence: float = CONFIDENCE
    box: int | None = None  # the surest is 1
    label: str | int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.confidence <= 1:
            raise InputError(f"The confidence must be from 0 to 1, not {self.confidence:g}.")
        if self.one_box and self.label is not None:
            raise InputError("Give a box or a class, not both.")

    @property
    def one_box(self) -> bool:
        return self.box is not None

    @property
    def words(self) -> str:
        return "this box" if self.one_box else "these boxes"


@dataclass(frozen=True, eq=False)
class BoxHeatmap:
    values: np.ndarray  # from 0 to 1, over the part of the network's input that is the image
    method: Method
    layer: MapLayer
    boxes: list[Detection]  # it explains the sum of their class logits

    @property
    def blank(self) -> bool:
        return not self.values.any()


class BoxExplainer:
    """Runs the detector once. Every heatmap then runs only the part after its layer."""

    def __init__(self, model: Model, image: Image.Image) -> None:
        self.model, self.image, self.scales = model, image, Scales(model)
        self.placement = model.preprocessing.placement(*image.size)
        usual = self.scales.shared_layers(set(self.scales.names))[0]
        self._replay = Replay(model, model.preprocessing.tensor(image), taped_from=usual.name)
        self._predicted = Predictions(*self._replay.result)
        self._found: tuple[float, list[Detection]] | None = None  # the latest, and its confidence
        self._maps: dict[Hashable, np.ndarray] = {}

    def detections(self, confidence: float = CONFIDENCE) -> list[Detection]:
        """The surest first, so that a box keeps its number whatever the confidence."""
        if not (found := self._found) or found[0] != confidence:
            boxes = detections_of(self.model, self._predicted, self.image.size, confidence)
            found = self._found = confidence, boxes
        return list(found[1])

    def boxes(self, focus: Focus) -> list[Detection]:
        found = self.detections(focus.confidence)
        if focus.label is not None:
            index = find_class(self.model, focus.label)
            return [one for one in found if one.index == index]
        if focus.box is None:
            return found
        if not 1 <= focus.box <= len(found):
            choice = f"Give a number from 1 to {len(found)}, or lower" if found else "Lower"
            raise InputError(
                f"There is no box {focus.box} above a confidence of {focus.confidence:g}. "
                f"{choice} the confidence."
            )
        return [found[focus.box - 1]]

    def counterpart(self, other: "BoxExplainer", focus: Focus) -> Focus | None:
        """What another detector's focus on this image is here, if anything."""
        if focus.label is not None:
            label = other.model.labels[find_class(other.model, focus.label)]
            return replace(focus, label=label) if label in self.model.labels else None
        if not focus.one_box:
            return focus
        own = torch.tensor([one.box for one in self.detections(focus.confidence)]).view(-1, 4)
        overlaps = box_iou(torch.tensor([other.boxes(focus)[0].box]), own)[0]
        if not (overlaps >= SAME_OBJECT_IOU).any():
            return None
        return replace(focus, box=int(overlaps.argmax()) + 1)

    def layers(self, focus: Focus) -> list[MapLayer]:
        """Those that feed at least one of the boxes."""
        return self.scales.feeding(self._scales_of(self.boxes(focus)))

    def usual_layers(self, focus: Focus) -> list[MapLayer]:
        """The best first."""
        boxes = self.boxes(focus)
        if not focus.one_box:
            return self.scales.shared_layers(self._scales_of(boxes))
        left, top, right, bottom = boxes[0].box
        image_share = math.prod(self.placement[2:]) / math.prod(self.model.blueprint.shape[1:])
        area = image_share * (right - left) * (bottom - top) / math.prod(self.image.size)
        return [self.scales.own_layer(self.scales.of(boxes[0].cell), area)]

    def default_layer(self, focus: Focus) -> MapLayer:
        """The first usual one that shows something. Training can leave a deep path dead."""
        usual, boxes = self.usual_layers(focus), self.boxes(focus)
        method = detector_methods(focus.one_box)[0]
        return next((one for one in usual if self._values(boxes, method, one).any()), usual[0])

    def heatmap(
        self, focus: Focus, method: Method | None = None, layer: str | None = None
    ) -> BoxHeatmap:
        """With no box in focus, it is blank."""
        method, boxes = method or detector_methods(focus.one_box)[0], self.boxes(focus)
        require_detector_method(method, focus.one_box)
        target = survey_of(self.model).layer(layer) if layer else self.default_layer(focus)
        if boxes and self.unfed(boxes, target) == boxes:
            scales = " and ".join(f"`{scale}`" for scale in sorted(self._scales_of(boxes)))
            raise InputError(
                f"`{target.name}` does not feed {focus.words}, found at {scales}. Use a layer "
                f"that does, such as `{self.default_layer(focus).name}`."
            )
        return BoxHeatmap(self._values(boxes, method, target), method, target, boxes)

    def reaches(self, boxes: Sequence[Detection], layer: MapLayer) -> bool:
        """Whether any of their gradient arrives at the layer, on this image."""
        return bool(self._gradient(self._replay.keeping(layer.name), boxes, layer).any())

    def unfed(self, boxes: Sequence[Detection], layer: MapLayer) -> list[Detection]:
        return [one for one in boxes if not self.scales.feeds(layer, self.scales.of(one.cell))]

    def _scales_of(self, boxes: Sequence[Detection]) -> set[str]:
        return {self.scales.of(one.cell) for one in boxes}

    def _gradient(self, replay: Replay, boxes: Sequence[Detection], layer: MapLayer) -> Tensor:
        weights = torch.zeros_like(replay.logits)
        weights[[one.cell * len(self.model.labels) + one.index for one in boxes]] = 1
        return replay.gradient(layer.name, weights)

    def _values(self, boxes: Sequence[Detection], method: Method, layer: MapLayer) -> np.ndarray:
        from convscope.explain.heatmaps import cams

        left, top, width, height = self.placement
        if not boxes:
            return np.zeros((height, width), np.float32)
        if (values := self._maps.get(key := (method, layer, *boxes))) is None:
            replay = self._replay.keeping(layer.name)
            gradient = self._gradient(replay, boxes, layer)
            whole = np.nan_to_num(cams.from_gradient(replay, method, layer, gradient))
            values = whole[top : top + height, left : left + width]
            self._maps = dict([*self._maps.items(), (key, values)][-KEPT_MAPS:])
        return values
