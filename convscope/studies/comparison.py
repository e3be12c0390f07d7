"""Finished runs, grouped so that only like is averaged with like, and verdicts between them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from pydantic import TypeAdapter, ValidationError

from convscope.display import Displayed
from convscope.jobs.timing import Latency, known_latencies
from convscope.recipe import ELSEWHERE
from convscope.studies.ready_made import Membership
from convscope.studies.statistics import Sample, gap_text, interval, outcome_of, score_difference
from convscope.workspace import Run, Status, Workspace
from convscope.workspace.run import HITS, Kind

Groups = Mapping[str, Sequence[Run]]  # by the label of their conditions


@dataclass(frozen=True, eq=False)
class Entry(Displayed):
    """One network under one set of conditions, with a run for each seed."""

    name: str
    conditions: str
    runs: tuple[Run, ...]
    latency: Latency | None = None
    map_kind: str = "map50"  # the metric to rank by, if the task has it
    workspace: Workspace | None = None  # which holds the runs' hits

    @property
    def run(self) -> Run:
        return self.runs[0]

    @property
    def metrics(self) -> Mapping[str, str]:
        """The names of the metrics that can rank these runs, by key. The first is the usual one."""
        return self.run.task_info.rankings

    @property
    def measure(self) -> str:
        """The key of the metric that `score` holds."""
        return self.map_kind if self.map_kind in self.metrics else next(iter(self.metrics))

    def percentages(self, metric: str) -> list[float]:
        return [100 * (run.score(metric) or 0) for run in self.runs]

    @cached_property
    def score(self) -> tuple[float, float | None]:
        """The mean percentage, and half the width of its 95 % interval over seeds."""
        return interval(self.percentages(self.measure))

    @property
    def mean(self) -> float:
        return self.score[0]

    @property
    def margin(self) -> float | None:
        return self.score[1]

    @property
    def bounds(self) -> tuple[float, float]:
        """The ends of the interval, as far as a score can go."""
        margin = self.margin or 0
        return max(0, self.mean - margin), min(100, self.mean + margin)

    @property
    def score_text(self) -> str:
        if self.margin is None:
            return f"{self.mean:.1f} % (one seed)"
        return f"{self.mean:.1f} ± {self.margin:.1f} % ({len(self.runs)} seeds)"

    @property
    def accuracy(self) -> tuple[float, float | None]:
        """The public name of `score`. For a detector it is the mAP."""
        return self.score

    @property
    def accuracy_text(self) -> str:
        """The public name of `score_text`."""
        return self.score_text

    @cached_property
    def sample(self) -> Sample:
        """What a verdict rests on."""
        hits = [read_hits(self.workspace, run) for run in self.runs] if self.workspace else []
        return Sample(self.percentages(self.measure), self.run.test_images or 1, hits)

    @property
    def file_bytes(self) -> int | None:
        return self.run.file_bytes or (self.latency.file_bytes if self.latency else None)

    @property
    def is_timed(self) -> bool:
        return self.latency is not None and self.latency.is_timed

    @property
    def train_seconds(self) -> float:
        return fmean(run.train_seconds or 0 for run in self.runs)


def read_hits(workspace: Workspace, run: Run) -> str:
    """A `0` or `1` for each scored test image. Empty if the run has no readable record of them."""
    with suppress(ValidationError):
        return TypeAdapter(str).validate_json(workspace.runs.read(run.id, HITS) or b'""')
    return ""


def ranked(entries: Iterable[Entry]) -> list[Entry]:
    """Best first."""
    return sorted(entries, key=lambda entry: -entry.mean)


def runs_of(entries: Iterable[Entry]) -> list[Run]:
    return [run for entry in entries for run in entry.runs]


def measure_of(entries: Iterable[Entry]) -> str:
    """The name of the metric that the entries' scores hold."""
    names = sorted({entry.metrics[entry.measure] for entry in entries})
    return " or ".join(names or ["accuracy"])


def distinct_names(entries: Sequence[Entry]) -> dict[Entry, str]:
    """Each entry's name. Namesakes get the parts of their conditions that tell them apart."""
    names = {}
    for entry in entries:
        namesakes = [other.conditions.split(" · ") for other in entries if other.name == entry.name]
        own = entry.conditions.split(" · ")
        parts = [part for part in own if not all(part in other for other in namesakes)]
        names[entry] = ", ".join([entry.name, *parts])
    return names


def data_warnings(entries: Iterable[Entry]) -> list[str]:
    """What was found wrong with the runs' data, each once and after the name of its data set."""
    texts = (f"`{run.data}`: {text}" for run in runs_of(entries) for text in run.data_warnings)
    return list(dict.fromkeys(texts))


