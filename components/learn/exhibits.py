"""A lesson's figures, each under its title."""

from html import escape
from itertools import groupby

import streamlit as st

from components.common import charts
from components.common.messages import message, showing_errors
from components.learn.figures import grid_chart, lines_chart, measure_chart, scatter_chart
from convscope.lessons.checking import gap_text
from convscope.lessons.lesson import Exhibit, Lesson
from convscope.lessons.outcome import Grids, Lines, Measure, Outcome, Pictures

DOTS = "Small dots are single {0}s. The large one is their mean, and the bar its 95 % interval."
BANDS = "A line is the mean over seeds, and its band runs from the lowest to the highest."


def show_exhibits(lesson: Lesson, outcome: Outcome) -> None:
    """Charts stand in pairs. Pictures and coloured grids take the whole width."""

    def is_wide(numbered: tuple[int, Exhibit]) -> bool:
        figure = outcome.figures[numbered[1].show]
        return isinstance(figure, Pictures) or (isinstance(figure, Grids) and bool(figure.scale))

    colours = charts.colours_for(arm.name for arm in lesson.experiment.arms)
    for wide, group in groupby(enumerate(lesson.figures), is_wide):
        for position, (number, exhibit) in enumerate(group):
            if wide or position % 2 == 0:
                places = st.columns(1 if wide else 2, border=True)
            with places[position % len(places)], showing_errors():
                st.markdown(f"**{message(exhibit.title)}**")
                notes = _draw(exhibit, outcome, colours, f"lesson-figure-{number}")
                if caption := " ".join([message(exhibit.caption), notes]).strip():
                    st.caption(caption)


def _draw(exhibit: Exhibit, outcome: Outcome, colours: dict[str, str], key: str) -> str:
    """Returns what must be said about how to read the figure."""
    figure = outcome.figures[exhibit.show]
    match figure:
        case Measure() if exhibit.against:
            charts.show(scatter_chart(outcome.measure(exhibit.against), figure, colours), key=key)
        case Measure():
            charts.show(measure_chart(figure, colours), key=key)
            if exhibit.gap:
                st.markdown(message(gap_text(figure, *exhibit.gap)))
            if any(len(values) > 1 for values in figure.values.values()):
                return DOTS.format(figure.repeat)
        case Lines():
            charts.show(lines_chart(figure, colours), key=key)
            if any(line.low != line.high for line in figure.lines.values()):
                return BANDS
        case Grids():
            _grids(figure, key)
        case Pictures():
            st.html(_pictures(figure))
    return ""


def _grids(figure: Grids, key: str) -> None:
    if not figure.scale:
        st.html(_tables(figure))
        return
    for index, (name, place) in enumerate(
        zip(figure.grids, st.columns(len(figure.grids)), strict=True)
    ):
        with place:
            charts.show(grid_chart(figure, name), key=f"{key}-{index}")


def _tables(figure: Grids) -> str:
    def cell(value: float | None) -> str:
        return "<td></td>" if value is None else f"<td>{value:g}</td>".replace("-", "−")

    tables = (
        f"<table><caption>{escape(name)}</caption>"
        + "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
        + "</table>"
        for name, rows in figure.grids.items()
    )
    return f'<div class="lesson-tables">{"".join(tables)}</div>'


def _pictures(figure: Pictures) -> str:
    rows = []
    for title, pictures in figure.rows.items():
        items = "".join(
            f'<figure><img src="{one.source}" alt="{escape(one.caption)}">'
            f"<figcaption>{escape(one.caption)}</figcaption></figure>"
            for one in pictures
        )
        heading = f"<p>{escape(title)}</p>" if title else ""
        size = "few" if len(pictures) <= 2 else "many"
        rows.append(f'<div class="lesson-pictures {size}">{heading}<div>{items}</div></div>')
    return "".join(rows)
