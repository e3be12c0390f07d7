"""The charts of a lesson's figures. An arm has one colour in all of them."""

import plotly.graph_objects as go

from components.common import charts
from components.common.messages import chart_text
from convscope.lessons.outcome import Grids, Lines, Measure
from convscope.palette import GREY, SERIES
from convscope.studies.statistics import interval

HEIGHT, ROW_HEIGHT, TEXT = 300, 56, 14


def measure_chart(measure: Measure, colours: dict[str, str]) -> go.Figure:
    """Bars from zero for what is exact. For what varies, every repeat beside the mean."""
    names = list(measure.values)
    rows = {"tickvals": list(range(len(names))), "ticktext": list(map(chart_text, names))}
    chart = _figure(
        max(220, 70 + ROW_HEIGHT * len(names)),
        showlegend=False,
        xaxis={"title": _axis(measure), "showgrid": True, "zeroline": False},
        yaxis=rows | {"range": [len(names) - 0.4, -0.7], "showgrid": False, "zeroline": False},
    )
    for row, (name, values) in enumerate(measure.values.items()):
        (mean, margin) = interval(values)
        colour = colours.get(name, SERIES[0])
        common = {"x": [mean], "y": [row], "text": [f"{mean:.3g}"], "hoverinfo": "x"}
        if measure.repeat is None:
            chart.add_bar(
                **common,
                orientation="h",
                width=0.55,
                marker_color=colour,
                textposition="outside",
                cliponaxis=False,
            )
            continue
        chart.add_scatter(
            x=values,
            y=[row + 0.24] * len(values),
            mode="markers",
            hoverinfo="x",
            marker={"color": colour, "size": 7, "opacity": 0.6},
        )
        chart.add_scatter(
            **common,
            mode="markers+text",
            textposition="top center",
            cliponaxis=False,
            marker={"color": colour, "size": 13},
            error_x={"array": [margin or 0], "color": colour, "thickness": 2.5, "width": 0},
        )
    if measure.repeat is None:
        chart.update_xaxes(range=[0, 1.15 * max(map(max, measure.values.values())) or 1])
    return chart


def scatter_chart(across: Measure, up: Measure, colours: dict[str, str]) -> go.Figure:
    points = {n: (interval(across.entry(n))[0], interval(v)[0]) for n, v in up.values.items()}
    (first_x, first_y), *_ = points.values()
    right, top = (1.2 * max(axis) for axis in zip(*points.values(), strict=True))
    chart = _figure(
        HEIGHT + 50,
        showlegend=False,
        xaxis={"title": _axis(across), "range": [0, right]},
        yaxis={"title": _axis(up), "range": [0, top]},
    )
    if first_x:
        line = {"color": GREY, "dash": "dot", "width": 1.5}
        ends = [0, right * first_y / first_x]
        chart.add_scatter(x=[0, right], y=ends, mode="lines", line=line, hoverinfo="skip")
    for name, (x, y) in points.items():
        chart.add_scatter(
            x=[x],
            y=[y],
            mode="markers+text",
            text=[chart_text(name)],
            hoverinfo="x+y",
            textposition="middle right" if x < right / 2 else "middle left",
            marker={"color": colours.get(name, SERIES[0]), "size": 14},
        )
    return chart


def lines_chart(figure: Lines, colours: dict[str, str]) -> go.Figure:
    chart = _figure(
        HEIGHT + 50,
        showlegend=True,
        xaxis_title=chart_text(figure.x_axis),
        yaxis={"title": chart_text(figure.y_axis), "rangemode": "tozero"},
    )
    colours = charts.colours_for(figure.lines) | colours
    for name, line in figure.lines.items():
        common = {"legendgroup": name, "name": chart_text(name)}
        chart.add_scatter(
            **common,
            x=[*line.x, *line.x[::-1]],
            y=[*line.low, *line.high[::-1]],
            fill="toself",
            fillcolor=colours[name],
            opacity=0.2,
            mode="none",
            showlegend=False,
            hoverinfo="skip",
        )
        chart.add_scatter(
            **common,
            x=line.x,
            y=line.y,
            line={"color": colours[name], "width": 2.5},
            mode="lines+markers" if len(line.x) < 12 else "lines",
        )
    return chart


def grid_chart(figure: Grids, name: str) -> go.Figure:
    values = [v for grid in figure.grids.values() for row in grid for v in row if v is not None]
    plain = {"showgrid": False, "zeroline": False}
    chart = _figure(
        HEIGHT + 50,
        title={"text": chart_text(name), "font": {"size": TEXT}},
        margin={"t": 36},
        xaxis=plain | {"title": chart_text(figure.x_axis)},
        yaxis=plain | {"title": chart_text(figure.y_axis), "autorange": "reversed"},
    )
    return chart.add_heatmap(
        z=figure.grids[name],
        y=figure.rows and list(map(chart_text, figure.rows)),
        zmin=0,
        zmax=max(values, default=1),
        colorscale="Viridis",
        hoverongaps=False,
        colorbar={"title": {"text": chart_text(figure.scale), "side": "right"}, "thickness": 10},
        hoverinfo="x+y+z",
    )


def _figure(height: int, **layout: object) -> go.Figure:
    """With larger letters than elsewhere, for the back of a classroom."""
    chart = charts.figure(height, font_size=TEXT, **layout)
    font = {"size": TEXT - 1}
    return chart.update_xaxes(tickfont=font).update_yaxes(tickfont=font)


def _axis(measure: Measure) -> str:
    return chart_text(f"{measure.axis} ({measure.unit})" if measure.unit else measure.axis)
