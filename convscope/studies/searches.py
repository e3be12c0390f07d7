"""A search as it is read: its trials, its Pareto front, and training a trial properly."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from convscope.architecture import Architecture
from convscope.display import Displayed
from convscope.errors import InputError, suggestion
from convscope.jobs.kinds.train.planning import plan_study
from convscope.jobs.planning import Planned
from convscope.jobs.workers.local import LocalWorkers
from convscope.recipe import make_recipe
from convscope.resources import ASSETS
from convscope.search.networks.marks import value_text
from convscope.search.networks.record import RECORD, Record, State, Trial
from convscope.search.networks.settings import Options, Settings
from convscope.studies.budget import read_limit
from convscope.studies.statistics import pareto_front
from convscope.validation import located
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import require_data
from convscope.workspace.run import Kind

EXAMPLE = "example"
EXAMPLE_FILE = ASSETS / "example-search.json"
LIMITS = {"max_macs": "macs", "max_params": "params", "max_latency": "pytorch"}


@dataclass(frozen=True)
class Search(Displayed):
    run: Run
    record: Record

    @cached_property
    def settings(self) -> Settings:
        return self.run.settings_as(Settings)

    @property
    def trials(self) -> tuple[Trial, ...]:
        return self.record.trials

    @property
    def best(self) -> Trial | None:
        return self.record.best

    @property
    def score_title(self) -> str:
        return f"Validation {self.run.measure} (%)"

    @property
    def tally(self) -> str:
        """As in `12 trials (3 stopped early), 5 rejected`."""
        counts = Counter(trial.state for trial in self.trials)
        trained = len(self.record.trained)
        cut = ", ".join(f"{counts[s]} {s}" for s in (State.STOPPED, State.FAILED) if counts[s])
        rejected = f", {counts[State.REJECTED]} rejected" if counts[State.REJECTED] else ""
        return f"{trained} trial{'s' * (trained != 1)}" + (f" ({cut})" if cut else "") + rejected

    def front(self, cost: str = "macs") -> list[Trial]:
        """The trials that no other beats in both accuracy and `cost`, cheapest first."""
        finished = self.record.in_state(State.FINISHED)
        points = [(getattr(trial, cost), trial.accuracy or 0) for trial in finished]
        return [finished[position] for position in pareto_front(points)]

    def trial(self, number: int | None = None) -> Trial:
        """By default the best."""
        if number is None and self.best:
            return self.best
        if number is None:
            raise InputError(f"The search `{self.run.id}` has not finished a trial yet.")
        if not 1 <= number <= len(self.trials):
            raise InputError(
                f"The search `{self.run.id}` has {len(self.trials)} trials, and no trial {number}."
            )
        return self.trials[number - 1]

    def values(self, trial: Trial) -> dict[str, str]:
        """What a trial chose, by each mark's label."""
        pairs = zip(self.settings.marks, trial.picks, strict=True)
        return {mark.label: value_text(mark.values[pick]) for mark, pick in pairs}

    def network(self, number: int | None = None) -> Architecture:
        """A trial's network. That of a rejected trial may not fit."""
        trial = self.trial(number)
        if trial.network:
            return Architecture.from_stored(trial.network)
        net = self.settings.space.candidate(trial.picks)
        return net.replace(name=f"{net.name[:60]} trial {trial.number}", about="", year=None)

    def rows(self, trials: Sequence[Trial]) -> list[dict[str, Any]]:
        front = {trial.number for trial in self.front()}
        return [
            {
                "Trial": trial.number,
                "State": "on the front" if trial.number in front else trial.state.value,
                self.score_title: trial.accuracy and 100 * trial.accuracy,
                "MACs": trial.macs or None,
                "Parameters": trial.params or None,
                "Latency (ms)": trial.latency_ms,
                "Training (s)": trial.seconds or None,
                **self.values(trial),
                "Reason": trial.reason,
            }
            for trial in trials
        ]

    def as_data(self) -> dict[str, Any]:
        trials = [
            trial.model_dump(mode="json", exclude={"network", "picks", "structure"})
            | {"values": self.values(trial)}
            for trial in self.trials
        ]
        return {
            **self.run.model_dump(mode="json", include={"id", "name", "status", "note", "data"}),
            **self.record.model_dump(include={"seconds", "ending"}),
            "measure": self.run.measure,
            "options": self.settings.options.model_dump(),
            "marks": [mark.rule for mark in self.settings.marks],
            "best": self.best and self.best.number,
            "front": [trial.number for trial in self.front()],
            "trials": trials,
        }


def read_options(**given: Any) -> Options:
    """A limit may be text, as in `2.5M`. None or empty text leaves an option at its default."""
    for key in given.keys() - Options.model_fields.keys():
        raise InputError(f"A search has no option `{key}`.{suggestion(key, Options.model_fields)}")
    values = {key: value for key, value in given.items() if value is not None and value != ""}
    limits = {key: read_limit(LIMITS[key], values[key]) for key in LIMITS.keys() & values.keys()}
    with located():
        return Options.model_validate(values | limits)


@cache
def example() -> Search:
    stored = json.loads(EXAMPLE_FILE.read_bytes())
    return Search(Run.model_validate(stored["run"]), Record.model_validate(stored["record"]))


def search_runs(workspace: Workspace) -> list[Run]:
    """The user's, newest first, and then the one that ships."""
    return [*workspace.runs.of_kind(Kind.SEARCH), example().run]


def find_search(workspace: Workspace, search_id: str) -> Search:
    if search_id == EXAMPLE:
        return example()
    run = workspace.runs.find(search_id)
    if run is None or run.kind is not Kind.SEARCH:
        nearest = suggestion(search_id, (run.id for run in search_runs(workspace)))
        raise InputError(f"There is no search `{search_id}`.{nearest}")
    return Search(run, Record.read(workspace.runs.read(run.id, RECORD)))


@dataclass(frozen=True)
class TrialRequest:
    """Trains a trial as ordinary runs, on seeds that the search did not see.

    Its own score is flattered by having been picked.
    """

    search: Search
    number: int | None = None  # by default the best
    seeds: int = 3
    epochs: float | None = None
    with_original: bool = False

    def plan(self, workspace: Workspace, workers: LocalWorkers | None = None) -> list[Planned]:
        run = self.search.run
        settings = self.search.settings
        recipe = settings.full_recipe
        if self.epochs is not None:
            recipe = make_recipe(recipe, epochs=self.epochs, seconds=None)
        networks = [self.search.network(self.number)]
        if self.with_original:
            networks.append(settings.space.network)
        data = run.data_reference if run.id == EXAMPLE else require_data(workspace, run)
        seeds = range(run.seed + 1, run.seed + 1 + self.seeds)
        return plan_study(workspace, networks, data, recipe, seeds)
