"""All that is said of one image, and the files that it is saved as."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from PIL import Image

from convscope.errors import InputError
from convscope.explain.doubts import doubts
from convscope.explain.explainer import Explainer, Heatmap, Prediction
from convscope.explain.faithfulness import Faithfulness
from convscope.explain.overlay import OPACITY, encoded, overlay, stretched
from convscope.files import write_atomically
from convscope.spreadsheet import csv_text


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

    def save(self, path: str | Path) -> None:
        """A `.png` gets the overlay. A `.npy` gets the map, from 0 to 1, at the image's size."""
        if output_format(path) == ".png":
            content = encoded(self.overlay())
        else:
            np.save(file := BytesIO(), stretched(self.heatmap.values, self.image.size))
            content = file.getvalue()
        write_atomically(Path(path), content)


def output_format(path: str | Path) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".npy"):
        raise InputError(f"`{path}` must end in .png, for the overlay, or .npy, for the map.")
    return suffix


def archive(explanations: Mapping[str, Explanation], opacity: float = OPACITY) -> bytes:
    """A ZIP with each named image's overlay, and `predictions.csv`."""
    rows = []
    with ZipFile(file := BytesIO(), "w") as zipped:
        for number, (name, explanation) in enumerate(explanations.items(), 1):
            entry = f"{number:02}-{file_stem(name)}.png"
            zipped.writestr(entry, encoded(explanation.overlay(opacity)))
            row: dict[str, object] = {"image": name, "overlay": entry}
            for rank, guess in enumerate(explanation.predictions, 1):
                row |= {f"label_{rank}": guess.label, f"probability_{rank}": guess.probability}
            data = explanation.as_data() | {"doubts": " ".join(explanation.doubts)}
            rows.append(row | {key: data[key] for key in ("class", "method", "layer", "doubts")})
        zipped.writestr("predictions.csv", csv_text(rows))
    return file.getvalue()


def file_stem(name: str) -> str:
    """An image's name without its suffix, or anything that a file system would mind."""
    return re.sub(r"\W+", "-", re.sub(r"\.\w{3,4}$", "", name)).strip("-")[:60] or "image"
