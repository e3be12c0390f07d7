"""Learning a new last layer from embeddings that are computed once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from convscope.data.dataset import Split
from convscope.tasks.classification.collation import Batch, Batches
from convscope.tasks.classification.loss import Loss
from convscope.tasks.classification.metrics import Score, score
from convscope.training.gradients import Gradients
from convscope.training.loop import Training
from convscope.training.optimisers import Optimisers
from convscope.training.progression import Progression
from convscope.training.records import Point
from convscope.training.structure import Structure

PRIOR, FITTING_STEPS = 10.0, 40  # the prior's weight is that of this many images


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
        head.weight /= self.spread
        head.bias -= head.weight @ self.mean

    @torch.no_grad()
    def unfold_from(self, head: nn.Linear) -> None:
        head.bias += head.weight @ self.mean
        head.weight *= self.spread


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

    def __init__(self, *arguments: Any, head: nn.Linear, train: Tensor, val: Tensor, **rest: Any):
        self._head, self._train, self._val = head, train, val
        super().__init__(*arguments, **rest)

    def steps(self) -> Iterator[Point | None]:
        yield from super().steps()
        self._scaling.fold_into(self._head)

    def _prepare(self, fresh: bool, precision: str) -> None:
        recipe, head, batches = self.recipe, self._head, self.batches
        torch.set_num_threads(self.threads)
        self.network.requires_grad_(False)
        head.requires_grad_(True)
        self._scaling = Scaling.of(self._train.to(self.device))
        self._scaling.unfold_from(head)
        assert isinstance(batches, _EmbeddingBatches)
        batches.embeddings = self._scaling(self._train.to(self.device))
        self.precision, self.progression = "float32", Progression(self.blueprint.shape[1:])
        loss = Loss(
            batches.split.labels, len(head.weight), recipe.smoothing, recipe.loss == "focal"
        )
        self.gradients = Gradients(head, loss, [1.0], 1)
        plain = Structure(frozenset(), frozenset(), random=False)
        self.optimisers = Optimisers(head, recipe, plain, {}, torch.float32, True)

    def _validate(self, sides: tuple[int, int]) -> Score:
        validation: Split = self.data.splits["val"]
        with torch.no_grad():
            return score(self._head(self._scaling(self._val.to(self.device))).cpu(), validation)
