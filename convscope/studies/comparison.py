"""Finished runs, grouped so that only like is averaged with like."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from convscope.jobs.timing import Latency
from convscope.studies.compression import Outcome, origin
from convscope.studies.statistics import difference, interval
from convscope.workspace import Run, Status
from convscope.workspace.run import MEASURES, Kind


@dataclass(frozen=True, eq=False)
class Entry:
    """One network under one set of conditions, with a run for each seed."""

    name: str
    conditions: str
    runs: tuple[Run, ...]
    latency: Latency | None = None
    map_kind: str = "map50"  # by which detectors are ranked

    @property
    def run(self) -> Run:
        return self.runs[0]

    @property
    def measure(self) -> str:
        """What `accuracy` holds: a key of `MEASURES`."""
        return self.map_kind if self.run.task == "detection" else "accuracy"

    def percentages(self, score: str) -> list[float]:
        return [100 * (getattr(run, f"test_{score}") or 0) for run in self.runs]

    @cached_property
    def accuracies(self) -> list[float]:
        return self.percentages(self.measure)

    @cached_property
    def accuracy(self) -> tuple[float, float | None]:
        """The mean percentage, and half the width of its 95 % interval."""
        return interval(self.accuracies)

    @property
    def reach(self) -> tuple[float, float]:
        """The ends of that interval, as far as a score can go."""
        mean, margin = self.accuracy
        return max(0, mean - (margin or 0)), min(100, mean + (margin or 0))

    @property
    def accuracy_text(self) -> str:
        mean, margin = self.accuracy
        if margin is None:
            return f"{mean:.1f} % (one seed)"
        return f"{mean:.1f} ± {margin:.1f} % ({len(self.runs)} seeds)"

    @property
    def file_bytes(self) -> int | None:
        return Outcome(self.run, self.latency).file_bytes

    @property
    def is_timed(self) -> bool:
        return Outcome(self.run, self.latency).is_timed

    @property
    def train_seconds(self) -> float:
        return fmean(run.train_seconds or 0 for run in self.runs)


def measure_of(entries: Iterable[Entry]) -> str:
    """The name of what the entries' `accuracy` holds."""
    names = sorted({MEASURES[entry.run.task][entry.measure] for entry in entries})
    return " or ".join(names or ["accuracy"])


def descents(entries: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    """Each compressed network, after the one that it was made from."""
    homes = {run.id: entry for entry in entries for run in entry.runs}
    children = (entry for entry in entries if entry.run.kind is Kind.COMPRESS)
    return [(homes[c.run.parent], c) for c in children if c.run.parent in homes]


def by_conditions(runs: Iterable[Run]) -> dict[str, list[Run]]:
    """Finished runs under a label that says their data, budget and recipe, in the order given.

    A compressed run stays with the one that it was made from.
    """
    finished = {run.id: run for run in runs if run.status is Status.FINISHED}
    versions = Counter(data for data, _ in {(r.data, r.fingerprint) for r in finished.values()})
    groups = defaultdict(list)
    for run in finished.values():
        first = origin(finished, run)
        data = first.data + (f" ({first.fingerprint[:6]})" if versions[first.data] > 1 else "")
        groups[f"{data} · {first.budget} · {_recipe_text(first)}"].append(run)
    return dict(groups)


def _recipe_text(run: Run) -> str:
    """The options in which a study's arms differ do not part them."""
    varied = run.settings.get("varied")
    hidden = dict.fromkeys(map(str, varied), "varied") if isinstance(varied, list) else {}
    changes = {key: value for key, value in run.recipe.departures.items() if key not in hidden}
    return run.recipe.name + "".join(
        f", {key} {value}" for key, value in (changes | hidden).items()
    )


def entries_of(
    groups: Mapping[str, Sequence[Run]],
    latencies: Mapping[str, Latency] | None = None,
    map_kind: str = "map50",
) -> list[Entry]:
    """A seed that was run twice counts once, or it would make the interval look narrower."""
    entries = []
    for conditions, runs in groups.items():
        seeds: dict[str, dict[tuple[int, str | None], Run]] = defaultdict(dict)
        for run in runs:
            parent = None if run.kind is Kind.BRANCHES else run.parent
            method = run.settings if run.kind is Kind.COMPRESS else None
            alike = repr((run.structure, run.budget, run.recipe.departures, method))
            seeds[alike].setdefault((run.seed, parent), run)
        members = [tuple(by_seed.values()) for by_seed in seeds.values()]
        namesakes = Counter(first.name for first, *_ in members)
        twins = Counter((first.name, first.structure) for first, *_ in members)
        for group in members:
            first = group[0]
            mark = first.id if twins[first.name, first.structure] > 1 else first.structure[:4]
            name = first.name + (f" ({mark})" if namesakes[first.name] > 1 else "")
            latency = (latencies or {}).get(first.structure)
            entries.append(Entry(name, conditions, group, latency, map_kind))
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
