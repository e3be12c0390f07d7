"""Predicting, evaluating and reviewing with a classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from convscope.data.dataset import Split
from convscope.errors import InputError
from convscope.model import Model, first_output
from convscope.progress import Progress
from convscope.tasks.classification.label_errors import label_errors
from convscope.tasks.classification.metrics import logits_on
from convscope.tasks.classification.review import Review
from convscope.tasks.inference import Answer, Decoder, Suspect, require_numbers


class ClassifierInference:
    columns = ("label", "probability")

    def decoder(self, model: Model, top: int | None, confidence: float | None) -> Decoder:
        if confidence is not None:
            raise InputError(
                f"`{model.blueprint.name}` is a classifier, so it has no boxes to filter by "
                "confidence. Leave that out."
            )
        count = min(top or 1, len(model.labels))

        def decode(output: Any, sizes: Sequence[tuple[int, int]]) -> list[list[Answer]]:
            shares, classes = first_output(output).float().softmax(1).topk(count)
            require_numbers(model, shares)
            return [
                [Answer(model.labels[index], share) for share, index in zip(*row, strict=True)]
                for row in zip(shares.tolist(), classes.tolist(), strict=True)
            ]

        return decode

    def renumbered(self, split: Split, numbers: np.ndarray) -> Split:
        return replace(split, labels=numbers[split.labels])

    def outcomes(self, model: Model, split: Split) -> list[bool]:
        predicted = logits_on(model.module, split, model.preprocessing).argmax(1)
        return (predicted.numpy() == split.labels).tolist()

    def score(self, outcomes: Sequence[bool]) -> float:
        return float(np.mean(outcomes))

    def loss(self, output: Any, images: Tensor, split: Split) -> Tensor:
        return F.cross_entropy(first_output(output), torch.tensor(split.labels))

    def review(self, model: Model, split: Split, progress: Progress) -> Review:
        return Review.of(model, split, progress)

    def suspects(self, model: Model, split: Split, progress: Progress) -> list[Suspect]:
        return label_errors(model, split, progress)


INFERENCE = ClassifierInference()
