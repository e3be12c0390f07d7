"""What a trained detector finds and misses in labelled images."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from convscope.data.dataset import Split
from convscope.data.objects import FLAG, SCORED
from convscope.display import Displayed
from convscope.model import Model
from convscope.progress import Progress, silent
from convscope.tasks.detection.decoding import Found
from convscope.tasks.detection.metrics import (
    IOU_50,
    IOU_75,
    RECALLS,
    detection_scores,
    match,
    precision_curves,
)
from convscope.tasks.detection.task import find_objects, objects_by_image
from convscope.tasks.inference import batches_of

MOST_MISTAKES = 10
RECALL_STEPS = np.linspace(0, 1, RECALLS)


@dataclass(frozen=True, eq=False)
class DetectionReview(Displayed):
    classes: tuple[str, ...]
    split: Split
    found: list[Found]  # in pixels of the split's images

    @classmethod
    def of(cls, model: Model, split: Split, progress: Progress = silent) -> "DetectionReview":
        found = []
        for part in batches_of(model, split, progress):
            found += find_objects(model.module, part, model.preprocessing)[0]
        return cls(model.labels, split, found)

    @cached_property
    def truths(self) -> list[np.ndarray]:
        return objects_by_image(self.split)

    @cached_property
    def scores(self) -> dict[str, float | None]:
        return {**detection_scores(self.found, self.truths)}

    @property
    def headline(self) -> str:
        return f"mAP50 {100 * (self.scores['map50'] or 0):.1f} % (from {len(self.split):,} images)"

    @cached_property
    def by_class(self) -> list[dict[str, Any]]:
        """The classes that have an object to find."""
        every = np.concatenate(self.truths)
        wanted = every[every[:, FLAG] == SCORED, 0].astype(int)
        rows = zip(*np.unique(wanted, return_counts=True), self._curves.mean(1).T, strict=True)
        return [
            {
                "label": self.classes[kind],
                "objects": int(count),
                "ap50": float(own[IOU_50]),
                "ap75": float(own[IOU_75]),
                "ap50_95": float(own.mean()),
            }
            for kind, count, own in rows
        ]

    @property
    def precision_recall_curves(self) -> dict[str, np.ndarray]:
        """Each class's precision at each of `RECALL_STEPS`, for an IoU of 0.5."""
        labels = (row["label"] for row in self.by_class)
        return dict(zip(labels, self._curves[IOU_50].T, strict=True))

    @cached_property
    def errors(self) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """For each image with errors, the worst first: its index, the rows of `found` that hit
        nothing, and the objects that were missed."""
        every = []
        for index, (found, truths) in enumerate(zip(self.found, self.truths, strict=True)):
            matched = match(found, truths)
            if len(matched.wrong) or len(matched.missed):
                every.append((index, matched.wrong, truths[matched.missed]))
        return sorted(every, key=lambda one: -len(one[1]) - len(one[2]))

    def name(self, index: int) -> str:
        return f"image {index}" if self.split.names is None else str(self.split.names[index])

    def as_data(self, curves: bool = False) -> dict[str, Any]:
        mistakes = [
            {"image": self.name(index), "wrong_boxes": len(wrong), "missed_objects": len(missed)}
            for index, wrong, missed in self.errors[:MOST_MISTAKES]
        ]
        data = {"images": len(self.split), **self.scores, "classes": self.by_class}
        if curves:
            data["curves"] = [
                {"label": label, "recall": RECALL_STEPS.tolist(), "precision": precision.tolist()}
                for label, precision in self.precision_recall_curves.items()
            ]
        return data | {"mistakes": mistakes}

    @cached_property
    def _curves(self) -> np.ndarray:
        return precision_curves(self.found, self.truths)