def descents(entries: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    """Each compressed network, after the one that it was made from."""
    homes = {run.id: entry for entry in entries for run in entry.runs}
    children = (entry for entry in entries if entry.run.kind is Kind.COMPRESS)
    return [(homes[c.run.parent], c) for c in children if c.run.parent in homes]


def is_scored(run: Run) -> bool:
    """Whether it can be compared. A run that was recovered without its record has no scores."""
    return run.status is Status.FINISHED and run.test_score is not None


def by_conditions(runs: Iterable[Run]) -> dict[str, list[Run]]:
    """Groups finished runs under a label of their data, budget and recipe, in the order given."""
    finished = {run.id: run for run in runs if is_scored(run)}
    versions = defaultdict(set)
    test_sizes = defaultdict(set)
    for run in finished.values():
        versions[run.data].add(run.fingerprint)
        test_sizes[run.data, run.fingerprint].add(run.test_images)
    groups = defaultdict(list)
    for run in finished.values():
        data = run.data
        if len(versions[run.data]) > 1:
            data += f" ({run.fingerprint[:6]})"
        if len(test_sizes[run.data, run.fingerprint]) > 1:
            data += f", {run.test_images or 0:,} test images"
        # A model from elsewhere has the same words for its budget and its recipe.
        parts = dict.fromkeys((run.budget, _recipe_text(run, finished)))
        groups[" · ".join((data, *parts))].append(run)
    return dict(groups)


def _recipe_text(run: Run, runs: Mapping[str, Run]) -> str:
    """The recipe's name and changes. Options in which a study's arms differ do not part them."""
    parent = runs.get(run.parent or "")
    if parent and parent.budget == run.budget and parent.recipe == run.recipe:
        run = parent  # converted without training, so still one of its parent's arms
    place = Membership.of(run)
    hidden = dict.fromkeys(place.varied if place else (), "varied")
    changes = {key: value for key, value in run.recipe.departures.items() if key not in hidden}
    return run.recipe.name + "".join(
        f", {key} {value}" for key, value in (changes | hidden).items()
    )


def related_conditions(groups: Groups, label: str) -> list[str]:
    """A group's label, after those that its runs were compressed from, and before their results'.

    Compressing often trains, which puts the result under another budget than its parent's.
    """
    homes = {run.id: home for home, runs in groups.items() for run in runs}
    compressed = (run for runs in groups.values() for run in runs if run.kind is Kind.COMPRESS)
    links = [(homes[run.parent], homes[run.id]) for run in compressed if run.parent in homes]
    related = [label]
    for _ in links:  # each pass reaches one generation further
        parents = [parent for parent, child in links if child in related]
        children = [child for parent, child in links if parent in related]
        related = list(dict.fromkeys([*parents, *related, *children]))
    return list(dict.fromkeys([*related, *_counterparts(groups, label)]))


def _counterparts(groups: Groups, label: str) -> list[str]:
    """Sets added models beside the latest runs on the same images, and any runs beside them."""
    first = groups[label][0]
    alike = (name for name, (run, *_) in groups.items() if run.fingerprint == first.fingerprint)
    others = [name for name in alike if name != label]
    if first.recipe.name == ELSEWHERE:
        return others[:1]
    return [name for name in others if groups[name][0].recipe.name == ELSEWHERE]


def entries_of(
    groups: Groups, workspace: Workspace | None = None, map_kind: str = "map50"
) -> list[Entry]:
    """One entry for each network in each group, with the latencies that the workspace knows."""
    latencies = known_latencies(workspace) if workspace else {}
    entries = []
    for conditions, runs in groups.items():
        members = _by_network(runs)
        namesakes = Counter(first.name for first, *_ in members)
        twins = Counter((first.name, first.structure) for first, *_ in members)
        for seeds in members:
            first = seeds[0]
            mark = first.id if twins[first.name, first.structure] > 1 else first.structure[:4]
            name = first.name + (f" ({mark})" if namesakes[first.name] > 1 else "")
            latency = latencies.get(first.structure)
            entries.append(Entry(name, conditions, seeds, latency, map_kind, workspace))
    return entries


def _by_network(runs: Iterable[Run]) -> list[tuple[Run, ...]]:
    """A seed that was run twice counts once, or it would make the interval look narrower."""
    seeds: dict[str, dict[tuple[int, str | None], Run]] = defaultdict(dict)
    for run in runs:
        parent = None if run.kind is Kind.BRANCHES else run.parent
        method = run.settings if run.kind is Kind.COMPRESS else None
        network = repr((run.structure, run.recipe.departures, method))
        seeds[network].setdefault((run.seed, parent), run)
    return [tuple(by_seed.values()) for by_seed in seeds.values()]


@dataclass(frozen=True)
class Verdict:
    outcome: str  # better, worse, within noise, unknown or not comparable
    text: str

    @property
    def is_given(self) -> bool:
        return self.outcome not in ("unknown", "not comparable")


def verdict(first: Entry, second: Entry) -> Verdict:
    """Whether the gap between two entries is more than the luck of seeds and of test images."""
    a, b = (f"`{entry.name}`" for entry in (first, second))
    if obstacle := _obstacle(first, second):
        return Verdict("not comparable", f"No verdict on {a} against {b}: {obstacle}.")
    gap, margin = score_difference(first.sample, second.sample)
    if margin is None:
        return Verdict(
            "unknown",
            f"{a} differs from {b} by {gap:+.1f} points, but one seed cannot tell that from "
            "noise. Train both with three seeds or more.",
        )
    outcome = outcome_of(gap, margin)
    size = f"{gap_text(gap, margin)} over seeds and {first.sample.images:,} test images"
    if outcome == "within noise":
        return Verdict(outcome, f"{a} and {b} are within noise: {size}.")
    return Verdict(outcome, f"{a} is {outcome} than {b}: {size}.")


def _obstacle(first: Entry, second: Entry) -> str:
    """Why the two cannot be judged against each other. Empty if they can."""
    one, other = first.run, second.run
    if (one.data, one.fingerprint, one.task) != (other.data, other.fingerprint, other.task):
        return "they learned from different data"
    if one.test_images != other.test_images:
        return "they were scored on different test images"
    if ELSEWHERE in (one.recipe.name, other.recipe.name):
        return "a model that was trained elsewhere has one seed, and a budget that is not known"
    if one.budget != other.budget:
        return f"the first trained for {one.budget}, and the second for {other.budget}"
    if first.conditions != second.conditions:
        return "their recipes differ"
    return ""
