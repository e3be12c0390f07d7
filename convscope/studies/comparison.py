"""Finished runs, grouped so that only like is averaged with like."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from convscope.jobs.timing import Latency
from convscope.studies.statistics import difference, interval
from convscope.workspace import Run, Status


@dataclass(frozen=True, eq=False)
class Entry:
    """One network under one set of conditions, with a run for each seed."""

    name: str
    conditions: str
    runs: tuple[Run, ...]
    latency: Latency | None = None

    @property
    def run(self) -> Run:
        return self.runs[0]

    @cached_property
    def accuracies(self) -> list[float]:
        return [100 * (run.test_accuracy or 0) for run in self.runs]

    @cached_property
    def accuracy(self) -> tuple[float, float | None]:
        """The mean percentage, and half the width of its 95 % interval."""
        return interval(self.accuracies)

    @property
    def accuracy_text(self) -> str:
        mean, margin = self.accuracy
        if margin is None:
            return f"{mean:.1f} % (one seed)"
        return f"{mean:.1f} ± {margin:.1f} % ({len(self.runs)} seeds)"

    @property
    def train_seconds(self) -> float:
        return fmean(run.train_seconds or 0 for run in self.runs)


def by_conditions(runs: Iterable[Run]) -> dict[str, list[Run]]:
    """Finished runs under a label that says their data, budget and recipe, in the order given."""
    finished = [run for run in runs if run.status is Status.FINISHED]
    versions = Counter(data for data, _ in {(run.data, run.fingerprint) for run in finished})
    groups = defaultdict(list)
    for run in finished:
        data = run.data + (f" ({run.fingerprint[:6]})" if versions[run.data] > 1 else "")
        changes = "".join(f", {key} {value}" for key, value in run.recipe.departures.items())
        groups[f"{data} · {run.budget} · {run.recipe.name}{changes}"].append(run)
    return dict(groups)


def entries_of(
    groups: Mapping[str, Sequence[Run]], latencies: Mapping[str, Latency] | None = None
) -> list[Entry]:
    """A seed that was run twice counts once, or it would make the interval look narrower."""
    entries = []
    for conditions, runs in groups.items():
        seeds: dict[str, dict[tuple[int, str | None], Run]] = defaultdict(dict)
        for run in runs:
            seeds[run.structure].setdefault((run.seed, run.parent), run)
        members = [tuple(by_seed.values()) for by_seed in seeds.values()]
        namesakes = Counter(first.name for first, *_ in members)
        for group in members:
            first = group[0]
            name = first.name + (f" ({first.structure[:4]})" if namesakes[first.name] > 1 else "")
            entries.append(Entry(name, conditions, group, (latencies or {}).get(first.structure)))
    return entries


@dataclass(frozen=True)
class Verdict:
    outcome: str  # better, worse, within noise, unknown or not comparable
    text: str


def verdict(first: Entry, second: Entry) -> Verdict:
    a, b = f"`{first.name}`", f"`{second.name}`"
    if first.conditions != second.conditions:
        return Verdict("not comparable", f"{a} and {b} differ in data, budget or recipe.")
    gap, margin = difference(first.accuracies, second.accuracies)
    if margin is None:
        return Verdict(
            "unknown",
            f"{a} differs from {b} by {gap:+.1f} points, but one seed cannot tell that from "
            "noise. Train both with three seeds or more.",
        )
    size = (
        f"{gap:+.1f} points, with a 95 % interval from {gap - margin:+.1f} to {gap + margin:+.1f}"
    )
    if abs(gap) <= margin:
        return Verdict("within noise", f"{a} and {b} are within noise: {size}.")
    outcome = "better" if gap > 0 else "worse"
    return Verdict(outcome, f"{a} is {outcome} than {b}: {size}.")
