"""All that is said of a classifier and one image."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from convscope.explain.heatmaps.doubts import doubts
from convscope.explain.heatmaps.explainer import Explainer, Heatmap, Prediction
from convscope.explain.heatmaps.faithfulness import Faithfulness
from convscope.explain.overlay import OPACITY, overlay
from convscope.explain.saving import save_overlay_or_map


@dataclass(frozen=True)
class Explanation:
    image: Image.Image
    predictions: list[Prediction]
    label: str  # the class that the heatmap is of
    probability: float
    heatmap: Heatmap
    doubts: list[str]
    faithfulness: Faithfulness | None = None

    @classmethod
    def of(cls, image: Image.Image, explainer: Explainer, heatmap: Heatmap) -> "Explanation":
        label = explainer.model.labels[heatmap.class_index]
        probability = explainer.probabilities[heatmap.class_index].item()
        found = doubts(explainer, heatmap)
        return cls(image, explainer.predictions(), label, probability, heatmap, found)

    def overlay(self, opacity: float = OPACITY) -> Image.Image:
        return overlay(self.image, self.heatmap.values, opacity)

    def as_data(self) -> dict[str, Any]:
        return {
            "predictions": [asdict(prediction) for prediction in self.predictions],
            "class": self.label,
            "method": self.heatmap.method.name,
            "layer": self.heatmap.layer.name,
            "resolution": self.heatmap.layer.sides,
            "doubts": self.doubts,
            "faithfulness": self.faithfulness and asdict(self.faithfulness),
        }

    def rows(self) -> list[dict[str, object]]:
        row: dict[str, object] = {}
        for rank, guess in enumerate(self.predictions, 1):
            row |= {f"label_{rank}": guess.label, f"probability_{rank}": guess.probability}
        data = self.as_data() | {"doubts": " ".join(self.doubts)}
        return [row | {key: data[key] for key in ("class", "method", "layer", "doubts")}]

    def save(self, path: str | Path) -> None:
        """A `.png` gets the overlay. A `.npy` gets the map, from 0 to 1, at the image's size."""
        save_overlay_or_map(self, self.heatmap.values, path)
