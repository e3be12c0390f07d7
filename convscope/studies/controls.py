"""Fair controls for compressed runs: the same training, without the compression."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from convscope.workspace import Run, Status
from convscope.workspace.run import Kind


@dataclass(frozen=True)
class Control:
    """What a run that trained while it was compressed should be set against.

    That is its `parent`, trained on for as long. A student that began anew has no `parent` here,
    and its control is the same network trained without a teacher.
    """

    run: Run
    parent: Run | None

    @property
    def text(self) -> str:
        if self.parent:
            return f"`{self.parent.name}` trained on for {self.run.recipe.budget}"
        return f"`{self.run.model}` trained without a teacher for {self.run.budget}"

    @property
    def key(self) -> tuple[object, ...]:
        """The same for all runs that one control serves."""
        return self._key_of(self.run)

    def is_met_by(self, other: Run) -> bool:
        usable = other.status.active or other.status is Status.FINISHED
        return usable and other.kind is Kind.TRAIN and self._key_of(other) == self.key

    def _key_of(self, run: Run) -> tuple[object, ...]:
        if self.parent:
            return run.parent, run.budget
        return run.model, run.data, run.seed, run.budget, repr(run.recipe.departures)


def control_of(run: Run, known: Sequence[Run]) -> Control | None:
    """None if the run is no compression, did not train, or has lost its parent."""
    parent = next((other for other in known if other.id == run.parent), None)
    if run.kind is not Kind.COMPRESS or run.status is not Status.FINISHED or parent is None:
        return None
    if run.earlier == (*parent.earlier, parent.recipe.budget):
        return Control(run, parent)
    trained = (run.earlier, run.recipe) != (parent.earlier, parent.recipe)
    return Control(run, None) if trained and not run.earlier else None


def missing_controls(runs: Iterable[Run], known: Sequence[Run]) -> list[Control]:
    """The controls of `runs` that are neither finished nor under way among the `known` runs."""
    controls = {control.key: control for run in runs if (control := control_of(run, known))}
    return [control for control in controls.values() if not any(map(control.is_met_by, known))]
