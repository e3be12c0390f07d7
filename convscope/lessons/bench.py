"""All that a probe may look at."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from PIL import Image

from convscope.data.dataset import DataSet, Split
from convscope.explain.probing.layers import MapLayer, survey_of
from convscope.jobs.workers.local import LocalWorkers
from convscope.lessons.lesson import Experiment
from convscope.model import Blueprint, Model
from convscope.progress import Progress, shared
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import find_model

Value = TypeVar("Value")


def blueprints_of(workspace: Workspace, experiment: Experiment) -> dict[str, Blueprint]:
    """By arm, its network fitted to the experiment's data."""
    outline = workspace.data.outline(workspace.data.resolve(experiment.data))
    size = experiment.training_recipe().size
    return {a.name: Blueprint.for_data(a.architecture(), outline, size) for a in experiment.arms}


@dataclass(frozen=True)
class Bench:
    workspace: Workspace
    workers: LocalWorkers
    experiment: Experiment
    runs: Mapping[str, Sequence[Run]]  # by arm, one a seed
    image: Image.Image | None = None  # in place of the experiment's photo

    @property
    def data(self) -> DataSet:
        return self.workspace.data.load(self.experiment.data)

    def validation(self, count: int) -> Split:
        return self.data.splits["val"].sample(count)

    def first_models(self) -> dict[str, Model]:
        """Each arm's first seed, for pictures."""
        return {arm: find_model(self.workspace, runs[0]) for arm, runs in self.runs.items()}

    def each(self, work: Callable[[Model], Value], progress: Progress) -> dict[str, list[Value]]:
        """By arm, what `work` finds in the model of each seed."""
        return {
            arm: [work(find_model(self.workspace, run)) for run, _ in shared(part, self.runs[arm])]
            for arm, part in shared(progress, list(self.runs))
        }

    def layer(self, model: Model) -> MapLayer:
        survey = survey_of(model)
        name = self.experiment.layer
        return survey.layer(name) if name else survey.layers[-1]

    def entry(self, arm: str, part: str) -> str:
        """The name of one of an arm's several entries in a figure."""
        return f"{arm}, {part}" if len(self.runs) > 1 else part
