"""The job that trains one run."""

import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

import safetensors.torch
import torch
from torch import nn

from convscope.architecture import Architecture, fit
from convscope.data.dataset import DataSet
from convscope.data.store import DataStore
from convscope.explain.features.history import RedundancyHistory
from convscope.explore.snapshots import SnapshotRecorder
from convscope.jobs.kinds.train.branches import branch_runs
from convscope.jobs.kinds.train.embedding import EmbeddingPass
from convscope.jobs.progress import STOPPED, follow, load_data
from convscope.jobs.protocol import Event, File, Orders, Update
from convscope.jobs.results import finished_fields, hits_file, scored_split
from convscope.model import Blueprint, weights_of
from convscope.tasks.classification.features import learnable_head
from convscope.training.backends import pick_backend
from convscope.training.factory import make_training
from convscope.training.loop import Training
from convscope.training.transfer import LinearProbe, clear, fit_head
from convscope.workspace import Workspace
from convscope.workspace.lookup import blueprint_of
from convscope.workspace.run import BLUEPRINT, CHECKPOINT, EMBEDDINGS, START, WEIGHTS, Run

IMAGES_FOR_A_HEAD = 1000  # from which a new last layer is fitted before fine-tuning


@dataclass
class TrainJob:
    run: Run
    blueprint: Blueprint
    data: DataStore | DataSet
    threads: int
    start: bytes | None = None
    checkpoint: bytes | None = None
    embeddings: bytes | None = None

    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]:
        data = yield from load_data(self.data, self.run, orders)
        if data is None:
            return
        blueprint = self.blueprint.refitted(data.outline, self.run.recipe.size)
        network, new_head = self._network(blueprint)
        self._probe: LinearProbe | None = None
        self._started = time.perf_counter()
        needs_embeddings = self._frozen or new_head
        if needs_embeddings and not (
            yield from self._embed(network, blueprint, data, orders, new_head)
        ):
            yield STOPPED
            return
        fresh = not (blueprint.source.has_weights or self.start)
        snapshots = [SnapshotRecorder()] if fresh else []
        training = make_training(
            network,
            blueprint,
            data,
            self.run.recipe,
            self.run.seed,
            fresh=fresh,
            threads=self.threads,
            callbacks=[RedundancyHistory(blueprint, data), *snapshots],
            resume=self.checkpoint,
            spent=time.perf_counter() - self._started,
            linear_probe=self._probe,
        )
        if (yield from follow(training, orders)):
            yield from self._finish(training, data)

    @property
    def _frozen(self) -> bool:
        return self.run.recipe.transfer == "frozen"

    def _network(self, blueprint: Blueprint) -> tuple[nn.Module, bool]:
        """The network, and whether it has trained layers under a head that is yet to learn."""
        torch.manual_seed(self.run.seed)
        # A checkpoint has all weights, but embeddings are computed before it is loaded.
        pretrained = not self.start and (self._frozen or not self.checkpoint)
        network = blueprint.build(training=True, pretrained=pretrained)
        new_head = blueprint.source.has_weights
        if self.start:
            loaded = network.load_state_dict(safetensors.torch.load(self.start), strict=False)
            new_head = bool(loaded.missing_keys)
        return network, new_head and not self.checkpoint

    def _embed(
        self,
        network: nn.Module,
        blueprint: Blueprint,
        data: DataSet,
        orders: Callable[[], Orders],
        new_head: bool,
    ) -> Generator[Event, None, bool]:
        """Prepares the last layer from embeddings. Returns False if the run is stopped first."""
        head = learnable_head(blueprint, network)
        if head is None:
            return True
        recipe = self.run.recipe
        torch.set_num_threads(recipe.threads or self.threads)
        backend = pick_backend(recipe.device)
        backend.place(network)
        if self.embeddings:
            embedding = EmbeddingPass.read(self.embeddings)
            self._started -= embedding.seconds
        else:
            setup = self.run.setup if self.checkpoint else None
            precision = setup.precision if setup else recipe.precision
            embedding = EmbeddingPass.begin(network, blueprint, backend, precision)
        train = data.splits["train"]
        splits = [train, data.splits["val"]] if self._frozen else [train.sample(IMAGES_FOR_A_HEAD)]
        found = yield from embedding.run(network, head, splits, blueprint, orders)
        if found is None:
            return False
        if not self._frozen:
            fit_head(head, found[0], splits[0].labels)
            return True
        if new_head:
            clear(head)
        self._probe = LinearProbe(head, found[0], found[1], embedding.precision)
        return True

    def _finish(self, training: Training, data: DataSet) -> Iterator[Event]:
        seconds = training.seconds
        recipe = self.run.recipe
        final = self.blueprint.refitted(data.outline, recipe.test_size or recipe.size)
        if self._probe and final == training.blueprint:
            val = self._probe.validate(data.splits["val"])
        else:
            val = training.evaluate(data.splits["val"], final.shape[1:])
        images = scored_split(self.run, data)
        test = training.evaluate(images, final.shape[1:])
        yield File(BLUEPRINT, final.model_dump_json().encode())
        yield File(WEIGHTS, safetensors.torch.save(weights_of(training.network)))
        yield from (File(*item) for item in hits_file(test).items())
        results = finished_fields(seconds, val, test, len(images))
        known = {"fingerprint": data.fingerprint, "setup": training.setup, "note": ""}
        whole = self.run.model_copy(update=known | results)
        yield from branch_runs(whole, final, training.network, data)
        yield Update(results, tuple(training.curve))


def make_job(workspace: Workspace, run: Run, data: DataStore | DataSet, threads: int) -> TrainJob:
    files = (workspace.runs.read(run.id, name) for name in (START, CHECKPOINT, EMBEDDINGS))
    return TrainJob(run, blueprint_of(workspace, run), data, threads, *files)


def warm_up() -> None:
    """Does the imports that PyTorch puts off, so that the first run does not wait for them."""
    network = Architecture.from_data({"input": [1, 8, 8], "layers": ["conv", "classifier"]})
    fit(network)
    parameter = nn.Parameter(torch.zeros(1))
    parameter.sum().backward()
    torch.optim.AdamW([parameter], fused=True).step()
