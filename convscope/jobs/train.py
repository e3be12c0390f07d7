"""The job that trains one run."""

import json
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

import safetensors.torch
import torch
from torch import nn

from convscope.architecture import Architecture, fit
from convscope.data.builtin import BUILT_IN
from convscope.data.dataset import DataSet
from convscope.data.store import DataStore
from convscope.errors import InputError
from convscope.explain.history import RedundancyHistory
from convscope.jobs.protocol import Event, File, Orders, Update
from convscope.model import Blueprint, Source, weights_of
from convscope.training.callbacks import Callback
from convscope.training.loop import Training
from convscope.workspace.run import BLUEPRINT, CHECKPOINT, WEIGHTS, Run, Status

REPORT_SECONDS = 0.4
CHECKPOINT_SECONDS = 4
CHECKPOINT_SHARE = 0.03  # of the time, at most, for networks that are slow to save


@dataclass(frozen=True)
class TrainJob:
    run: Run
    source: Source
    data: DataStore | DataSet  # the data itself, for a worker that does not share our files
    threads: int
    start: bytes | None = None
    checkpoint: bytes | None = None

    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]:
        run = self.run
        data = yield from self._load_data(orders)
        if data is None:
            yield Update({"status": Status.STOPPED, "note": ""})
            return
        if self.checkpoint and run.fingerprint != data.fingerprint:
            raise InputError(f"`{run.data}` has changed since this run began. Start a new run.")
        blueprint = Blueprint.for_data(self.source, data.outline, run.recipe.size)
        fresh = isinstance(self.source, Architecture) and self.start is None
        yield Update({"fingerprint": data.fingerprint, "note": ""})
        training = Training(
            self._network(blueprint), blueprint, data, run.recipe, run.seed,
            fresh=fresh, threads=self.threads, callbacks=self._callbacks(blueprint, data),
            resume=self.checkpoint,
        )  # fmt: skip
        yield Update(
            {"setup": training.setup, "progress": training.progress}, tuple(training.curve)
        )
        if (yield from _follow(training, orders)):
            yield from self._finish(training, data)

    def _callbacks(self, blueprint: Blueprint, data: DataSet) -> list[Callback]:
        return [RedundancyHistory(blueprint, data)]

    def _network(self, blueprint: Blueprint) -> nn.Module:
        torch.manual_seed(self.run.seed)
        network = blueprint.build(training=True, pretrained=not (self.start or self.checkpoint))
        if self.start:
            network.load_state_dict(safetensors.torch.load(self.start))
        return network

    def _load_data(self, orders: Callable[[], Orders]) -> Generator[Event, None, DataSet | None]:
        store, name = self.data, self.run.data_reference
        if isinstance(store, DataSet):
            return store
        if not store.needs_download(name):
            return store.load(name)
        loading = ThreadPoolExecutor(1).submit(store.load, name)
        while not wait([loading], REPORT_SECONDS).done:
            if orders().stop:
                return None
            total = BUILT_IN[name].megabytes
            done = min(total, store.downloaded_bytes(name) / 1e6)
            yield Update({"note": f"Downloading {name}: {done:.0f} of {total} MB"})
        return loading.result()

    def _finish(self, training: Training, data: DataSet) -> Iterator[Event]:
        seconds, recipe = training.seconds, self.run.recipe
        final = Blueprint.for_data(self.source, data.outline, recipe.test_size or recipe.size)
        val, test = (
            training.evaluate(data.splits[name], final.shape[1:]) for name in ("val", "test")
        )
        yield File(BLUEPRINT, final.model_dump_json().encode())
        yield File(WEIGHTS, safetensors.torch.save(weights_of(training.network)))
        for callback in training.callbacks:
            yield File(f"{callback.name}.json", json.dumps(callback.state).encode())
        results = {
            "status": Status.FINISHED, "progress": 1, "seconds_left": None,
            "train_seconds": seconds, "val_accuracy": val.accuracy,
            "test_accuracy": test.accuracy, "test_images": len(data.splits["test"]),
        }  # fmt: skip
        yield Update(results, tuple(training.curve))


def _follow(training: Training, orders: Callable[[], Orders]) -> Generator[Event, None, bool]:
    """Trains, reporting and saving as it goes. Returns whether it reached the end."""
    report_at, save_at = 0.0, time.monotonic() + CHECKPOINT_SECONDS
    for _ in training.steps():
        now, told = time.monotonic(), orders()
        training.spare_core = told.spare_core
        if now >= save_at or told.stop:
            yield File(CHECKPOINT, training.checkpoint())
            save_at = now + max(CHECKPOINT_SECONDS, (time.monotonic() - now) / CHECKPOINT_SHARE)
        if now >= report_at or told.stop:
            report_at = now + REPORT_SECONDS
            changes = {"progress": training.progress, "seconds_left": training.seconds_left()}
            status = {"status": Status.STOPPED} if told.stop else {}
            yield Update(changes | status, tuple(training.curve))
        if told.stop:
            return False
    return True


def warm_up() -> None:
    """Does the imports that PyTorch puts off, so that the first run does not wait for them."""
    network = Architecture.from_data({"input": [1, 8, 8], "layers": ["conv", "classifier"]})
    fit(network)
    parameter = nn.Parameter(torch.zeros(1))
    parameter.sum().backward()
    torch.optim.AdamW([parameter], fused=True).step()
