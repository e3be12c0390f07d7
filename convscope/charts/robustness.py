"""Several models' scores as their images are spoilt."""

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from convscope.charts.base import SYMBOLS, chart_text, colours_for, figure
from convscope.inference.chart import PANELS_A_ROW
from convscope.inference.corruptions import CORRUPTIONS
from convscope.inference.robustness import Robustness
from convscope.palette import GREY


def robustness_chart(found: Robustness) -> go.Figure:
    keys = found.corruptions
    chart = make_subplots(
        -(-len(keys) // PANELS_A_ROW),
        PANELS_A_ROW,
        shared_yaxes=True,
        vertical_spacing=0.17,
        horizontal_spacing=0.04,
        figure=figure(500, showlegend=True),
    )
    colours = colours_for(found.models)
    for number, key in enumerate(keys):
        corruption = CORRUPTIONS[key]
        cell = {"row": number // PANELS_A_ROW + 1, "col": number % PANELS_A_ROW + 1}
        for model, symbol in zip(found.models, SYMBOLS, strict=False):
            curve = found.curve(model, key)
            chart.add_scatter(
                x=list(curve),
                y=[100 * score for score in curve.values()],
                name=chart_text(model),
                legendgroup=model,
                showlegend=not number,
                line={"color": colours[model]},
                marker={"symbol": symbol, "size": 7},
                hovertemplate="%{x}: %{y:.1f} %",
                **cell,
            )
        chart.add_vline(corruption.clean, line={"color": GREY, "dash": "dot", "width": 1}, **cell)
        chart.update_xaxes(title=f"<b>{corruption.title}</b>: {corruption.axis}", **cell)
    chart.update_yaxes(title=found.measure, col=1)
    return chart.update_yaxes(range=[0, 103], ticksuffix=" %")
