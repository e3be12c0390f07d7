"""Sets up a `Training`: its batches, objective and step."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import nn

from convscope.data.augmentation.batch import Augmentation
from convscope.data.dataset import DataSet
from convscope.model import Blueprint
from convscope.recipe import Recipe
from convscope.tasks import task_of
from convscope.tasks.classification.loss import HeadsLoss, Loss
from convscope.tasks.protocol import Objective, Score
from convscope.tasks.sampler import Sampler
from convscope.training import progression
from convscope.training.backends import Backend, pick_backend
from convscope.training.callbacks import Callback
from convscope.training.checkpoint import unpack
from convscope.training.condensation import Condensation, condensed_layers
from convscope.training.gradients import Gradients
from convscope.training.initialisation import initialise_near_identity
from convscope.training.loop import Training, evaluate
from convscope.training.optimisers import Optimisers
from convscope.training.progression import Progression
from convscope.training.step import Step
from convscope.training.structure import Structure, probe, set_training_mode, statistics_kept
from convscope.training.transfer import EmbeddingSampler, LinearProbe
from convscope.training.zeros import passage_pruning

ObjectiveWrapper = Callable[[Objective, Backend], Objective]
SamplerT = TypeVar("SamplerT", bound=Sampler[Any])
NORM_MOMENTUM = 0.2  # short runs change fast, and the running statistics must keep up


def make_training(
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
    spent: float = 0,
    wrap_objective: ObjectiveWrapper | None = None,
    linear_probe: LinearProbe | None = None,
) -> Training:
    """Prepares a network to learn, and restores the checkpoint `resume` if there is one.

    `fresh` says that its weights are untrained, and `spent` how many seconds went into making it.
    With a `linear_probe`, only the last layer learns, from embeddings in place of images.
    """
    started = time.perf_counter() - spent
    recipe = recipe.resolved(len(data.splits["train"]), data.outline.flips, trained=not fresh)
    callbacks = [*_method_callbacks(network, fresh), *callbacks]
    threads = recipe.threads or threads
    precision: str = recipe.precision
    if resume:
        position, sections = unpack(resume)
        network.load_state_dict(sections["network"])
        threads = position.setup.threads
        precision = position.setup.precision
    backend = pick_backend(recipe.device)
    backend.place(network)
    builder = _Builder(network, blueprint, data, recipe, seed, threads, backend, started, callbacks)
    if linear_probe:
        training = builder.last_layer(linear_probe)
    else:
        training = builder.all_layers(fresh, precision, wrap_objective)
    if resume:
        training.restore(position, sections)
    return training


def _method_callbacks(network: nn.Module, fresh: bool) -> list[Callback]:
    """The callbacks that the network's blocks need in order to learn as their papers say.

    Making them may change the network, so it comes before a checkpoint is loaded into it.
    """
    condensation = [Condensation(network, fresh)] if condensed_layers(network) else []
    return [*condensation, *passage_pruning(network)]


@dataclass(frozen=True)
class _Builder:
    """Holds the fields of a `Training` that do not depend on which layers learn."""

    network: nn.Module
    blueprint: Blueprint
    data: DataSet
    recipe: Recipe
    seed: int
    threads: int
    backend: Backend
    started: float
    callbacks: Sequence[Callback]

    def all_layers(self, fresh: bool, precision: str, wrap: ObjectiveWrapper | None) -> Training:
        task = task_of(self.blueprint)
        structure = self._initialise(fresh)
        sizes = Progression(self.blueprint.shape[1:])
        if self.recipe.progressive and fresh:
            sizes = progression.plan(self.network, self.blueprint)
        self.backend.use_fast_kernels(self.network)
        set_training_mode(self.network, self.recipe.keep_statistics)

        batches = self._sampler(task.sampler)
        objective = task.objective(self.blueprint, batches.split, self.recipe)
        if wrap:
            objective = wrap(objective, self.backend)
        # Threads would race for random numbers, and the seed would no longer fix the result.
        splits_well = batches.size >= 2 * task.smallest_shard and not structure.random
        shards = self.backend.most_shards if splits_well else 1
        torch.set_num_threads(max(1, self.threads // shards))
        gradients = Gradients(self.network, objective, self.backend, shards)
        if precision == "auto":
            batch = batches.at(0, sizes.sides(0.5))
            small = batch.shards(max(1, len(batch) // (2 * task.smallest_shard)))[0]
        with statistics_kept(self.network):
            self.backend.choose_precision(
                precision, lambda: gradients.compute(small, self.threads > 1)
            )
        dtype = getattr(torch, self.backend.precision)
        optimisers = Optimisers(self.network, self.recipe, structure, dtype, fresh)
        sample = self.data.splits["val"].sample(task.quick_validation)

        def validate(sides: tuple[int, int]) -> Score:
            with self.backend.autocast():
                return evaluate(self.network, self.blueprint, sample, self.backend.device, sides)

        step = Step(gradients, optimisers, self.recipe)
        return self._training(batches, step, validate, sizes)

    def last_layer(self, linear_probe: LinearProbe) -> Training:
        torch.set_num_threads(self.threads)
        self.backend.precision = linear_probe.precision
        self.network.requires_grad_(False)
        head = linear_probe.head.requires_grad_(True)
        batches = self._sampler(EmbeddingSampler)
        batches.embeddings = linear_probe.begin()
        focal = self.recipe.loss == "focal"
        loss = Loss(batches.split.labels, len(head.weight), self.recipe.smoothing, focal)
        plain = Structure(frozenset(), frozenset(), random=False)
        step = Step(
            Gradients(head, HeadsLoss(loss), self.backend),
            Optimisers(head, self.recipe, plain, torch.float32, fresh=True),
            self.recipe,
        )
        val = self.data.splits["val"]
        sizes = Progression(self.blueprint.shape[1:])
        training = self._training(batches, step, lambda _: linear_probe.validate(val), sizes)
        training.finish = linear_probe.finish
        return training

    def _initialise(self, fresh: bool) -> Structure:
        torch.set_num_threads(1)  # so that the first weights do not depend on the cores
        torch.manual_seed(self.seed)
        images = torch.zeros(2, *self.blueprint.shape, device=self.backend.device)
        structure = probe(self.network, images)
        if self.recipe.head_start and fresh:
            initialise_near_identity(self.network, structure)
        for module in self.network.modules():
            if isinstance(module, nn.BatchNorm2d) and fresh:
                module.momentum = NORM_MOMENTUM
        return structure

    def _sampler(self, kind: type[SamplerT]) -> SamplerT:
        train = self.data.splits["train"]
        return kind(
            train,
            self.blueprint.preprocessing,
            Augmentation.of(self.recipe, self.data.outline),
            self.recipe.batch_size(len(train)),
            self.seed,
            self.backend.device,
            self.backend.capacity,
        )

    def _training(
        self,
        batches: Sampler[Any],
        step: Step,
        validate: Callable[[tuple[int, int]], Score],
        sizes: Progression,
    ) -> Training:
        shared = {name: value for name, value in vars(self).items() if name != "data"}
        return Training(**shared, batches=batches, learn=step, validate=validate, progression=sizes)
