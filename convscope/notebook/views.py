"""Which view draws which result."""

from typing import Any

from convscope.analysis.summary import Summary
from convscope.analysis.winograd import Winograd
from convscope.architecture import Architecture
from convscope.data.dataset import DataSet
from convscope.explain.features.redundancy import Redundancy
from convscope.explain.heatmaps.explanation import Explanation
from convscope.inference.evaluation import Evaluation, LabelErrors
from convscope.inference.results import Prediction
from convscope.inference.robustness import Robustness
from convscope.lessons.lesson import Lesson
from convscope.model import Model
from convscope.notebook import data, experiments, explanations, networks, runs, scores
from convscope.notebook.view import ListView, Record, View
from convscope.studies.arms import ArmResult
from convscope.studies.budget import Choice
from convscope.studies.comparison import Entry
from convscope.studies.compression import Outcome
from convscope.studies.ready_made import Study
from convscope.studies.searches import Search
from convscope.tasks.classification.review import Review
from convscope.tasks.detection.review import DetectionReview
from convscope.training.connections import Connections
from convscope.workspace import Run

VIEWS: dict[type, type[View[Any]]] = {
    Architecture: networks.ArchitectureView,
    Model: networks.ModelView,
    Summary: networks.SummaryView,
    Winograd: networks.WinogradView,
    Connections: networks.ConnectionsView,
    Lesson: experiments.LessonView,
    Study: experiments.StudyView,
    DataSet: data.DataView,
    Run: runs.RunView,
    Entry: runs.EntryView,
    Choice: runs.ChoiceView,
    Search: runs.SearchView,
    Review: scores.ReviewView,
    DetectionReview: scores.DetectionReviewView,
    Evaluation: scores.EvaluationView,
    LabelErrors: scores.LabelErrorsView,
    Robustness: scores.RobustnessView,
    Explanation: explanations.ExplanationView,
}
LIST_VIEWS: dict[type, type[View[Any]]] = {
    Run: runs.RunsView,
    Entry: runs.ComparisonView,
    ArmResult: runs.ArmsView,
    Outcome: runs.CompressionView,
    Search: runs.SearchesView,
    Prediction: scores.PredictionsView,
    Redundancy: explanations.RedundancyView,
}


class PlainListView(ListView[Any]):
    """For a list that is empty, or to which other things were added."""

    def records(self) -> list[Record]:
        return [{"item": item} for item in self.result]

    def html(self) -> None:
        return None


def find_view(result: object) -> View[Any]:
    if not isinstance(result, list):
        return next(view for kind, view in VIEWS.items() if isinstance(result, kind))(result)
    for kind, view in LIST_VIEWS.items():
        if result and all(isinstance(item, kind) for item in result):
            return view(result)
    return PlainListView(result)  # type: ignore[arg-type]
