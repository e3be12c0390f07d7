"""The job that trains one run."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from convscope.architecture import Architecture, fit
from convscope.data.dataset import DataSet, Split
from convscope.data.store import DataStore
from convscope.jobs.callbacks import method_callbacks, watching_callbacks
from convscope.jobs.kinds.train.branches import branch_runs
from convscope.jobs.kinds.train.initial_weights import learnable_head
from convscope.jobs.progress import REPORT_SECONDS, STOPPED, follow, load_data
from convscope.jobs.protocol import Event, File, Orders, Update
from convscope.model import Blueprint, weights_of
from convscope.tasks import task_of
from convscope.tasks.classification.features import embeddings_on
from convscope.training.checkpoint import unpack
from convscope.training.hardware import pick_device
from convscope.training.loop import Training
from convscope.training.transfer import FrozenTraining, clear, embedding_precision, fit_head
from convscope.workspace import Workspace
from convscope.workspace.lookup import blueprint_of
from convscope.workspace.run import BLUEPRINT, CHECKPOINT, START, WEIGHTS, Run, Status

IMAGES_FOR_A_HEAD = 1000  # from which a new last layer is fitted before fine-tuning


@dataclass(frozen=True)
class TrainJob:
    run: Run
    blueprint: Blueprint
    data: DataStore | DataSet
    threads: int
    start: bytes | None = None
    checkpoint: bytes | None = None

    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]:
        data = yield from load_data(self.data, self.run, orders, bool(self.checkpoint))
        if data is None:
            return
        blueprint = self.blueprint.refitted(data.outline, self.run.recipe.size)
        training = yield from self._training(blueprint, data, orders)
        if training is None:
            yield STOPPED
        elif (yield from follow(training, orders)):
            yield from self._finish(training, data)

    def _training(
        self, blueprint: Blueprint, data: DataSet, orders: Callable[[], Orders]
    ) -> Generator[Event, None, Training | None]:
        """Nothing, if the run is stopped while the embeddings for its head are computed."""
        recipe, (network, new_head) = self.run.recipe, self._network(blueprint)
        fresh = isinstance(blueprint.source, Architecture) and self.start is None
        callbacks = [*method_callbacks(network, fresh), *watching_callbacks(blueprint, data)]
        if self.checkpoint:
            network.load_state_dict(unpack(self.checkpoint)[1]["network"])
        frozen, started = recipe.transfer == "frozen", time.perf_counter()
        make: Callable[..., Training] = Training
        if (frozen or new_head) and (head := learnable_head(network, blueprint)):
            torch.set_num_threads(recipe.threads or self.threads)
            train, val = data.splits["train"], data.splits["val"]
            splits = [train, val] if frozen else [train.sample(IMAGES_FOR_A_HEAD)]
            network.to(pick_device(recipe.device), memory_format=torch.channels_last)  # type: ignore[call-overload]
            earlier = self.run.setup.precision if self.run.setup and self.checkpoint else None
            precision = earlier or embedding_precision(network, blueprint, recipe.precision)
            found = yield from _embed(network, head, splits, blueprint, precision, orders)
            if found is None:
                return None
            if frozen:
                make = partial(
                    FrozenTraining, head=head, train=found[0], val=found[1], precision=precision
                )
            if frozen and new_head:
                clear(head)
            elif new_head:
                fit_head(head, found[0], splits[0].labels)
        return make(
            network, blueprint, data, recipe, self.run.seed,
            fresh=fresh, threads=self.threads, callbacks=callbacks,
            resume=self.checkpoint, spent=time.perf_counter() - started,
        )  # fmt: skip

    def _network(self, blueprint: Blueprint) -> tuple[nn.Module, bool]:
        """The network, and whether it has trained layers under a head that is yet to learn."""
        torch.manual_seed(self.run.seed)
        network = blueprint.build(training=True, pretrained=not (self.start or self.checkpoint))
        new_head = isinstance(blueprint.source, str)
        if self.start:
            loaded = network.load_state_dict(safetensors.torch.load(self.start), strict=False)
            new_head = bool(loaded.missing_keys)
        return network, new_head and not self.checkpoint

    def _finish(self, training: Training, data: DataSet) -> Iterator[Event]:
        seconds, recipe = training.seconds, self.run.recipe
        final = self.blueprint.refitted(data.outline, recipe.test_size or recipe.size)
        val, test = (
            training.evaluate(data.splits[name], final.shape[1:]) for name in ("val", "test")
        )
        yield File(BLUEPRINT, final.model_dump_json().encode())
        yield File(WEIGHTS, safetensors.torch.save(weights_of(training.network)))
        results = finished(seconds, data) | task_of(final).results(val, test)
        known = {"fingerprint": data.fingerprint, "setup": training.setup, "note": ""}
        whole = self.run.model_copy(update=known | results)
        yield from branch_runs(whole, final, training.network, data)
        yield Update(results, tuple(training.curve))


def make_job(workspace: Workspace, run: Run, data: DataStore | DataSet, threads: int) -> TrainJob:
    start, checkpoint = (workspace.runs.read(run.id, name) for name in (START, CHECKPOINT))
    return TrainJob(run, blueprint_of(workspace, run), data, threads, start, checkpoint)


def finished(seconds: float, data: DataSet) -> dict[str, Any]:
    """The fields of a run that has just ended, but for its scores."""
    return {
        "status": Status.FINISHED, "progress": 1, "seconds_left": None,
        "train_seconds": seconds, "test_images": len(data.splits["test"]),
    }  # fmt: skip


def _embed(
    network: nn.Module,
    head: nn.Linear,
    splits: Sequence[Split],
    blueprint: Blueprint,
    precision: str,
    orders: Callable[[], Orders],
) -> Generator[Event, None, Sequence[Tensor] | None]:
    parts, done, report_at, sizes = [], 0, 0.0, [len(split) for split in splits]
    for split in splits:
        for embeddings, _ in embeddings_on(
            network, head, split, blueprint.preprocessing, precision
        ):
            if orders().stop:
                return None
            parts.append(embeddings)
            done += len(embeddings)
            if time.monotonic() >= report_at:
                report_at = time.monotonic() + REPORT_SECONDS
                yield Update({"note": f"Computing features: {done:,} of {sum(sizes):,} images"})
    return torch.cat(parts).split(sizes)


def warm_up() -> None:
    """Does the imports that PyTorch puts off, so that the first run does not wait for them."""
    network = Architecture.from_data({"input": [1, 8, 8], "layers": ["conv", "classifier"]})
    fit(network)
    parameter = nn.Parameter(torch.zeros(1))
    parameter.sum().backward()
    torch.optim.AdamW([parameter], fused=True).step()
