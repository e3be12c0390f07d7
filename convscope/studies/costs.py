"""What accuracy can be set against."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from convscope.analysis.latency import Timing
from convscope.studies.comparison import Entry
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

    def timing(self, entry: Entry) -> Timing | None:
        return getattr(entry.latency, self.runtime, None)

    def of(self, entry: Entry) -> float | None:
        """None where it has not been measured."""
        if self.count:
            return self.count(entry)
        timing = self.timing(entry)
        return timing.median_ms if timing else None

    def fronts(self, entries: Sequence[Entry]) -> list[list[Entry]]:
        """A Pareto front for each set of conditions."""
        fronts = []
        for conditions in dict.fromkeys(entry.conditions for entry in entries):
            own = [e for e in entries if e.conditions == conditions and self.of(e) is not None]
            points = [(self.of(entry) or 0, entry.accuracy[0]) for entry in own]
            fronts.append([own[index] for index in pareto_front(points)])
        return fronts


COSTS = {
    "flops": Cost("FLOPs (2 × MACs)", "FLOPs an image (2 × MACs)", lambda e: 2 * e.run.macs),
    "macs": Cost("MACs", "MACs an image", lambda e: e.run.macs),
    "params": Cost("Parameters", "Parameters", lambda e: e.run.params),
    "memory": Cost("Peak memory", "Peak memory for one image (bytes)", lambda e: e.run.peak_bytes),
    "file": Cost("File size", "ONNX file (bytes)", lambda e: e.file_bytes),
    "pytorch": Cost(
        "PyTorch latency", "PyTorch latency (ms, batch 1, one thread)", None, "pytorch"
    ),
    "onnx": Cost("ONNX latency", "ONNX Runtime latency (ms, batch 1, one thread)", None, "onnx"),
}
