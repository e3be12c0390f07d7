"""The one training loop."""

import math
import time
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from convscope.data.augmentation.batch import Augmentation
from convscope.data.dataset import DataSet, Split
from convscope.errors import InputError
from convscope.model import Blueprint, weights_of
from convscope.tasks import task_of
from convscope.tasks.order import Order
from convscope.tasks.protocol import Objective, Score
from convscope.training import hardware, progression
from convscope.training.callbacks import Callback
from convscope.training.checkpoint import Position, Sections, pack, unpack
from convscope.training.gradients import Gradients
from convscope.training.kernels import use_fast_kernels
from convscope.training.optimisers import RATES, Optimisers
from convscope.training.recipe import Recipe
from convscope.training.records import Point, Setup
from convscope.training.schedules import plateau_factor
from convscope.training.start import head_start
from convscope.training.structure import probe, statistics_kept

POINTS = 60
VALIDATIONS = 8
LONGEST_SILENCE_SECONDS = 5
FEWEST_STEPS_AN_EPOCH = 16
NORM_MOMENTUM = 0.2  # short runs change fast, and the running statistics must keep up
DIVERGED = 1000  # times the loss of guessing


class Training:
    """A run in progress. `steps` advances it, and `checkpoint` may be called between steps."""

    batches_class: type[Order[Any]] | None = None  # in place of the task's

    def __init__(
        self,
        network: nn.Module,
        blueprint: Blueprint,
        data: DataSet,
        recipe: Recipe,
        seed: int,
        *,
        fresh: bool = True,
        threads: int = 1,
        callbacks: Sequence[Callback] = (),
        resume: bytes | None = None,
        spent: float = 0,  # seconds that went into preparing the network
    ) -> None:
        self._started = time.perf_counter() - spent
        saved = unpack(resume) if resume else None
        self.blueprint, self.data, self.recipe, self.seed = blueprint, data, recipe, seed
        self.callbacks, self.task = callbacks, task_of(blueprint)
        self.step = 0
        self.curve: list[Point] = []
        self.spare_core = False
        self.threads = saved[0].setup.threads if saved else recipe.threads or threads
        self.device = hardware.pick_device(recipe.device)
        self.network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        train = data.splits["train"]
        augmentation = Augmentation.of(recipe, data.outline)
        size = batch_size(recipe, len(train))
        self.batches = (self.batches_class or self.task.batches)(
            train, blueprint.preprocessing, augmentation, size, seed, self.device
        )
        self.total_steps = max(1, round(recipe.epochs * self.batches.per_epoch))
        self._quick_validation = data.splits["val"].sample(self.task.quick_validation)
        self._prepare(fresh, saved[0].setup.precision if saved else recipe.precision)
        self._prepared_at = self.seconds
        if saved:
            self._restore(*saved)

    @property
    def seconds(self) -> float:
        """Preparation, trials, validation and checkpoints all count."""
        return time.perf_counter() - self._started

    @property
    def progress(self) -> float:
        if self.recipe.seconds:
            return min(1, self.seconds / self.recipe.seconds) if self.step else 0
        return self.step / self.total_steps

    @property
    def setup(self) -> Setup:
        versions = {name: version(name) for name in ("torch", "torchvision", "timm")}
        device = self.device.type
        return Setup(
            precision=self.precision, threads=self.threads, device=device, versions=versions
        )

    def steps(self) -> Iterator[Point | None]:
        """Yields after every step: a point of the curves, or nothing if none is due."""
        recent: list[Tensor] = []
        try:
            progress = self.progress
            while progress < 1:
                recent.append(torch.stack(self._learn(progress)))
                sides, progress = self.progression.sides(progress), self.progress
                if self._is_due(progress):
                    self.curve.append(self._point(progress, recent, sides))
                    recent.clear()
                yield None if recent else self.curve[-1]
            for callback in self.callbacks:
                callback(1.0, self.network)
        finally:
            self.gradients.close()

    def evaluate(self, split: Split, sides: tuple[int, int] | None = None) -> Score:
        preprocessing = self.blueprint.preprocessing
        if sides:
            preprocessing = preprocessing.model_copy(
                update={"shape": (preprocessing.shape[0], *sides)}
            )
        score = self.task.evaluate(self.network.eval(), split, preprocessing, self.device)
        self._train_mode()
        return score

    def objective(self) -> Objective:
        return self.task.objective(self.blueprint, self.batches.split, self.recipe)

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
        sections = {"network": weights_of(self.network), "optimisers": self.optimisers.tensors()}
        return pack(position, sections)

    def _prepare(self, fresh: bool, precision: str) -> None:
        recipe, network, blueprint = self.recipe, self.network, self.blueprint
        torch.set_num_threads(1)  # so that the first weights do not depend on the cores
        torch.manual_seed(self.seed)
        structure = probe(network, torch.zeros(2, *blueprint.shape, device=self.device))
        if recipe.head_start and fresh:
            head_start(network, structure)
        self.progression = progression.Progression(blueprint.shape[1:])
        if recipe.progressive and fresh:
            self.progression = progression.plan(network, blueprint)
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d) and fresh:
                module.momentum = NORM_MOMENTUM
        on_cpu = self.device.type == "cpu"
        if on_cpu:
            use_fast_kernels(network)
        # Threads would race for random numbers, and the seed would no longer fix the result.
        large = self.batches.size >= 2 * self.task.smallest_shard
        shards = 2 if on_cpu and large and not structure.random else 1
        torch.set_num_threads(max(1, self.threads // shards))
        self.gradients = Gradients(self._train_mode(), self.objective(), shards)
        self.precision = self._trial() if precision == "auto" else precision
        dtype = getattr(torch, self.precision)
        self.optimisers = Optimisers(network, recipe, structure, dtype, fresh)

    def _train_mode(self) -> nn.Module:
        self.network.train()
        for module in self.network.modules() if self.recipe.keep_statistics else ():
            if isinstance(module, nn.BatchNorm2d):
                module.eval()
        return self.network

    def _trial(self) -> str:
        batch = self.batches.at(0, self.progression.sides(0.5))
        small = batch.shards(max(1, len(batch) // (2 * self.task.smallest_shard)))[0]
        with statistics_kept(self.network):
            return hardware.pick_precision(
                self.device, lambda trying: self.gradients.compute(small, trying, self.threads > 1)
            )

    def _restore(self, position: Position, sections: Sections) -> None:
        self.network.load_state_dict(sections["network"])
        self.optimisers.load(sections.get("optimisers", {}))
        self.step, self.curve = position.step, list(position.curve)
        self._started = time.perf_counter() - position.seconds
        for callback in self.callbacks:
            callback.state = position.callbacks.get(callback.name, callback.state)

    def _learn(self, progress: float) -> tuple[Tensor, Tensor]:
        recipe = self.recipe
        for callback in self.callbacks:
            callback(progress, self.network)
        if not self.network.training:
            self._train_mode()
        hardware.seed(self.device, hash((self.seed, self.step)))
        batch = self.batches.at(self.step, self.progression.sides(progress))
        parallel = self.threads > 1 or self.spare_core
        figures = self.gradients.compute(batch, self.precision, parallel)
        if recipe.sam:
            self.gradients.sharpen(batch, self.precision, parallel, recipe.sam)
        if recipe.clipping:
            self.gradients.clip(recipe.clipping)
        factor = 1.0
        if recipe.schedule == "plateau":
            factor = plateau_factor([(p.epoch, p.val_loss) for p in self.curve if p.val_loss])
        self.optimisers.step(progress, factor)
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
            validation = self._validate(sides)
            self._require_sane(validation.loss, limit=math.inf)
            figures = {"val_loss": validation.loss, "val_accuracy": validation.accuracy}
        epoch = self.step / self.batches.per_epoch
        return Point(
            progress=progress,
            epoch=epoch,
            seconds=self.seconds,
            loss=loss,
            accuracy=accuracy,
            **figures,
        )

    def _validate(self, sides: tuple[int, int]) -> Score:
        with torch.autocast(self.device.type, torch.bfloat16, self.precision == "bfloat16"):
            return self.evaluate(self._quick_validation, sides)

    def _require_sane(self, loss: float, limit: float = DIVERGED) -> None:
        if not loss < limit * math.log(max(2, len(self.blueprint.labels))):
            rate = self.recipe.rate or RATES[self.recipe.optimiser]
            raise InputError(
                f"Training diverged at step {self.step}: the loss is {loss:.3g}. Lower the "
                f"learning rate from {rate:g} to {rate / 10:g}, switch on clipping, or add "
                "normalisation."
            )


def batch_size(recipe: Recipe, images: int) -> int:
    """The recipe's, or less where an epoch would otherwise have too few steps to learn in."""
    enough = max(10, images // FEWEST_STEPS_AN_EPOCH // 10 * 10)
    return min(recipe.batch, enough, images)


def _crossed(before: float, now: float, parts: int) -> bool:
    return math.floor(now * parts) > math.floor(before * parts)
