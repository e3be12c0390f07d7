"""What a score can be set against."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from convscope.analysis.latency import Timing
from convscope.studies.comparison import Entry, descents, distinct_names, ranked
from convscope.studies.scatter import Mark, Scatter
from convscope.studies.statistics import pareto_front


@dataclass(frozen=True)
class Cost:
    name: str
    axis: str
    count: Callable[[Entry], float | None] | None = None
    runtime: str = ""  # for a measured latency, its field in `Latency`

    @property
    def is_measured(self) -> bool:
        """Whether it is known only once the network has been timed on this machine."""
        return bool(self.runtime) or self is COSTS["file"]

    def is_due(self, entry: Entry) -> bool:
        """Whether the entry has yet to be measured for this cost."""
        return self.of(entry) is None and not entry.is_timed

    def timing(self, entry: Entry) -> Timing | None:
        return getattr(entry.latency, self.runtime, None)

    def of(self, entry: Entry) -> float | None:
        """None where it has not been measured."""
        if self.count:
            return self.count(entry)
        timing = self.timing(entry)
        return timing.median_ms if timing else None

    def known(self, entries: Sequence[Entry]) -> list[Entry]:
        return [entry for entry in entries if self.of(entry) is not None]

    def fronts(self, entries: Sequence[Entry]) -> list[list[Entry]]:
        """A Pareto front for each set of conditions."""
        fronts = []
        for conditions in dict.fromkeys(entry.conditions for entry in entries):
            own = [entry for entry in self.known(entries) if entry.conditions == conditions]
            points = [(self.of(entry) or 0, entry.mean) for entry in own]
            fronts.append([own[index] for index in pareto_front(points)])
        return fronts

    def on_front(self, entries: Sequence[Entry]) -> set[Entry]:
        return {entry for front in self.fronts(entries) for entry in front}

    def scatter(self, entries: Sequence[Entry]) -> Scatter:
        """The entries whose cost is known. Those on a front are the first to be named."""
        names = distinct_names(entries)
        front = self.on_front(entries)
        shown = sorted(ranked(self.known(entries)), key=lambda entry: entry not in front)
        marks = {e: Mark(names[e], self.of(e) or 0, e.mean, e.margin or 0) for e in shown}
        links = [(marks[parent], marks[child]) for parent, child in descents(shown)]
        return Scatter(list(marks.values()), links)


COSTS = {
    "flops": Cost("FLOPs (2 × MACs)", "FLOPs an image (2 × MACs)", lambda e: 2 * e.run.macs),
    "macs": Cost("MACs", "MACs an image", lambda e: e.run.macs),
    "params": Cost("Parameters", "Parameters", lambda e: e.run.params),
    "memory": Cost("Peak memory", "Peak memory for one image (bytes)", lambda e: e.run.peak_bytes),
    "file": Cost("File size", "ONNX file (bytes)", lambda e: e.file_bytes),
    "pytorch": Cost(
        "PyTorch latency", "PyTorch latency (ms, batch 1, one thread)", runtime="pytorch"
    ),
    "onnx": Cost("ONNX latency", "ONNX Runtime latency (ms, batch 1, one thread)", runtime="onnx"),
}
