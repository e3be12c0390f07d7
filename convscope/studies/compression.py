"""A run beside those that compressing made of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from convscope.compress.options import Compression
from convscope.jobs.timing import Latency, known_latencies
from convscope.studies.controls import control_of
from convscope.validation import located
from convscope.workspace import Run, Status, Workspace
from convscope.workspace.lookup import recipe_used
from convscope.workspace.run import Kind

ZIP_GAIN = 1.1


@dataclass(frozen=True)
class Outcome:
    """What was measured of a finished run. Sizes and times are of its ONNX file."""

    run: Run
    latency: Latency | None

    @property
    def is_timed(self) -> bool:
        return self.milliseconds is not None

    @property
    def accuracy(self) -> float:
        return 100 * (self.run.test_score or 0)

    @property
    def scores(self) -> dict[str, float]:
        """Test percentages by name. A detector's mAP50 alone would hide boxes that grow vaguer."""
        names = self.run.task_info.rankings.items()
        return {name: 100 * (self.run.score(key, "test") or 0) for key, name in names}

    @property
    def file_bytes(self) -> int | None:
        return self.run.file_bytes or (self.latency.file_bytes if self.latency else None)

    @property
    def zipped_bytes(self) -> int | None:
        return self.latency.zipped_bytes if self.latency else None

    @property
    def milliseconds(self) -> float | None:
        return self.latency.onnx.median_ms if self.latency and self.latency.onnx else None

    def smaller_than(self, other: "Outcome") -> float | None:
        return _ratio(other.file_bytes, self.file_bytes)

    def zips_smaller_than(self, other: "Outcome") -> float | None:
        return _ratio(other.zipped_bytes, self.zipped_bytes)

    def faster_than(self, other: "Outcome") -> float | None:
        return None if self.works_like(other) else _ratio(other.milliseconds, self.milliseconds)

    def works_like(self, other: "Outcome") -> bool:
        """Whether both do the same arithmetic, as after weight pruning. A gap in time is noise."""
        ours, theirs = (
            (run.model, run.macs, run.params, is_converted(run)) for run in (self.run, other.run)
        )
        return ours == theirs

    def size_against(self, other: "Outcome") -> str:
        return _times(self.smaller_than(other), "smaller", "larger", "same size")

    def zipped_size_against(self, other: "Outcome") -> str:
        return _times(self.zips_smaller_than(other), "smaller", "larger", "same size")

    def saves_most_zipped(self, other: "Outcome") -> bool:
        """Whether the plain file hides much of the saving, as it does after weight pruning."""
        return (self.zips_smaller_than(other) or 0) > ZIP_GAIN * (self.smaller_than(other) or 1)

    def speed_against(self, other: "Outcome") -> str:
        ratio = 1 if self.works_like(other) else self.faster_than(other)
        return _times(ratio, "faster", "slower", "same speed")

    def score_against(self, other: "Outcome") -> str:
        return ", ".join(
            f"{score - other.scores[name]:+z.1f} points of {name}"
            for name, score in self.scores.items()
        )

    def against(self, other: "Outcome") -> str:
        size = self.size_against(other)
        if self.saves_most_zipped(other):
            size = f"{self.zipped_size_against(other)} zipped ({size} unzipped)"
        text = ", ".join(filter(None, (size, self.speed_against(other), self.score_against(other))))
        if self.run.budget == other.run.budget:
            return text
        return f"{text}, after {self.run.budget} against {other.run.budget}"


def _times(ratio: float | None, better: str, worse: str, same: str) -> str:
    if ratio is None:
        return ""
    factor = round(max(ratio, 1 / ratio), 1)
    return same if factor == 1 else f"{factor:g}× {better if ratio > 1 else worse}"


def _ratio(before: float | None, after: float | None) -> float | None:
    return before / after if before and after else None


def is_converted(run: Run) -> bool:
    """Whether the run is an ONNX file, which nothing can compress further."""
    return bool(run.settings.get("int8"))


def parent_among(family: Sequence[Outcome], child: Outcome) -> Outcome | None:
    """The run that `child` was compressed from."""
    return next((each for each in family if each.run.id == child.run.parent), None)


def training_text(workspace: Workspace, run: Run) -> str:
    """Says how a compression trained, and how it stands against its fair control."""
    with located(prefix="This run's settings cannot be read. "):
        if not run.settings_as(Compression).trains:
            return "This step did not train."
    text = f"This step's recipe: {recipe_used(workspace, run).summary}."
    known = workspace.runs.all()
    control = control_of(run, known)
    if control is None:
        return text
    finished = (other for other in known if other.status is Status.FINISHED)
    trained = next(filter(control.is_met_by, finished), None)
    if trained is None:
        return f"{text} Its {run.measure} cannot be judged without the fair control."
    gap = Outcome(run, None).score_against(Outcome(trained, None))
    return f"{text} Against the fair control, {control.text}: {gap}, on one seed."


def descendants(runs: Sequence[Run], parent: Run) -> list[Run]:
    """The runs that one compression or several made of `parent`, oldest first, finished or not."""
    found: dict[str, Run] = {}
    for run in sorted(runs, key=lambda run: run.created):
        if run.kind is Kind.COMPRESS and (run.parent == parent.id or run.parent in found):
            found[run.id] = run
    return list(found.values())


def origin(runs: Mapping[str, Run], run: Run) -> Run:
    """The earliest of `runs`, which are by id, that `run` was compressed from."""
    for _ in runs:  # imported runs could name one another as parents
        parent = runs.get(run.parent or "")
        if run.kind is not Kind.COMPRESS or parent is None:
            break
        run = parent
    return run


def outcomes(workspace: Workspace, runs: Sequence[Run]) -> list[Outcome]:
    known = known_latencies(workspace)
    return [Outcome(r, known.get(r.structure)) for r in runs if r.status is Status.FINISHED]
