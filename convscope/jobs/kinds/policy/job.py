"""The job that searches for an augmentation policy. It never reads the test split."""

import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

import torch

from convscope.data.augmentation.policy import Policy
from convscope.data.dataset import DataSet, Split
from convscope.data.store import DataStore
from convscope.jobs.progress import REPORT_SECONDS, STOPPED, load_data
from convscope.jobs.protocol import Event, File, Orders, Update
from convscope.jobs.results import FINISHED
from convscope.model import Blueprint
from convscope.recipe import make_recipe
from convscope.search.augmentation.proposing import Proposer
from convscope.search.augmentation.record import RECORD, Child, Record
from convscope.search.augmentation.space import sub_policies_of
from convscope.tasks.classification.collation import resized
from convscope.training.factory import make_training
from convscope.training.loop import Training
from convscope.training.records import Setup
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import blueprint_of
from convscope.workspace.policies import record_of


@dataclass
class PolicyJob:
    """All children share their images, first weights and precision, so only the policy differs.

    A child that is cut short is trained again when the search resumes.
    """

    run: Run
    blueprint: Blueprint
    record: Record
    data: DataStore | DataSet
    threads: int
    setup: Setup | None

    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]:
        whole = yield from load_data(self.data, self.run, orders)
        if whole is None:
            return
        torch.set_num_threads(self.threads)
        blueprint = self.blueprint.refitted(whole.outline, self.run.recipe.size)
        data = _for_children(whole, blueprint, self.record.settings.images)
        validation = {"validation_images": len(data.splits["val"])}
        self.record = self.record.model_copy(update=validation)
        proposer = Proposer(self.run.seed)
        while self.record.done < self.record.total:
            record = self.record
            started = time.perf_counter()
            policy = None
            if record.baseline is not None:
                strategy, decisions = proposer.next(record)
                policy = Policy(name=strategy, sub_policies=sub_policies_of(decisions))
            accuracy = yield from self._score(blueprint, data, policy, orders)
            if accuracy is None:
                yield STOPPED
                return
            found: dict[str, object] = {"baseline": accuracy}
            if policy:
                child = Child(strategy=strategy, decisions=decisions, accuracy=accuracy)
                found = {"children": (*record.children, child)}
            seconds = record.seconds + time.perf_counter() - started
            self.record = record.model_copy(update=found | {"seconds": seconds})
            yield File(RECORD, self.record.model_dump_json().encode())
        yield Update(FINISHED | {"train_seconds": self.record.seconds})

    def _score(
        self,
        blueprint: Blueprint,
        data: DataSet,
        policy: Policy | None,
        orders: Callable[[], Orders],
    ) -> Generator[Event, None, float | None]:
        """Trains a child. Returns its validation accuracy, or None if the search is stopped."""
        precision = self.setup.precision if self.setup else self.run.recipe.precision
        recipe = make_recipe(self.run.recipe, policy=policy or "none", precision=precision)
        torch.manual_seed(self.run.seed)
        network = blueprint.build(training=True)
        training = make_training(
            network, blueprint, data, recipe, self.run.seed, threads=self.threads
        )
        self.setup = training.setup
        report_at = 0.0
        for _ in training.steps():
            told = orders()
            if told.stop:
                return None
            training.spare_core = told.spare_core
            if time.monotonic() >= report_at:
                report_at = time.monotonic() + REPORT_SECONDS
                yield self._report(training)
        return training.evaluate(data.splits["val"]).value

    def _report(self, training: Training) -> Update:
        record = self.record
        done = record.done + training.progress
        left = (record.seconds + training.seconds) * (record.total / done - 1)
        changes = {"setup": self.setup, "progress": done / record.total}
        return Update(changes | {"seconds_left": left if record.done else None})


def make_job(workspace: Workspace, run: Run, data: DataStore | DataSet, threads: int) -> PolicyJob:
    blueprint = blueprint_of(workspace, run)
    record = record_of(workspace, run)
    return PolicyJob(run, blueprint, record, data, threads, run.setup)


def _for_children(data: DataSet, blueprint: Blueprint, images: int) -> DataSet:
    """Photos are shrunk once, since each child would otherwise augment them at their full size."""

    def shrunk(split: Split) -> Split:
        parts = (torch.tensor(part.images).permute(0, 3, 1, 2) for part in split.batches(256))
        pixels = torch.cat([resized(part, blueprint.shape[1:]) for part in parts])
        return Split(pixels.permute(0, 2, 3, 1).contiguous().numpy(), split.labels)

    splits = {"train": data.splits["train"].sample(images), "val": data.splits["val"]}
    return DataSet(data.outline, {name: shrunk(split) for name, split in splits.items()})
