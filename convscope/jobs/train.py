"""The job that trains one run."""

import json
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial

import safetensors.torch
import torch
from torch import Tensor, nn

from convscope.architecture import Architecture, fit
from convscope.data.builtin import BUILT_IN
from convscope.data.dataset import DataSet, Split
from convscope.data.store import DataStore
from convscope.errors import InputError
from convscope.explain.history import RedundancyHistory
from convscope.jobs.protocol import Event, File, Orders, Update
from convscope.jobs.starting import learnable_head
from convscope.model import Blueprint, Source, weights_of
from convscope.tasks.classification.features import embeddings_on
from convscope.training.callbacks import Callback
from convscope.training.checkpoint import unpack
from convscope.training.hardware import pick_device
from convscope.training.loop import Training
from convscope.training.transfer import FrozenTraining, clear, embedding_precision, fit_head
from convscope.workspace.run import BLUEPRINT, CHECKPOINT, WEIGHTS, Run, Status

REPORT_SECONDS = 0.4
IMAGES_FOR_A_HEAD = 1000  # from which a new last layer is fitted before fine-tuning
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
        yield Update({"fingerprint": data.fingerprint, "note": ""})
        training = yield from self._training(blueprint, data, orders)
        if training is None:
            yield Update({"status": Status.STOPPED, "note": ""})
            return
        yield Update(
            {"setup": training.setup, "progress": training.progress, "note": ""},
            tuple(training.curve),
        )
        if (yield from _follow(training, orders)):
            yield from self._finish(training, data)

    def _callbacks(self, blueprint: Blueprint, data: DataSet) -> list[Callback]:
        return [RedundancyHistory(blueprint, data)]

    def _training(
        self, blueprint: Blueprint, data: DataSet, orders: Callable[[], Orders]
    ) -> Generator[Event, None, Training | None]:
        """Nothing, if the run is stopped while the embeddings for its head are computed."""
        recipe, (network, new_head) = self.run.recipe, self._network(blueprint)
        fresh = isinstance(self.source, Architecture) and self.start is None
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
            fresh=fresh, threads=self.threads, callbacks=self._callbacks(blueprint, data),
            resume=self.checkpoint, spent=time.perf_counter() - started,
        )  # fmt: skip

    def _network(self, blueprint: Blueprint) -> tuple[nn.Module, bool]:
        """The network, and whether it has trained layers under a head that is yet to learn."""
        torch.manual_seed(self.run.seed)
        network = blueprint.build(training=True, pretrained=not (self.start or self.checkpoint))
        new_head = isinstance(self.source, str)
        if self.start:
            loaded = network.load_state_dict(safetensors.torch.load(self.start), strict=False)
            new_head = bool(loaded.missing_keys)
        if self.checkpoint:
            network.load_state_dict(unpack(self.checkpoint)[1]["network"])
        return network, new_head and not self.checkpoint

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
