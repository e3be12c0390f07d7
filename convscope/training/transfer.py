"""Learning a new last layer from embeddings that are computed once."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from convscope.data.dataset import Split
from convscope.tasks.classification.collation import Batch, Batches
from convscope.tasks.classification.metrics import score
from convscope.tasks.protocol import Score

PRIOR, FITTING_STEPS = 30.0, 40  # the prior's weight is that of this many images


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


def fit_head(head: nn.Linear, embeddings: Tensor, labels: np.ndarray) -> None:
    """Logistic regression. A random head's gradients would undo what the layers below know.

    Kumar et al., "Fine-Tuning can Distort Pretrained Features", 2022.
    """
    embeddings = embeddings.to(head.weight.device)
    scaling = Scaling.of(embeddings)
    targets = torch.tensor(labels, device=embeddings.device)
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


class EmbeddingSampler(Batches):
    embeddings: Tensor

    def at(self, step: int, sides: tuple[int, int]) -> Batch:
        picked = self.rows_at(step)
        labels = torch.from_numpy(self.split.labels[picked]).to(self.device)
        return Batch(self.embeddings[torch.from_numpy(picked)], labels, labels)


@dataclass(eq=False)
class LinearProbe:
    """A frozen network's last layer, with the embeddings that it learns from.

    From `begin` to `finish` the layer holds weights for scaled embeddings, as do its checkpoints.
    """

    head: nn.Linear
    train: Tensor
    val: Tensor
    precision: str  # that of the embeddings, which is what decides the result

    def begin(self) -> Tensor:
        """Returns the scaled training embeddings."""
        train = self.train.to(self.head.weight.device)
        self._scaling: Scaling | None = Scaling.of(train)
        self._scaling.unfold_from(self.head)
        return self._scaling(train)

    def finish(self) -> None:
        if self._scaling:
            self._scaling.fold_into(self.head)
        self._scaling = None

    @torch.no_grad()
    def validate(self, split: Split) -> Score:
        val = self.val.to(self.head.weight.device)
        return score(self.head(self._scaling(val) if self._scaling else val).cpu(), split)
