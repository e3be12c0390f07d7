"""Puts each point's name in a clear place, on a chart of scores against a cost."""

import numpy as np
import plotly.graph_objects as go

from convscope.charts.base import chart_text
from convscope.palette import GREY
from convscope.studies.labels import text_width
from convscope.studies.scatter import Scatter

# A chart that is at least one of these wide, and less than the next, keeps one layout.
WIDTH_STEPS = (240, 290, 340, 420, 520, 640, 790, 960, 1160, 1400, 1700, 2100, 2600, 3900)
LAPTOP_WIDTH = 1160
FONT = 12
LEFT, RIGHT, BOTTOM, TOP = 52, 8, 46, 14  # margins in pixels
LEGEND_LINE = 18
LEGEND_KEY = 50  # the width of an entry's symbol


def with_names(chart: go.Figure, scatter: Scatter, width: int) -> go.Figure:
    """Fixes the chart's axes and margins, and names its points for one step of width."""
    height = chart.layout.height
    top = TOP + _legend_height(chart, width - LEFT - RIGHT)
    margin = {"l": LEFT, "r": RIGHT, "t": top, "b": BOTTOM, "autoexpand": False}
    chart.update_layout(height=height + top + BOTTOM, margin=margin, legend_font_size=FONT)
    chart.update_layout(legend={"yref": "container", "y": 1, "yanchor": "top", "maxheight": top})
    chart.update_xaxes(type="log", range=scatter.log_costs, automargin=False)
    chart.update_yaxes(range=scatter.scores, automargin=False)
    widths = np.linspace(width, WIDTH_STEPS[WIDTH_STEPS.index(width) + 1], 4)
    sizes = [(each - LEFT - RIGHT, height) for each in widths]
    annotations = []
    for mark, label in scatter.labels(sizes, FONT):
        point = {"x": mark.log_cost, "y": mark.score}
        if label.leader:
            line = {"arrowhead": 0, "arrowwidth": 1, "arrowcolor": GREY, "standoff": 5}
            across, up = label.leader
            annotations.append(point | line | {"text": "", "ax": across, "ay": -up})
        place = {"xshift": label.dx, "yshift": label.dy, "xanchor": label.anchor}
        look = {"showarrow": False, "borderpad": 0, "font": {"size": FONT}, "yanchor": "middle"}
        annotations.append(point | place | look | {"text": chart_text(label.text)})
    return chart.update_layout(annotations=annotations)


def _legend_height(chart: go.Figure, width: float) -> int:
    """Plotly wraps a legend that is too wide into columns as wide as its widest entry."""
    names = [trace.name.split("<br>") for trace in chart.data if trace.showlegend]
    if not names:
        return 0
    widths = [LEGEND_KEY + FONT * max(map(text_width, lines)) for lines in names]
    columns = len(names) if sum(widths) <= width else max(1, int(width // max(widths)))
    rows = (names[start : start + columns] for start in range(0, len(names), columns))
    return sum(4 + LEGEND_LINE * max(map(len, row)) for row in rows)
