"""A ready-made study's runs: planning them, and setting their scores beside the quoted ones.

Each run's `settings` say which arm it is, so the table needs no file and outlives changes to one.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from convscope.errors import InputError
from convscope.jobs.kinds.train.planning import Draft, draft_runs, require_run_count
from convscope.jobs.planning import Planned, new_study
from convscope.jobs.workers.local import LocalWorkers
from convscope.recipe import Recipe, make_recipe
from convscope.studies.comparison import Entry, by_conditions, data_warnings, measure_of, verdict
from convscope.studies.ready_made import BUDGET, Membership, Study
from convscope.workspace import Run, Workspace
from convscope.workspace.policies import with_whole_policy


@dataclass(frozen=True)
class StudyRequest:
    """Trains every arm with every seed. Data and seeds are the study's own unless given."""

    study: Study
    data: str | Path | None = None
    seeds: Sequence[int] | None = None
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the recipe of all arms

    def plan(self, workspace: Workspace, workers: LocalWorkers | None = None) -> list[Planned]:
        study = self.study
        seeds = range(study.seeds) if self.seeds is None else self.seeds
        require_run_count(len(study.arms) * len(seeds))
        recipe = _shared_recipe(workspace, study, self.changes)
        networks = [study.network_of(arm) for arm in study.arms]
        drafts: dict[str, list[Draft]] = {}
        arms = []
        for position, arm in enumerate(study.arms):
            key = repr(arm.options)
            if key not in drafts:
                # The networks are planned together, so that they get one size of image.
                own = make_recipe(recipe, **with_whole_policy(workspace, arm.options))
                drafts[key] = draft_runs(workspace, networks, self.data or study.data, own)
            membership = Membership(
                ready_made=study.title,
                arm=arm.name,
                position=position,
                varied=study.varied,
                quoted=arm.quoted,
                quoted_branches=arm.quoted_branches,
                map=study.map,
            )
            arms.append((drafts[key][position], membership))
        group = new_study()
        return [
            draft.planned(seed, member, study=group) for seed in seeds for draft, member in arms
        ]


def _shared_recipe(workspace: Workspace, study: Study, changes: Mapping[str, Any]) -> Recipe:
    for key in changes.keys() & set(study.varied):
        raise InputError(f"The arms of this study differ in `{key}`, so it cannot be set for all.")
    replaced = BUDGET if changes.keys() & set(BUDGET) else ()
    options = {key: value for key, value in study.options.items() if key not in replaced}
    return make_recipe(study.recipe, **with_whole_policy(workspace, options | dict(changes)))


@dataclass(frozen=True)
class ArmResult:
    entry: Entry
    quoted: str
    outcome: str  # against the first arm, where there are seeds enough to tell

    @property
    def measure(self) -> str:
        return f"test {measure_of([self.entry])}"

    @property
    def caption(self) -> str:
        sentences = [
            f"Measured: mean {self.measure} and its 95 % interval, on {self.entry.conditions}.",
            "Quoted: the paper's own figure, from its own network, data and budget.",
            *data_warnings([self.entry]),
        ]
        return " ".join(sentences).replace("`", "")

    def as_row(self) -> dict[str, Any]:
        run = self.entry.run
        return {
            "arm": self.entry.name,
            "measure": self.measure,
            "mean_percent": self.entry.mean,
            "margin_95_percent": self.entry.margin,
            "seeds": len(self.entry.runs),
            "quoted": self.quoted,
            "against_first": self.outcome,
            "params": run.params,
            "macs": run.macs,
            "conditions": self.entry.conditions,
            "runs": [run.id for run in self.entry.runs],
        }


def latest_runs(runs: Iterable[Run], study: Study) -> list[Run]:
    """The runs of the last time that the study was started. `runs` are newest first."""
    places = ((run, Membership.of(run)) for run in runs)
    own = [run for run, place in places if place and place.ready_made == study.title]
    return [run for run in own if run.study == own[0].study]


def arm_results(runs: Iterable[Run], workspace: Workspace | None = None) -> list[ArmResult]:
    """A result for each arm that has a finished run, and after it those of its branches.

    With the `workspace`, the verdicts can pair the test images.
    """
    members: dict[tuple[int, int, str, str, str, str], list[Run]] = defaultdict(list)
    for conditions, alike in by_conditions(runs).items():
        for run in sorted(alike, key=lambda run: run.seed):
            place = Membership.of(run)
            if place is None:
                continue
            name = place.arm
            quoted = place.quoted
            if branches := "+".join(place.branches):
                name = f"{name}: {branches}"
                quoted = place.quoted_branches.get(branches, "")
            members[place.position, -run.macs, name, quoted, conditions, place.map].append(run)
    results: list[ArmResult] = []
    for (_, _, name, quoted, conditions, kind), own in sorted(members.items(), key=lambda m: m[0]):
        entry = Entry(name, conditions, tuple(own), map_kind=kind, workspace=workspace)
        outcome = verdict(entry, results[0].entry).outcome if results else ""
        results.append(ArmResult(entry, quoted, "" if outcome == "unknown" else outcome))
    return results
