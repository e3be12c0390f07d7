"""Views of a heatmap, and of the redundancy of layers."""

from collections.abc import Iterator
from dataclasses import asdict

import plotly.graph_objects as go
from markupsafe import Markup

from convscope.charts.predictions import prediction_chart
from convscope.explain.features.redundancy import Redundancy
from convscope.explain.heatmaps.explainer import Bar
from convscope.explain.heatmaps.explanation import Explanation
from convscope.notebook import markup
from convscope.notebook.view import ListView, Record, View
from convscope.palette import ACCENT

PICTURE_SIDE = 256


class ExplanationView(View[Explanation]):
    kind = "Explanation:"

    @property
    def title(self) -> str:
        heatmap = self.result.heatmap
        return f"{self.result.summary}, by {heatmap.method.name} at {heatmap.layer.name}"

    def records(self) -> list[Record]:
        return self.result.as_data()["predictions"]

    def parts(self) -> Iterator[Markup]:
        explanation = self.result
        pictures = {"The image": explanation.image, "The heatmap": explanation.overlay()}
        shown = [markup.picture(image, name, PICTURE_SIDE) for name, image in pictures.items()]
        yield markup.side_by_side([*shown, markup.table(*explanation.table())])
        if explanation.faithfulness:
            yield markup.table(("check", "result"), explanation.faithfulness.facts())
        yield from map(markup.note, explanation.doubts)

    def figure(self) -> go.Figure:
        bars = [Bar(one.label, one.probability, ACCENT) for one in self.result.predictions]
        return prediction_chart([bars])


class RedundancyView(ListView[Redundancy]):
    noun = "layer"

    def records(self) -> list[Record]:
        return [asdict(layer) for layer in self.result]
