"""Explains a detector: its boxes, and a heatmap of all of them, of a class, or of one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from torchvision.ops import box_iou

from convscope.blocks.detect import Predictions
from convscope.data.dataset import Split
from convscope.data.drawing import class_colour, draw_boxes
from convscope.errors import InputError
from convscope.explain.heatmaps.explainer import Bar, Explainer, PointingRules, Wording, find_class
from convscope.explain.heatmaps.explanation import Explanation, Focus, Heatmap, Metric, Outline
from convscope.explain.heatmaps.methods import (
    EIGEN_CAM,
    GRAD_CAM,
    GUIDED,
    HIRES_CAM,
    LAYER_CAM,
    METHODS,
    Method,
)
from convscope.explain.overlay import OPACITY
from convscope.explain.probing.layers import MapLayer
from convscope.explain.probing.replay import Replay
from convscope.explain.probing.scales import Scales
from convscope.explain.recent import Recent
from convscope.model import Model
from convscope.tasks.detection.decoding import CONFIDENCE
from convscope.tasks.detection.detecting import Detection, detections_of

CELL_BY_CELL = LAYER_CAM, HIRES_CAM  # only these can tell one box from another
EDGES = ("left", "top", "right", "bottom")
SAME_OBJECT_IOU = 0.5
FAINTEST_MENTIONED = 0.05
BARS = 8
SMALLEST_DRAWN_SIDE = 512  # leaves the boxes' tags room
HEAT_HELP = (
    "The share of the heatmap's sum that lies in what it explains. A map that is the same "
    "everywhere would score the share of the image."
)


@dataclass(frozen=True)
class BoxExplanation(Explanation):
    boxes: list[Detection]  # the predictions that the heatmap is of

    @property
    def numbers(self) -> list[int]:
        """Numbers the boxes that the heatmap is of. The surest prediction is 1."""
        return [self.predictions.index(one) + 1 for one in self.boxes]

    @property
    def inside(self) -> np.ndarray:
        """Marks the heatmap's values that lie in one of its boxes."""
        mask = np.zeros(self.heatmap.values.shape, bool)
        scale = np.tile(np.divide(mask.shape[::-1], self.image.size), 2)
        for left, top, right, bottom in (one.box * scale for one in self.boxes):
            mask[int(top) : math.ceil(bottom), int(left) : math.ceil(right)] = True
        return mask

    @property
    def heat_inside(self) -> float:
        """The share of the heat in those boxes. An even map would score `area_inside`."""
        values = self.heatmap.values
        return 0 if self.heatmap.blank else float(values[self.inside].sum() / values.sum())

    @property
    def area_inside(self) -> float:
        return float(self.inside.mean())

    @property
    def subject(self) -> str:
        return f"box {self.focus.box}" if self.focus.one_box else _counted(self.boxes)

    @property
    def summary(self) -> str:
        return f"{_counted(self.predictions)} · {100 * self.heat_inside:.0f} % of the heat inside"

    def outlines(self) -> list[Outline]:
        return [
            Outline(one.box, _text(one), class_colour(one.index), one in self.boxes)
            for one in self.predictions
        ]

    def metrics(self) -> list[Metric]:
        if self.heatmap.blank:
            return []
        name = "Heat inside the box" + "es" * (len(self.boxes) > 1)
        area = f"on {100 * self.area_inside:.0f} % of the image"
        return [Metric(name, f"{100 * self.heat_inside:.0f} %", area, HEAT_HELP)]

    def overlay(self, opacity: float = OPACITY) -> Image.Image:
        """Draws the heat and the boxes. Those that it is not of get a thin line and no tag."""
        heated = super().overlay(0 if self.heatmap.blank else opacity)
        boxes = self.outlines()
        return draw_boxes(
            heated,
            np.multiply([one.edges for one in boxes], heated.width / self.image.width),
            [f"{n} · {one.text}" if one.explained else "" for n, one in enumerate(boxes, 1)],
            [one.colour for one in boxes],
            faint=[not one.explained for one in boxes],
            side=SMALLEST_DRAWN_SIDE if heated.size != self.image.size else 0,
        )

    def table(self) -> tuple[tuple[str, ...], list[tuple[object, ...]]]:
        return ("box", "class", "confidence", *EDGES), [
            (number, one.label, f"{100 * one.probability:.1f} %", *map(round, one.box))
            for number, one in enumerate(self.predictions, 1)
        ]

    def facts(self) -> list[tuple[str, str]]:
        heat = f"{100 * self.heat_inside:.0f} %, on {100 * self.area_inside:.0f} % of the image"
        facts = [("boxes", ", ".join(map(str, self.numbers))), ("heat inside", heat)]
        return facts if self.boxes else []

    def rows(self) -> list[dict[str, object]]:
        """Returns a line for each box, or an empty one, so that no image goes unlisted."""
        shared = {"width": self.image.width, "height": self.image.height} | self.heatmap_columns()
        columns = ("box", "label", "probability", *EDGES)
        boxes = [
            (number, one.label, one.probability, *(round(edge, 1) for edge in one.box))
            for number, one in enumerate(self.predictions, 1)
        ]
        empty = [("",) * len(columns)]
        return [dict(zip(columns, box, strict=True)) | shared for box in boxes or empty]

    def as_data(self) -> dict[str, Any]:
        return {
            "predictions": [
                {key: getattr(one, key) for key in ("label", "probability", "box", "index")}
                for one in self.predictions
            ],
            "confidence": _threshold(self.focus.confidence),
            "explained": self.numbers,
            **self.heatmap_data(),
            "heat_inside": self.heat_inside,
            "area_inside": self.area_inside,
        }


