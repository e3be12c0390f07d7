"""Fair controls for compressed runs: the same training, without the compression."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from convscope.jobs.kinds.train.planning import ExtendRequest, plan_study
from convscope.jobs.planning import Planned, new_study
from convscope.jobs.workers.local import LocalWorkers
from convscope.workspace import Run, Status, Workspace
from convscope.workspace.lookup import blueprint_of, require_data
from convscope.workspace.run import Kind


@dataclass(frozen=True)
class Control:
    """What a run that trained while it was compressed should be set against.

    That is its `parent`, trained further for as long. A student that began anew has no `parent`
    here, and its control is the same network trained without a teacher.
    """

    run: Run
    parent: Run | None

    @property
    def text(self) -> str:
        if self.parent:
            return f"`{self.parent.name}` trained for {self.run.recipe.budget} more"
        return f"`{self.run.model}` trained without a teacher for {self.run.budget}"

    @property
    def key(self) -> tuple[object, ...]:
        """The same for all runs that one control serves."""
        return self._key_of(self.run)

    def is_met_by(self, other: Run) -> bool:
        usable = other.status.active or other.status is Status.FINISHED
        return usable and other.kind is Kind.TRAIN and self._key_of(other) == self.key

    def plan(self, workspace: Workspace, study: str) -> Planned:
        """The control's run. It takes the very recipe and test images of the compressed one."""
        run = self.run
        if self.parent:
            (planned,) = ExtendRequest(self.parent, run.recipe.epochs).plan(workspace)
        else:
            student = blueprint_of(workspace, run).source
            data = require_data(workspace, run)
            (planned,) = plan_study(workspace, [student], data, run.recipe, [run.seed])
        shared = {key: getattr(run, key) for key in ("recipe", "data", "test_images")}
        return Planned(planned.run.model_copy(update=shared | {"study": study}), planned.files)

    def _key_of(self, run: Run) -> tuple[object, ...]:
        training = run.data, run.fingerprint, run.budget, repr(run.recipe.departures)
        if self.parent:
            return run.parent, *training
        return run.model, run.seed, *training


def control_of(run: Run, known: Sequence[Run]) -> Control | None:
    """Finds a run's control. None if it is no compression, did not train, or lost its parent."""
    if run.kind is not Kind.COMPRESS or run.status is not Status.FINISHED:
        return None
    parent = next((other for other in known if other.id == run.parent), None)
    if parent is None:
        return None
    if run.earlier == (*parent.earlier, parent.recipe.budget):
        return Control(run, parent)
    trained = (run.earlier, run.recipe) != (parent.earlier, parent.recipe)
    return Control(run, None) if trained and not run.earlier else None


def missing_controls(runs: Iterable[Run], known: Sequence[Run]) -> list[Control]:
    """The controls of `runs` that are neither finished nor under way among the `known` runs."""
    return [control for control in _controls(runs, known) if not any(map(control.is_met_by, known))]


def needs_text(missing: Iterable[Control]) -> str:
    needs = " and ".join(dict.fromkeys(control.text for control in missing))
    return f"To tell what compressing did from what training did, compare with {needs}."


def control_runs(runs: Iterable[Run], known: Sequence[Run]) -> list[Run]:
    """Those of the `known` runs that are controls of `runs`, finished or under way."""
    controls = _controls(runs, known)
    return [other for other in known if any(control.is_met_by(other) for control in controls)]


def _controls(runs: Iterable[Run], known: Sequence[Run]) -> list[Control]:
    controls = filter(None, (control_of(run, known) for run in runs))
    return list({control.key: control for control in controls}.values())


@dataclass(frozen=True)
class ControlRequest:
    """Trains the fair controls that these compressed runs lack, as one study."""

    runs: Sequence[Run]

    def plan(self, workspace: Workspace, workers: LocalWorkers | None = None) -> list[Planned]:
        study = new_study()
        controls = missing_controls(self.runs, workspace.runs.all())
        return [control.plan(workspace, study) for control in controls]
