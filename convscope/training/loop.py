"""The one training loop."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from convscope.data.dataset import Split
from convscope.errors import InputError
from convscope.model import Blueprint, weights_of
from convscope.recipe import Recipe
from convscope.tasks import task_of
from convscope.tasks.protocol import Score
from convscope.tasks.sampler import Sampler
from convscope.training.backends import Backend
from convscope.training.callbacks import Callback
from convscope.training.checkpoint import Position, Sections, pack
from convscope.training.progression import Progression
from convscope.training.records import Point, Setup
from convscope.training.schedules import plateau_factor
from convscope.training.step import Step
from convscope.training.structure import set_training_mode

POINTS = 60
VALIDATIONS = 8
LONGEST_SILENCE_SECONDS = 5
DIVERGED = 1000  # times the loss of guessing


@dataclass(eq=False)
class Training:
    """A run in progress, as `make_training` sets it up.

    `steps` advances it, and `checkpoint` may be called between steps.
    """

    network: nn.Module
    blueprint: Blueprint
    recipe: Recipe
    seed: int
    threads: int
    backend: Backend
    batches: Sampler[Any]
    learn: Step
    validate: Callable[[tuple[int, int]], Score]  # a quick score, on images of these sides
    progression: Progression
    started: float  # by `time.perf_counter`
    callbacks: Sequence[Callback] = ()
    finish: Callable[[], None] = lambda: None  # after the last step
    step: int = 0
    curve: list[Point] = field(default_factory=list)
    spare_core: bool = False

    def __post_init__(self) -> None:
        self.total_steps = max(1, round(self.recipe.epochs * self.batches.per_epoch))
        self._prepared_at = self.seconds

    @property
    def seconds(self) -> float:
        """Preparation, trials, validation and checkpoints all count."""
        return time.perf_counter() - self.started

    @property
    def progress(self) -> float:
        if self.recipe.seconds:
            return min(1, self.seconds / self.recipe.seconds) if self.step else 0
        return self.step / self.total_steps

    @property
    def setup(self) -> Setup:
        versions = {name: version(name) for name in ("torch", "torchvision", "timm")}
        return Setup(
            precision=self.backend.precision,
            threads=self.threads,
            device=self.backend.name,
            versions=versions,
        )

    def steps(self) -> Iterator[Point | None]:
        """Yields after every step: a point of the curves, or nothing if none is due."""
        recent: list[Tensor] = []
        try:
            progress = self.progress
            while progress < 1:
                recent.append(torch.stack(self._take_step(progress)))
                sides = self.progression.sides(progress)
                progress = self.progress
                if self._is_due(progress):
                    self.curve.append(self._point(progress, recent, sides))
                    recent.clear()
                yield None if recent else self.curve[-1]
            for callback in self.callbacks:
                callback(1.0, self.network)
            self.finish()
        finally:
            self.learn.gradients.close()

    def evaluate(self, split: Split, sides: tuple[int, int] | None = None) -> Score:
        return evaluate(self.network, self.blueprint, split, self.backend.device, sides)

    def seconds_left(self) -> float:
        """Under a budget of epochs, a step is taken to cost in proportion to its pixels."""
        if self.recipe.seconds:
            return max(0, self.recipe.seconds - self.seconds)
        moments = (np.arange(200) + 0.5) / 200
        costs = np.array([math.prod(self.progression.sides(moment)) for moment in moments])
        done = np.interp(self.progress, np.linspace(0, 1, 201), [0, *costs.cumsum() / costs.sum()])
        return float((self.seconds - self._prepared_at) * (1 - done) / max(done, 1e-9))

    def checkpoint(self) -> bytes:
        position = Position(
            step=self.step,
            seconds=self.seconds,
            setup=self.setup,
            curve=tuple(self.curve),
            callbacks={callback.name: callback.state for callback in self.callbacks},
        )
        sections = {
            "network": weights_of(self.network),
            "optimisers": self.learn.optimisers.tensors(),
        }
        return pack(position, sections)

    def restore(self, position: Position, sections: Sections) -> None:
        self.network.load_state_dict(sections["network"])
        self.learn.optimisers.load(sections.get("optimisers", {}))
        self.step = position.step
        self.curve = list(position.curve)
        self.started = time.perf_counter() - position.seconds
        for callback in self.callbacks:
            callback.state = position.callbacks.get(callback.name, callback.state)

    def _take_step(self, progress: float) -> tuple[Tensor, Tensor]:
        for callback in self.callbacks:
            callback(progress, self.network)
        if not self.network.training:
            set_training_mode(self.network, self.recipe.keep_statistics)
        self.backend.seed(hash((self.seed, self.step)))
        batch = self.batches.at(self.step, self.progression.sides(progress))
        factor = 1.0
        if self.recipe.schedule == "plateau":
            factor = plateau_factor([(p.epoch, p.val_loss) for p in self.curve if p.val_loss])
        figures = self.learn(batch, progress, factor, self.threads > 1 or self.spare_core)
        self.step += 1
        return figures

    def _is_due(self, progress: float) -> bool:
        if not self.curve or self._starts_epoch():
            return True
        last = self.curve[-1]
        silence = max(LONGEST_SILENCE_SECONDS, self.seconds / POINTS)
        return _crossed(last.progress, progress, POINTS) or self.seconds - last.seconds > silence

    def _starts_epoch(self) -> bool:
        """The plateau schedule needs a validation loss for every epoch."""
        return self.recipe.schedule == "plateau" and self.step % self.batches.per_epoch == 0

    def _point(self, progress: float, recent: list[Tensor], sides: tuple[int, int]) -> Point:
        loss, accuracy = torch.stack(recent).mean(0).tolist()
        self._require_sane(loss)
        figures = {}
        last = self.curve[-1].progress if self.curve else 0
        if self._starts_epoch() or _crossed(last, progress, VALIDATIONS):
            validation = self.validate(sides)
            self._require_sane(validation.loss, limit=math.inf)
            figures = {"val_loss": validation.loss, "val_accuracy": validation.value}
        epoch = self.step / self.batches.per_epoch
        return Point(
            progress=progress,
            epoch=epoch,
            seconds=self.seconds,
            loss=loss,
            accuracy=accuracy,
            **figures,
        )

    def _require_sane(self, loss: float, limit: float = DIVERGED) -> None:
        if not loss < limit * math.log(max(2, len(self.blueprint.labels))):
            rate = self.recipe.rate or 0
            raise InputError(
                f"Training diverged at step {self.step}: the loss is {loss:.3g}. Lower the "
                f"learning rate from {rate:g} to {rate / 10:g}, switch on clipping, or add "
                "normalisation."
            )


def evaluate(
    network: nn.Module,
    blueprint: Blueprint,
    split: Split,
    device: torch.device,
    sides: tuple[int, int] | None = None,
) -> Score:
    """Scores a network on images of its own size or of `sides`, and leaves it in eval mode."""
    shape = (blueprint.shape[0], *(sides or blueprint.shape[1:]))
    preprocessing = blueprint.preprocessing.model_copy(update={"shape": shape})
    return task_of(blueprint).evaluate(network.eval(), split, preprocessing, device)


def _crossed(before: float, now: float, parts: int) -> bool:
    return math.floor(now * parts) > math.floor(before * parts)
