"""The job that compresses a run: prune, fine-tune, convert, and score the result once."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import safetensors.torch
import torch
from torch import Tensor, nn

from convscope.analysis.memory import peak_bytes
from convscope.analysis.summary import summarise
from convscope.compress.calibration import calibration_batches, recalibrate_norms
from convscope.compress.method import AfterTraining, BeforeTraining, DuringTraining, Inputs
from convscope.compress.methods import method_of
from convscope.compress.options import Compression
from convscope.compress.plan import remarks
from convscope.data.dataset import DataSet
from convscope.data.store import DataStore
from convscope.errors import InputError
from convscope.explain.features.history import RedundancyHistory
from convscope.export.onnx import onnx_bytes
from convscope.jobs.kinds.compress.planning import PARENT, PARENT_BLUEPRINT, STUDENT
from convscope.jobs.progress import STOPPED, follow, load_data
from convscope.jobs.protocol import Event, File, Orders, Update
from convscope.jobs.results import finished_fields, hits_file, scored_split
from convscope.model import Blueprint, Model, weights_of
from convscope.tasks import task_of
from convscope.training.factory import make_training
from convscope.training.loop import Training
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import blueprint_of
from convscope.workspace.run import BLUEPRINT, CHECKPOINT, START, WEIGHTS


@dataclass(frozen=True)
class CompressJob:
    run: Run
    parent: Blueprint
    result: Blueprint
    data: DataStore | DataSet
    threads: int
    start: bytes
    checkpoint: bytes | None = None

    @property
    def asked(self) -> Compression:
        return self.run.settings_as(Compression)

    @cached_property
    def in_float(self) -> Blueprint:
        """The result as it is until its conversion to INT8."""
        steps = self.result.transforms
        return self.result.replace(transforms=steps[:-1] if self.result.quantised else steps)

    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]:
        data = yield from load_data(self.data, self.run, orders)
        if data is None:
            return
        started = time.perf_counter()
        torch.set_num_threads(self.run.recipe.threads or self.threads)
        torch.manual_seed(self.run.seed)
        yield Update({"note": "Compressing" if self.asked.changes_weights else "Preparing"})
        images = calibration_batches(data, self.result)
        network, fresh = self._first_network()
        job = self
        if self.asked.changes_weights:
            job = replace(self, result=self._apply_methods(network, data, images))
        if job.result != self.result:
            yield File(BLUEPRINT, job.result.model_dump_json().encode())
            yield Update(_cost_fields(job.result))
        if self.asked.trains:
            training = job._training(network, fresh, data, time.perf_counter() - started)
            if not (yield from follow(training, orders)):
                return
            yield Update({"progress": 1, "seconds_left": None}, tuple(training.curve))
            started = time.perf_counter() - training.seconds
        elif orders().stop:
            yield STOPPED
            return
        yield from job._finish(weights_of(network), images, data, started)

    def _first_network(self) -> tuple[nn.Module, bool]:
        """The student's network or the parent's, and whether it has yet to learn anything."""
        if self.asked.teaches and not self.asked.changes_weights:
            inherited = self._weights(STUDENT)
            network = self.in_float.build(
                training=True, pretrained=not (inherited or self.checkpoint)
            )
            network.load_state_dict(inherited, strict=False)
            return network, not (inherited or self.result.source.has_weights)
        network = self.parent.build(training=True)
        # An imported run may lack the layers that only training uses.
        network.load_state_dict(self._weights(PARENT), strict=False)
        return network, False

    def _apply_methods(self, network: nn.Module, data: DataSet, images: list[Tensor]) -> Blueprint:
        """Changes the parent's network in place, and returns the result as it came out."""
        blueprint = self.parent
        for method in self.asked.methods(BeforeTraining):
            planned = self.result.transforms[len(blueprint.transforms)]
            revised = method.apply(network.eval(), planned, Inputs(blueprint, data, images))
            blueprint = blueprint.transformed(revised or planned)
        recalibrate_norms(network, images)
        return blueprint.transformed(*self.result.transforms[len(blueprint.transforms) :])

    def _weights(self, prefix: str) -> dict[str, Tensor]:
        tensors = safetensors.torch.load(self.start)
        return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

    def _training(self, network: nn.Module, fresh: bool, data: DataSet, spent: float) -> Training:
        kinds = dict.fromkeys(map(method_of, self.result.transforms))
        callbacks = [callback for kind in kinds for callback in kind.callbacks(network)]
        wrap_objective = None
        for method in self.asked.methods(DuringTraining):
            teacher = Model.from_weights(self.parent, safetensors.torch.save(self._weights(PARENT)))
            wrap_objective = method.objective(self.in_float, teacher)
        return make_training(
            network,
            self.in_float,
            data,
            self.run.recipe,
            self.run.seed,
            fresh=fresh,
            threads=self.threads,
            callbacks=[*callbacks, RedundancyHistory(self.in_float, data)],
            resume=self.checkpoint,
            spent=spent,
            wrap_objective=wrap_objective,
        )

    def _finish(
        self, state: dict[str, Tensor], images: list[Tensor], data: DataSet, started: float
    ) -> Iterator[Event]:
        """Converts, scores and stores the model. It is scored as it will be loaded."""
        weights = safetensors.torch.save(state)
        model = Model.from_weights(self.in_float, weights)
        file_bytes = None
        if self.asked.converts:
            (method,) = self.asked.methods(AfterTraining)
            yield Update({"note": f"Converting to {method.title}"})
            content = method.convert(model, Inputs(self.in_float, data, images))
            model = Model.from_onnx(self.result, content)
            weights = model.weights()
            file_bytes = len(content)
        else:
            yield Update({"note": "Writing ONNX"})
            with suppress(InputError):  # a network that has no ONNX form is still a result
                file_bytes = len(onnx_bytes(model))
        seconds = time.perf_counter() - started
        yield Update({"note": "Scoring"})
        task = task_of(self.result)
        # A run that 0.2.0 queued has no count, and its parent was scored on the whole split.
        scored = scored_split(self.run, data) if self.run.test_images else data.splits["test"]
        val = task.evaluate(model.module, data.splits["val"], model.preprocessing)
        test = task.evaluate(model.module, scored, model.preprocessing)
        yield File(WEIGHTS, weights)
        yield from (File(*item) for item in hits_file(test).items())
        measured = {"file_bytes": file_bytes, "note": remarks(self.asked, self.result)}
        yield Update(finished_fields(seconds, val, test, len(scored)) | measured)


def _cost_fields(blueprint: Blueprint) -> dict[str, object]:
    summary = summarise(blueprint)
    return {
        "structure": blueprint.structure,
        "params": summary.params,
        "macs": summary.macs,
        "peak_bytes": peak_bytes(blueprint),
    }


def make_job(
    workspace: Workspace, run: Run, data: DataStore | DataSet, threads: int
) -> CompressJob:
    runs = workspace.runs
    parent = Blueprint.model_validate_json(runs.require(run.id, PARENT_BLUEPRINT))
    start = runs.require(run.id, START)
    checkpoint = runs.read(run.id, CHECKPOINT)
    return CompressJob(run, parent, blueprint_of(workspace, run), data, threads, start, checkpoint)