class BoxExplainer(Explainer):
    """A heatmap is of the sum of its boxes' class logits, each at the cell that found it."""

    confidence = CONFIDENCE
    wording = Wording(
        focus="Heatmap of",
        predictions="Boxes",
        networks="Detectors",
        first_comparison="Detectors",
        layer_help="Only layers that feed the boxes are offered. All boxes start at the SPPF, as "
        "in the PDNet paper. One box starts at the last layer that is fine enough to show it.",
    )
    pointing = PointingRules(
        about="How often the peak of a box's own heatmap, at its default layer, falls inside it. A "
        "cell-by-cell map can only light up where the box's cell sees, which helps it here.",
        counted="boxes",
        most=60,
        without_data="This needs the images that the detector was tested on, which are not at "
        "hand.",
        methods=(*CELL_BY_CELL, GRAD_CAM),
    )

    def __init__(self, model: Model, image: Image.Image) -> None:
        self.scales = Scales(model)
        self._found = Recent[list[Detection]](most=2, most_bytes=0)
        super().__init__(model, image)

    def detections(self, confidence: float | None = None) -> list[Detection]:
        """Returns the surest first, so that a box keeps its number whatever the confidence."""
        threshold = _threshold(confidence)
        predicted = Predictions(*self._replay.result)
        decode = partial(detections_of, self.model, predicted, self.image.size, threshold)
        return self._found.get(threshold, decode)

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
                f"There is no box {focus.box} above a confidence of "
                f"{_threshold(focus.confidence):g}. {choice} the confidence."
            )
        return [found[focus.box - 1]]

    def targets(self, focus: Focus) -> tuple[int, ...]:
        return tuple(one.cell * len(self.model.labels) + one.index for one in self.boxes(focus))

    def each_prediction(self, confidence: float | None) -> dict[Focus, str]:
        found = enumerate(self.detections(confidence), 1)
        return {Focus(confidence, number): f"{number} · {_text(one)}" for number, one in found}

    def choices(self, confidence: float | None) -> dict[Focus, str]:
        found = self.detections(confidence)
        choices = {Focus(confidence): "all boxes"} | self.each_prediction(confidence)
        classes = {Focus(confidence, label=one.index): f"every {one.label}" for one in found}
        # With fewer or more classes, a class is all of the boxes, or one.
        return choices | classes if 1 < len(classes) < len(found) else choices

    def counterpart(self, other: Self, focus: Focus) -> Focus | None:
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

    def methods(self, focus: Focus) -> list[Method]:
        return suited_methods(focus.one_box)

    def layers(self, focus: Focus) -> list[MapLayer]:
        return self.scales.feeding(self._scales_of(focus))

    def usual_layers(self, focus: Focus) -> list[MapLayer]:
        """Returns the candidates for the default layer, the best first."""
        if not focus.one_box:
            return self.scales.shared_layers(self._scales_of(focus))
        (found,) = self.boxes(focus)
        left, top, right, bottom = found.box
        image_share = math.prod(self.placement[2:]) / math.prod(self.model.blueprint.shape[1:])
        area = image_share * (right - left) * (bottom - top) / math.prod(self.image.size)
        return [self.scales.own_layer(self.scales.of(found.cell), area)]

    def default_layer(self, focus: Focus) -> MapLayer:
        """Returns the first usual layer that shows something. Training can leave a path dead."""
        usual = self.usual_layers(focus)
        method = self.methods(focus)[0]
        targets = self.targets(focus)
        showing = (one for one in usual if not self._heatmap(method, one, targets).blank)
        return next(showing, usual[0])

    def bars(self, focus: Focus, hidden: Sequence[float] | None) -> tuple[str, list[list[Bar]]]:
        found = self.detections(focus.confidence)
        explained = self.boxes(focus)
        bars = [
            Bar(
                f"{n} · {one.label}", one.probability, class_colour(one.index), one not in explained
            )
            for n, one in enumerate(found, 1)
        ]
        if focus.box and focus.box > BARS:
            bars[BARS - 1] = bars[focus.box - 1]
        return _counted(found) + f", the surest {BARS} shown" * (len(found) > BARS), [bars[:BARS]]

    def hint(self, focus: Focus) -> str:
        if focus.one_box:
            return f"The head found it in `{self._scales_of(focus).pop()}`."
        return "Click a box for its own heatmap."

    def objects(self, example: Split) -> Iterator[tuple[Focus, np.ndarray]]:
        for number, found in enumerate(self.detections(), 1):
            yield Focus(box=number), np.array(found.box)

    def _run(self) -> Replay:
        usual = self.scales.shared_layers(set(self.scales.names))[0]
        return Replay(
            self.model, self.input, lambda result: Predictions(*result).logits, taped=usual.name
        )

    def _require_suited(self, focus: Focus, method: Method, layer: MapLayer) -> None:
        if cause := _why_unsuited(method, focus.one_box):
            what = "one box" if focus.one_box else "a detector"
            usual = self.methods(focus)[0]
            raise InputError(f"{method.name} does not suit {what}: {cause}. Use {usual.name}.")
        if 0 < self._unfed(focus, layer) == len(self.boxes(focus)):
            scales = " and ".join(f"`{scale}`" for scale in sorted(self._scales_of(focus)))
            raise InputError(
                f"`{layer.name}` does not feed {_these(focus)}, found at {scales}. Use a layer "
                f"that does, such as `{self.default_layer(focus).name}`."
            )

    def _explanation(self, focus: Focus, heatmap: Heatmap) -> BoxExplanation:
        found = self.detections(focus.confidence)
        doubts = self._doubts(focus, heatmap)
        return BoxExplanation(self.image, found, focus, heatmap, doubts, self.boxes(focus))

    def _scales_of(self, focus: Focus) -> set[str]:
        return {self.scales.of(one.cell) for one in self.boxes(focus)}

    def _unfed(self, focus: Focus, layer: MapLayer) -> int:
        """Counts the boxes that do not depend on the layer."""
        scales = (self.scales.of(one.cell) for one in self.boxes(focus))
        return sum(not self.scales.feeds(layer, scale) for scale in scales)

    def _doubts(self, focus: Focus, heatmap: Heatmap) -> list[str]:
        method = heatmap.method
        layer = heatmap.layer
        if not heatmap.targets:
            return [self._why_nothing(focus)]
        if heatmap.blank:
            return [f"The map is blank: {self._why_blank(focus, layer)}. Try another layer."]
        found = []
        best = self.usual_layers(focus)[0]
        if layer != best and layer == self.default_layer(focus):
            cause = self._why_blank(focus, best)
            found.append(f"The usual map is blank, as {cause}. This one is of `{layer.name}`.")
        if method is EIGEN_CAM:
            found.append("EigenCAM never looks at the boxes. It shows what stands out.")
        elif focus.one_box and method not in CELL_BY_CELL:
            found.append(
                f"{method.name} weighs whole maps, so it lights up whatever looks like this "
                f"object. {LAYER_CAM.name} shows this box alone."
            )
        if unfed := self._unfed(focus, layer):
            found.append(
                f"The map leaves out {unfed} of the {len(heatmap.targets)} boxes, which "
                f"`{layer.name}` does not feed. Choose an earlier layer."
            )
        return found

    def _why_blank(self, focus: Focus, layer: MapLayer) -> str:
        if layer.cells == 1:
            return f"`{layer.name}` is 1×1, and holds no places"
        replay = self.replay(layer)
        if not replay.reaches(layer, replay.selecting(self.targets(focus))):
            return f"no gradient from {_these(focus)} reaches `{layer.name}`"
        return f"no place in `{layer.name}` counts more for {_these(focus)} than against"

    def _why_nothing(self, focus: Focus) -> str:
        what = "Nothing"
        if focus.label is not None:
            what = f"No `{self.model.labels[find_class(self.model, focus.label)]}`"
        said = f"{what} is found above a confidence of {_threshold(focus.confidence):g}."
        if faint := self.boxes(Focus(FAINTEST_MENTIONED, label=focus.label)):
            return (
                f"{said} The surest box is `{faint[0].label}`, at {faint[0].probability:.2f}. "
                "Lower the confidence to see it."
            )
        return f"{said} Try an image like those that `{self.model.blueprint.name}` learned from."


EXPLAINER = BoxExplainer


def suited_methods(one_box: bool) -> list[Method]:
    """Returns the methods for a detector, the usual one first.

    The paper's Grad-CAM averages a gradient that is local to each box over the whole map, and at
    the SPPF that leaves little of it.
    """
    ordered = dict.fromkeys((*CELL_BY_CELL, *METHODS.values()))
    return [method for method in ordered if not _why_unsuited(method, one_box)]


def _why_unsuited(method: Method, one_box: bool) -> str:
    if method.slow:
        return "it runs the network once for each channel, and still cannot tell boxes apart"
    if method is GUIDED:
        return "it is defined for ReLU and one class score, and most detectors have neither"
    if method is EIGEN_CAM and one_box:
        return "it never looks at a score, so every box would get the same map"
    return ""


def _threshold(confidence: float | None) -> float:
    return CONFIDENCE if confidence is None else confidence


def _these(focus: Focus) -> str:
    return "this box" if focus.one_box else "these boxes"


def _counted(boxes: Sequence[Detection]) -> str:
    return "1 box" if len(boxes) == 1 else f"{len(boxes)} boxes"


def _text(detection: Detection) -> str:
    return f"{detection.label} {detection.probability:.2f}"
