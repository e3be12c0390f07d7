"""Cross-entropy, plain or focal."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from convscope.tasks.classification.collation import Batch

# Cui et al., "Class-Balanced Loss Based on Effective Number of Samples", 2019.
FOCUS, BALANCE = 2.0, 0.9999


class Loss:
    def __init__(self, labels: np.ndarray, classes: int, smoothing: float, focal: bool) -> None:
        self.smoothing = smoothing
        self.class_weights = balanced_weights(labels, classes) if focal else None

    def __call__(self, logits: Tensor, batch: Batch) -> Tensor:
        logits = logits.float()
        loss = self._against(logits, batch.labels)
        return loss if batch.own == 1 else self._against(logits, batch.others).lerp(loss, batch.own)

    def _against(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self.class_weights is None:
            return F.cross_entropy(logits, labels, label_smoothing=self.smoothing)
        each = F.cross_entropy(logits, labels, label_smoothing=self.smoothing, reduction="none")
        missed = 1 - logits.softmax(1).gather(1, labels[:, None])[:, 0]
        return (self.class_weights.to(logits.device)[labels] * missed**FOCUS * each).mean()


class HeadsLoss:
    """The weighted sum of a loss over a network's outputs, with the first one's accuracy."""

    def __init__(self, loss: Loss, weights: Sequence[float] = (1.0,)) -> None:
        self.loss = loss
        self.weights = weights

    def __call__(self, result: Tensor | Sequence[Tensor], batch: Batch) -> tuple[Tensor, Tensor]:
        heads = (result,) if isinstance(result, Tensor) else result
        losses = [w * self.loss(head, batch) for w, head in zip(self.weights, heads, strict=True)]
        return torch.stack(losses).sum(), (heads[0].argmax(1) == batch.labels).float().mean()


def balanced_weights(labels: np.ndarray, classes: int) -> Tensor:
    """The inverse of each class's effective number of images, scaled to a mean of 1."""
    counts = np.bincount(labels, minlength=classes).clip(1)
    weights = (1 - BALANCE) / (1 - BALANCE**counts)
    return torch.tensor(weights / weights.mean(), dtype=torch.float32)


def divergence(logits: Tensor, wanted: Tensor, temperature: float) -> Tensor:
    """The KL divergence along the last axis, scaled so that gradients keep their size whatever
    the temperature."""
    own, target = ((scores.float() / temperature).log_softmax(-1) for scores in (logits, wanted))
    return temperature**2 * F.kl_div(own, target, reduction="none", log_target=True).sum(-1)
