"""The view of a data set."""

from collections.abc import Iterator

import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup
from PIL import Image

from convscope.charts.base import chart_text, colours_for, figure
from convscope.data.dataset import SPLITS, DataSet, Split
from convscope.data.drawing import draw_objects
from convscope.data.preprocessing import to_image
from convscope.data.quality.advice import warnings_about
from convscope.notebook import markup
from convscope.notebook.view import Record, View, counted
from convscope.units import shape_text

MOST_EXAMPLES = 10
THUMBNAIL = 72
THUMBNAIL_WITH_BOXES = 160


class DataView(View[DataSet]):
    kind = "DataSet"

    @property
    def title(self) -> str:
        data = self.result
        counts = " + ".join(f"{count:,} {split}" for split, count in data.counts.items())
        classes = counted(len(data.classes), "class")
        return (
            f"{data.outline.name}: {counts} images of {shape_text(data.outline.shape)}, {classes}"
        )

    def records(self) -> list[Record]:
        """The images of each class, or its objects."""
        rows = zip(self.result.classes, self.result.class_counts.T.tolist(), strict=True)
        return [{"class": name, **dict(zip(SPLITS, row, strict=True))} for name, row in rows]

    def parts(self) -> Iterator[Markup]:
        data = self.result
        yield markup.side_by_side(self._examples(data.splits["train"]))
        yield from super().parts()
        if data.has_objects:
            yield markup.note("The table counts objects.")
        if data.report.reading:
            yield markup.note(f"How it was read: {data.report.reading}.")
        if data.skipped:
            yield markup.note(f"Files not used: {len(data.skipped):,}. {data.skipped[0]}")
        yield from map(markup.note, warnings_about(data))

    def figure(self) -> go.Figure:
        data = self.result
        title = "Objects" if data.has_objects else "Images"
        chart = figure(barmode="stack", xaxis_type="category", yaxis_title=title)
        names = [chart_text(name) for name in data.classes]
        for counts, (split, colour) in zip(
            data.class_counts, colours_for(SPLITS).items(), strict=True
        ):
            chart.add_bar(x=names, y=counts.tolist(), name=split, marker_color=colour)
        return chart

    def _examples(self, split: Split) -> Iterator[Markup]:
        classes = self.result.classes
        if split.objects is not None:
            for row in range(min(len(split), MOST_EXAMPLES // 2)):
                yield markup.picture(with_objects(split, row, classes), side=THUMBNAIL_WITH_BOXES)
            return
        _, firsts = np.unique(split.labels, return_index=True)
        for row in firsts[:MOST_EXAMPLES]:
            yield markup.picture(to_image(split.images[row]), classes[split.labels[row]], THUMBNAIL)


def with_objects(split: Split, row: int, classes: tuple[str, ...]) -> Image.Image:
    image = to_image(split.images[row])
    return draw_objects(image, split.arrays["objects"][row], classes, THUMBNAIL_WITH_BOXES)
