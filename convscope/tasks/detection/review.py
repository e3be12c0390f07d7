"""What a trained detector finds and misses in its test images."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from convscope.data.dataset import Split
from convscope.model import Model
from convscope.tasks.detection.decoding import Found
from convscope.tasks.detection.metrics import IOU_50, IOU_75, match, precision_curves
from convscope.tasks.detection.task import find_objects, objects_by_image


@dataclass(frozen=True, eq=False)
class DetectionReview:
    classes: tuple[str, ...]
    split: Split
    found: list[Found]  # in pixels of the split's images

    @classmethod
    def of(cls, model: Model, split: Split) -> "DetectionReview":
        return cls(model.labels, split, find_objects(model.module, split, model.preprocessing)[0])

    @cached_property
    def by_class(self) -> list[dict[str, str | int | float]]:
        """The classes that have an object to find."""
        truths = objects_by_image(self.split)
        every = np.concatenate(truths)
        kinds, counts = np.unique(every[every[:, 5] == 0, 0].astype(int), return_counts=True)
        return [
            {
                "label": self.classes[kind], "objects": int(count), "ap50": float(own[IOU_50]),
                "ap75": float(own[IOU_75]), "ap50_95": float(own.mean()),
            }
            for kind, count, own in zip(
                kinds, counts, precision_curves(self.found, truths).mean(1).T, strict=True
            )
        ]  # fmt: skip

    @cached_property
    def errors(self) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """For each image with errors, the worst first: its index, the rows of `found` that hit
        nothing, and the objects that were missed."""
        every = []
        for index, (found, truths) in enumerate(
            zip(self.found, objects_by_image(self.split), strict=True)
        ):
            matched = match(found, truths)
            if len(matched.wrong) or len(matched.missed):
                every.append((index, matched.wrong, truths[matched.missed]))
        return sorted(every, key=lambda one: -len(one[1]) - len(one[2]))

    def name(self, index: int) -> str:
        return f"image {index}" if self.split.names is None else str(self.split.names[index])
