"""Views of what a model predicts, and of how well."""

from collections.abc import Iterator
from typing import Any

import plotly.graph_objects as go
from markupsafe import Markup

from convscope.charts.class_curves import class_curves_chart
from convscope.charts.confusion import MOST_CLASSES, confusion_chart
from convscope.charts.robustness import robustness_chart
from convscope.data.preprocessing import to_image
from convscope.display import view_of
from convscope.inference.evaluation import Evaluation, LabelErrors
from convscope.inference.results import Prediction
from convscope.inference.robustness import Robustness
from convscope.notebook import markup
from convscope.notebook.data import MOST_EXAMPLES, THUMBNAIL
from convscope.notebook.view import ListView, Record, View, counted, record_table, require_one_of
from convscope.tasks.classification.review import Curve, Review
from convscope.tasks.detection.review import RECALL_STEPS, DetectionReview

MISTAKE_SIDE = 88
HEADINGS = {"f1": "F1", "auc": "AUC", "ap50": "AP50", "ap75": "AP75", "ap50_95": "AP50–95"}


class PredictionsView(ListView[Prediction]):
    noun = "prediction"

    def records(self) -> list[Record]:
        has_boxes = any(row.box for row in self.result)
        columns = ("label", "probability", *["box"] * has_boxes)
        return [row.as_data(columns) for row in self.result]

    def parts(self) -> Iterator[Markup]:
        shown = [
            row._asdict() | {"probability": markup.percent(row.probability)} for row in self.result
        ]
        yield record_table(shown)


class ReviewView(View[Review]):
    kind = "Review:"

    @property
    def title(self) -> str:
        return self.result.headline

    def records(self) -> list[Record]:
        return self.result.by_class(self.result.present)

    def parts(self) -> Iterator[Markup]:
        review = self.result
        yield _score_table(self.records())
        mistakes = review.mistakes()[: MOST_EXAMPLES - 2]
        if len(mistakes):
            yield markup.note("The most confident mistakes:")
            yield markup.side_by_side(map(self._mistake, mistakes))

    def figure(self, chart: str = "confusion") -> go.Figure:
        require_one_of(("confusion", "roc", "precision-recall"), chart, "chart")
        review = self.result
        if chart == "confusion":
            return confusion_chart(review, review.most_confused(MOST_CLASSES))
        weakest = sorted(review.with_curves, key=review.auc.__getitem__)[:MOST_EXAMPLES]
        names = {review.classes[label]: label for label in sorted(weakest)}
        if chart == "roc":
            curves = {name: review.roc_curve(label) for name, label in names.items()}
            return class_curves_chart(curves, "False positive rate", "True positive rate")
        curves = {name: review.precision_recall_curve(label) for name, label in names.items()}
        return class_curves_chart(curves, "Recall", "Precision")

    def _mistake(self, row: int) -> Markup:
        review = self.result
        truth = review.classes[review.split.labels[row]]
        caption = f"{truth}, taken for {review.classes[review.predicted[row]]}"
        return markup.picture(review.image(row), caption, MISTAKE_SIDE)


class DetectionReviewView(View[DetectionReview]):
    kind = "Review:"

    @property
    def title(self) -> str:
        return self.result.headline

    def records(self) -> list[Record]:
        return self.result.by_class

    def parts(self) -> Iterator[Markup]:
        yield _score_table(self.records())

    def figure(self) -> go.Figure:
        precisions = self.result.precision_recall_curves.items()
        curves = {name: Curve(RECALL_STEPS, precision) for name, precision in precisions}
        return class_curves_chart(curves, "Recall", "Precision")


class EvaluationView(View[Evaluation]):
    kind = "Evaluation of"

    @property
    def title(self) -> str:
        evaluation = self.result
        model = evaluation.match.model.blueprint.name
        return f"{model} on {evaluation.selection.data.outline.name}: {evaluation.review.headline}"

    def records(self) -> list[Record]:
        return view_of(self.result.review).records()

    def parts(self) -> Iterator[Markup]:
        yield from map(markup.note, self.result.notes)
        yield from view_of(self.result.review).parts()

    def figure(self, *arguments: Any, **options: Any) -> go.Figure:
        return view_of(self.result.review).figure(*arguments, **options)


class LabelErrorsView(View[LabelErrors]):
    kind = "LabelErrors:"

    @property
    def title(self) -> str:
        errors = self.result
        return f"{counted(len(errors.suspects), 'suspect')} among {len(errors.searched):,} images"

    def records(self) -> list[Record]:
        return self.result.as_data()

    def parts(self) -> Iterator[Markup]:
        images = self.result.searched.split.images
        likeliest = zip(self.result.suspects[:MOST_EXAMPLES], self.records(), strict=False)
        yield markup.side_by_side(
            markup.picture(to_image(images[suspect.row]), record["image"], THUMBNAIL)
            for suspect, record in likeliest
        )
        yield from super().parts()


class RobustnessView(View[Robustness]):
    kind = "Robustness:"

    @property
    def title(self) -> str:
        return f"{self.result.measure} on {self.result.images:,} images of {self.result.data}"

    def records(self) -> list[Record]:
        return self.result.as_data()

    def parts(self) -> Iterator[Markup]:
        found = self.result
        scores: dict[tuple[str, float], dict[str, float]] = {}
        for model, corruption, level, score in found.points:
            scores.setdefault((corruption, level), {})[model] = score
        rows = [
            (*key, *(markup.percent(own.get(model)) for model in found.models))
            for key, own in scores.items()
        ]
        yield markup.table(("corruption", "level", *found.models), rows)
        yield from map(markup.note, found.notes)

    def figure(self) -> go.Figure:
        return robustness_chart(self.result)


def _score_table(records: list[Record]) -> Markup:
    return record_table(
        [
            {
                HEADINGS.get(key, key): markup.percent(value) if isinstance(value, float) else value
                for key, value in record.items()
            }
            for record in records
        ]
    )
