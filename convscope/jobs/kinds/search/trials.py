"""One trial of a search: a candidate is checked, timed, trained and validated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from convscope.analysis.latency import time_module
from convscope.analysis.memory import training_bytes
from convscope.architecture import Architecture, fit
from convscope.architecture.branches import keep_branches, separable_branches
from convscope.data.dataset import DataSet
from convscope.errors import InputError
from convscope.jobs.kinds.train.branches import branch_logits
from convscope.jobs.kinds.train.planning import checked_blueprint
from convscope.jobs.planning import require_machine_memory
from convscope.jobs.timing import THREADS
from convscope.model import Blueprint, Model
from convscope.quota import Quota
from convscope.recipe import Recipe
from convscope.search.networks.limits import candidate, excess
from convscope.search.networks.record import Branch, State, Trial
from convscope.search.networks.settings import Settings
from convscope.search.networks.space import Picks
from convscope.search.networks.stopping import is_poor, looks_at
from convscope.tasks.classification.metrics import score
from convscope.training.factory import make_training
from convscope.training.loop import Training

TIMING_SECONDS, TIMING_SECONDS_WITH_A_LIMIT = 0.03, 0.2


@dataclass(frozen=True)
class TrialRunner:
    """What every trial of a search shares. Its `data` has no test split."""

    settings: Settings
    data: DataSet
    recipe: Recipe
    threads: int
    quota: Quota | None = None

    def examine(self, picks: Picks, earlier: Sequence[Trial]) -> Trial:
        """A trial that is ready to run, one that is rejected, or an earlier one of this network."""
        options = self.settings.options
        number = len(earlier) + 1
        facts: dict[str, Any] = {}
        try:
            net = candidate(self.settings.space, picks, options)
            facts = {"macs": fit(net).macs, "params": fit(net).params}
            if reason := excess(net, options):
                raise InputError(reason)
            blueprint = self._within_memory(net)
            if twin := next((t for t in earlier if t.structure == blueprint.structure), None):
                return twin
            facts["latency_ms"] = latency = self._latency(blueprint)
            if options.max_latency and latency > options.max_latency:
                raise InputError(f"{latency:.3g} ms is over the limit of {options.max_latency:g}.")
        except InputError as error:
            facts |= {"state": State.REJECTED, "reason": str(error)}
        else:
            name = f"{net.name[:60]} trial {number}"
            network = net.replace(name=name, about="", year=None).as_stored()
            facts |= {"state": State.RUNNING, "network": network, "structure": blueprint.structure}
        return Trial(number=number, picks=picks, **facts)

    def begin(self, trial: Trial, checkpoint: bytes | None) -> Training:
        """Every trial has the same seed, so all see the same batches."""
        blueprint = Blueprint.for_data(
            Architecture.from_stored(trial.network), self.data.outline, self.recipe.size
        )
        seed = self.settings.options.seed
        torch.manual_seed(seed)
        network = blueprint.build(training=True)
        return make_training(
            network,
            blueprint,
            self.data,
            self.recipe,
            seed,
            threads=self.threads,
            resume=checkpoint,
        )

    def follow(self, trial: Trial, training: Training, earlier: Sequence[Trial]) -> Iterator[Trial]:
        """Yields the trial after each step. The last one is no longer running."""
        options = self.settings.options
        ending: dict[str, object] = {}
        tolerance = options.tolerance if options.method == "greedy" else 0
        try:
            for point in training.steps():
                looks = looks_at(training.curve) if point else ()
                if point and len(looks) > len(trial.looks):
                    trial = trial.model_copy(update={"looks": looks})
                    if options.early_stopping and is_poor(trial, earlier, tolerance):
                        reason = f"Behind its peers after {100 * point.progress:.0f} %."
                        ending = {"state": State.STOPPED, "reason": reason}
                        break
                yield trial
        except InputError as error:
            ending = {"state": State.FAILED, "reason": str(error)}
        results = ending or self._results(training)
        yield trial.model_copy(update=results | {"seconds": training.seconds})

    def _within_memory(self, net: Architecture) -> Blueprint:
        batch = self.recipe.batch_size(len(self.data.splits["train"]))
        blueprint = checked_blueprint(Blueprint.of(net), self.data.outline, self.recipe)
        require_machine_memory(blueprint, batch)
        if self.quota:
            needed = training_bytes(blueprint, batch)
            self.quota.require_memory("It", needed, "Mark smaller values.")
        return blueprint

    def _latency(self, blueprint: Blueprint) -> float:
        torch.set_num_threads(THREADS)
        limited = self.settings.options.max_latency
        seconds = TIMING_SECONDS_WITH_A_LIMIT if limited else TIMING_SECONDS
        module = Model.untrained(blueprint).module
        image = torch.randn(1, *blueprint.shape)
        return time_module(module, [image], seconds, patience=10 * seconds).median_ms

    def _results(self, training: Training) -> dict[str, object]:
        val = self.data.splits["val"]
        net = training.blueprint.source.require_architecture()
        accuracy = training.evaluate(val).value
        results: dict[str, object] = {"state": State.FINISHED, "accuracy": accuracy}
        ends = separable_branches(net)
        # A branch that has no loss of its own does not learn to predict alone.
        taught = {head.layer for head in net.heads if head.weight and self.recipe.branch_loss}
        if self.settings.options.method != "greedy" or not ends or not taught.issuperset(ends):
            return results
        logits = branch_logits(training.network, net, training.blueprint, val)
        branches = {
            end: Branch(
                accuracy=score(logits[:, position], val).value,
                macs=fit(keep_branches(net, [end])).macs,
            )
            for position, end in enumerate(ends)
        }
        return results | {"branches": branches}
