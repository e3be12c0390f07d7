"""The job that searches for a network."""

import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any

from convscope.data.dataset import DataSet
from convscope.data.store import DataStore
from convscope.errors import InputError
from convscope.jobs.kinds.search.trials import TrialRunner
from convscope.jobs.progress import REPORT_SECONDS, STOPPED, load_data
from convscope.jobs.protocol import Event, File, Orders, Update
from convscope.jobs.results import FINISHED
from convscope.quota import Quota
from convscope.search.networks.greedy import greedy, most_trials
from convscope.search.networks.record import RECORD, Record, State, Trial
from convscope.search.networks.settings import Settings
from convscope.search.networks.space import Picks
from convscope.tasks import task_infos
from convscope.workspace import Workspace
from convscope.workspace.run import CHECKPOINT, Run

MOST_REJECTED = 2000
ENDINGS = {
    "greedy": "Every mark is decided.",
    "grid": "The grid is complete.",
    "random": "No new candidate within the limits turned up.",
    "bayesian": "No new candidate within the limits turned up.",
}


@dataclass(frozen=True)
class SearchJob:
    run: Run
    data: DataStore | DataSet
    threads: int
    record: bytes | None = None
    checkpoint: bytes | None = None
    quota: Quota | None = None

    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]:
        record = Record.read(self.record)
        data = yield from load_data(self.data, self.run, orders)
        if data is not None:
            seen = DataSet(data.outline, {name: data.splits[name] for name in ("train", "val")})
            settings = self.run.settings_as(Settings)
            runner = TrialRunner(settings, seen, self.run.recipe, self.threads, self.quota)
            yield from _Searching(runner, record, self.checkpoint, orders).events()


def make_job(workspace: Workspace, run: Run, data: DataStore | DataSet, threads: int) -> SearchJob:
    record, checkpoint = (workspace.runs.read(run.id, name) for name in (RECORD, CHECKPOINT))
    return SearchJob(run, data, threads, record, checkpoint, workspace.quota)


class _Searching:
    """The method always starts afresh, and is answered from the record for as long as it can be."""

    def __init__(
        self,
        runner: TrialRunner,
        record: Record,
        checkpoint: bytes | None,
        orders: Callable[[], Orders],
    ) -> None:
        self.runner = runner
        self.record = record
        self.checkpoint = checkpoint
        self.orders = orders
        self.options = runner.settings.options
        space = runner.settings.space
        possible = most_trials(space) if self.options.method == "greedy" else space.size
        self.expected = min(self.options.most_trials, possible)
        self._started = time.monotonic() - record.seconds
        self._report_at = 0.0
        self._written = record.trials

    def events(self) -> Iterator[Event]:
        known = {trial.picks: trial for trial in self.record.trials}
        proposals = _proposals(self.runner.settings)
        try:
            picks = next(proposals)
            while picks in known or not self._spent():
                if picks not in known and (trial := (yield from self._try(picks))):
                    known[picks] = trial
                if self.orders().stop:
                    yield from (self._file(), STOPPED)
                    return
                if picks in known:
                    picks = proposals.send(known[picks])
            self._change(ending=self._spent())
        except StopIteration as end:
            chosen = end.value.number if end.value and end.value.accuracy is not None else None
            self._change(ending=ENDINGS[self.options.method], chosen=chosen)
        yield from self._finish()

    def _try(self, picks: Picks) -> Generator[Event, None, Trial | None]:
        """Runs one trial. Returns None if the search is stopped or its time runs out."""
        trials = self.record.trials
        paused = self.record.paused
        resumed = paused if paused and paused.picks == picks and self.checkpoint else None
        trial = resumed or self.runner.examine(picks, trials)
        if trial.number <= len(trials):
            return trial
        if trial.state is State.RUNNING:
            training = self.runner.begin(trial, self.checkpoint if resumed else None)
            for trial in self.runner.follow(trial, training, trials):  # noqa: B020
                if trial.state is not State.RUNNING:
                    break
                told = self.orders()
                training.spare_core = told.spare_core
                if told.stop:
                    yield File(CHECKPOINT, training.checkpoint())
                    self._change(paused=trial)
                if told.stop or self._out_of_time():
                    return None
                yield from self._report(training.progress)
        self._change(trials=(*trials, trial), paused=None)
        yield from self._report(0, now=trial.state is not State.REJECTED)
        return trial

    def _out_of_time(self) -> bool:
        """One trial is always finished, so that there is a result."""
        budget = self.options.seconds
        return bool(budget and self._seconds() >= budget and self.record.best)

    def _spent(self) -> str:
        if len(self.record.trained) >= self.options.most_trials:
            return "The budget of trials is spent."
        if len(self.record.in_state(State.REJECTED)) >= MOST_REJECTED:
            return f"{MOST_REJECTED:,} candidates were rejected."
        return "The budget of time is spent." if self._out_of_time() else ""

    def _report(self, of_trial: float, now: bool = False) -> Iterator[Event]:
        if not now and time.monotonic() < self._report_at:
            return
        self._report_at = time.monotonic() + REPORT_SECONDS
        if self._written is not self.record.trials:
            yield self._file()
        seconds = self._seconds()
        budget = self.options.seconds
        done = (len(self.record.trained) + of_trial) / self.expected
        done = min(1, max(done, seconds / budget if budget else 0))
        left = seconds * (1 - done) / done if done else None
        yield Update({"progress": done, "seconds_left": left})

    def _finish(self) -> Iterator[Event]:
        self._change(paused=None)
        yield self._file()
        best = self.record.best
        if best is None:
            first = (self.record.trained or self.record.trials)[0]
            raise InputError(f"No trial finished. Trial {first.number}: {first.reason}")
        metric = task_infos()[self.runner.data.outline.task].main_metric
        results = {"train_seconds": self.record.seconds, f"val_{metric.key}": best.accuracy}
        yield Update(FINISHED | results)

    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def _change(self, **changes: Any) -> None:
        self.record = self.record.model_copy(update=changes)

    def _file(self) -> File:
        self._change(seconds=self._seconds())
        self._written = self.record.trials
        return File(RECORD, self.record.model_dump_json().encode())


def _proposals(settings: Settings) -> Generator[Picks, Trial, Trial | None]:
    space = settings.space
    start = settings.start
    options = settings.options
    if options.method == "greedy":
        return greedy(space, start, options.tolerance)
    # Imported here, since the server imports this module and Optuna is slow to load.
    from convscope.search.networks.sampling import grid, sampled

    if options.method == "grid":
        return grid(space, start, options.seed)
    return sampled(space, start, options.seed, bayesian=options.method == "bayesian")
