"""Learning a new last layer from embeddings that are computed once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from convscope.data.dataset import Split
from convscope.model import Blueprint
from convscope.tasks.classification.collation import Batch, Batches
from convscope.tasks.classification.loss import HeadsLoss, Loss
from convscope.tasks.classification.metrics import score
from convscope.tasks.protocol import Score
from convscope.training.gradients import Gradients
from convscope.training.hardware import pick_precision
from convscope.training.loop import Training
from convscope.training.optimisers import Optimisers
from convscope.training.progression import Progression
from convscope.training.records import Point
from convscope.training.structure import Structure

PRIOR, FITTING_STEPS = 30.0, 40  # the prior's weight is that of this many images
TRIAL_IMAGES = 4


@dataclass(frozen=True)
class Scaling:
    """Centred embeddings of one size let the same learning rate suit every network."""

    mean: Tensor
    spread: Tensor

    @classmethod
    def of(cls, embeddings: Tensor) -> "Scaling":
        variance = embeddings.var(0, correction=0)
        # The added mean keeps features that hardly vary from being blown up.
        return cls(embeddings.mean(0), (variance + variance.mean() + 1e-12).sqrt())

    def __call__(self, embeddings: Tensor) -> Tensor:
        return (embeddings - self.mean) / self.spread

    @torch.no_grad()
    def fold_into(self, head: nn.Linear) -> None:
        """Makes a head for scaled embeddings into one for the network's own."""
        head.weight.div_(self.spread)
        head.bias.sub_(head.weight @ self.mean)

    @torch.no_grad()
    def unfold_from(self, head: nn.Linear) -> None:
        head.bias.add_(head.weight @ self.mean)
        head.weight.mul_(self.spread)


def embedding_precision(network: nn.Module, blueprint: Blueprint, wanted: str) -> str:
    if wanted != "auto":
        return wanted
    device = next(network.parameters()).device
    images = torch.zeros(TRIAL_IMAGES, *blueprint.shape, device=device)

    def forward(precision: str) -> None:
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, precision == "bfloat16"):
            network.eval()(images.contiguous(memory_format=torch.channels_last))

    return pick_precision(device, forward)


def fit_head(head: nn.Linear, embeddings: Tensor, labels: np.ndarray) -> None:
    """Logistic regression. A random head's gradients would undo what the layers below know.

    Kumar et al., "Fine-Tuning can Distort Pretrained Features", 2022.
    """
    embeddings = embeddings.to(head.weight.device)
    scaling, targets = Scaling.of(embeddings), torch.tensor(labels, device=embeddings.device)
    scaled = scaling(embeddings)
    clear(head)
    optimiser = torch.optim.LBFGS(
        head.parameters(), max_iter=FITTING_STEPS, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = F.cross_entropy(head(scaled), targets, label_smoothing=0.1)
        value = value + PRIOR / len(scaled) * head.weight.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    scaling.fold_into(head)


def clear(head: nn.Linear) -> None:
    for parameter in head.parameters():
        nn.init.zeros_(parameter)


class _EmbeddingBatches(Batches):
    embeddings: Tensor

    def at(self, step: int, sides: tuple[int, int]) -> Batch:
        picked = self.rows_at(step)
        labels = torch.from_numpy(self.split.labels[picked]).to(self.device)
        return Batch(self.embeddings[torch.from_numpy(picked)], labels, labels)


class FrozenTraining(Training):
    """The one loop, in which only the head learns, from embeddings in place of images.

    Until the last step the head holds weights for scaled embeddings, as do its checkpoints.
    """

    batches_class = _EmbeddingBatches

    def __init__(
        self,
        *arguments: Any,
        head: nn.Linear,
        train: Tensor,
        val: Tensor,
        precision: str,
        **rest: Any,
    ) -> None:
        self._head, self._train, self._val = head, train, val
        self.precision = precision  # that of the embeddings, which is what decides the result
        super().__init__(*arguments, **rest)

    def steps(self) -> Iterator[Point | None]:
        yield from super().steps()
        self._scaling.fold_into(self._head)

    @torch.no_grad()
    def evaluate(self, split: Split, sides: tuple[int, int] | None = None) -> Score:
        if split is self.data.splits["val"] and sides in (None, self.blueprint.shape[1:]):
            return score(self._head(self._val.to(self.device)).cpu(), split)
        return super().evaluate(split, sides)

    def _prepare(self, fresh: bool, precision: str) -> None:
        recipe, head, batches = self.recipe, self._head, self.batches
        torch.set_num_threads(self.threads)
        self.network.requires_grad_(False)
        head.requires_grad_(True)
        self._scaling = Scaling.of(self._train.to(self.device))
        self._scaling.unfold_from(head)
        assert isinstance(batches, _EmbeddingBatches)
        batches.embeddings = self._scaling(self._train.to(self.device))
        self.progression = Progression(self.blueprint.shape[1:])
        loss = Loss(
            batches.split.labels, len(head.weight), recipe.smoothing, recipe.loss == "focal"
        )
        self.gradients = Gradients(head, HeadsLoss(loss), 1)
        plain = Structure(frozenset(), frozenset(), random=False)
        self.optimisers = Optimisers(head, recipe, plain, torch.float32, True)

    @torch.no_grad()
    def _validate(self, sides: tuple[int, int]) -> Score:
        logits = self._head(self._scaling(self._val.to(self.device)))
        return score(logits.cpu(), self.data.splits["val"])
