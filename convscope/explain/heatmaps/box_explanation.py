"""All that is said of a detector and one image."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from convscope.data.drawing import class_colour, draw_boxes
from convscope.explain.heatmaps.box_doubts import box_doubts
from convscope.explain.heatmaps.box_explainer import BoxExplainer, BoxHeatmap, Focus
from convscope.explain.overlay import OPACITY, overlay
from convscope.explain.saving import save_overlay_or_map
from convscope.tasks.detection.detecting import Detection

SMALLEST_DRAWN_SIDE = 512  # leaves the boxes' tags room
EDGES = ("left", "top", "right", "bottom")


@dataclass(frozen=True)
class BoxExplanation:
    image: Image.Image
    predictions: list[Detection]  # all above the confidence, the surest first
    focus: Focus
    heatmap: BoxHeatmap
    doubts: list[str]

    @classmethod
    def of(cls, explainer: BoxExplainer, focus: Focus, heatmap: BoxHeatmap) -> "BoxExplanation":
        found = box_doubts(explainer, focus, heatmap)
        return cls(explainer.image, explainer.detections(focus.confidence), focus, heatmap, found)

    @property
    def numbers(self) -> list[int]:
        """Of the boxes that the heatmap is of. The surest is 1."""
        return [self.predictions.index(one) + 1 for one in self.heatmap.boxes]

    @property
    def inside(self) -> np.ndarray:
        """Which of the heatmap's values lie in one of the boxes that it is of."""
        mask = np.zeros(self.heatmap.values.shape, bool)
        scale = np.tile(np.divide(mask.shape[::-1], self.image.size), 2)
        for left, top, right, bottom in (one.box * scale for one in self.heatmap.boxes):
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

    def overlay(self, opacity: float = OPACITY) -> Image.Image:
        """The boxes that the heatmap is not of get a thin line and no tag."""
        heated = overlay(self.image, self.heatmap.values, 0 if self.heatmap.blank else opacity)
        boxes, meant = self.predictions, self.heatmap.boxes
        return draw_boxes(
            heated,
            np.multiply([one.box for one in boxes], heated.width / self.image.width),
            [tag(number, one) if one in meant else "" for number, one in enumerate(boxes, 1)],
            [class_colour(one.index) for one in boxes],
            faint=[one not in meant for one in boxes],
            side=SMALLEST_DRAWN_SIDE if heated.size != self.image.size else 0,
        )

    def as_data(self) -> dict[str, Any]:
        return {
            "predictions": [
                {key: getattr(one, key) for key in ("label", "probability", "box", "index")}
                for one in self.predictions
            ],
            "confidence": self.focus.confidence,
            "explained": self.numbers,
            "method": self.heatmap.method.name,
            "layer": self.heatmap.layer.name,
            "resolution": self.heatmap.layer.sides,
            "heat_inside": self.heat_inside,
            "area_inside": self.area_inside,
            "doubts": self.doubts,
        }

    def rows(self) -> list[dict[str, object]]:
        """One for each box, or an empty one, so that no image goes unlisted."""
        shared: dict[str, object] = {
            "width": self.image.width, "height": self.image.height,
            "method": self.heatmap.method.name, "layer": self.heatmap.layer.name,
            "doubts": " ".join(self.doubts),
        }  # fmt: skip
        columns = ("box", "label", "probability", *EDGES)
        boxes = [
            (number, one.label, one.probability, *(round(edge, 1) for edge in one.box))
            for number, one in enumerate(self.predictions, 1)
        ]
        empty = [("",) * len(columns)]
        return [dict(zip(columns, box, strict=True)) | shared for box in boxes or empty]

    def save(self, path: str | Path) -> None:
        """A `.png` gets the overlay and boxes. A `.npy` gets the map, at the image's size."""
        save_overlay_or_map(self, self.heatmap.values, path)


def tag(number: int, detection: Detection) -> str:
    return f"{number} · {detection.label} {detection.probability:.2f}"
