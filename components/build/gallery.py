"""The networks that ship, on a timeline and as cards."""

import math
from collections import Counter
from functools import partial

import streamlit as st

from components.build import actions
from components.common import charts
from components.common.messages import plain
from convscope.architecture import Fit, fit, gallery
from convscope.blocks import Family
from convscope.palette import FAMILIES
from convscope.units import count_text, shape_text

SECTIONS = {"classic": "Classics", "starters": "Starters", "papers": "From the five papers"}
WIDTH = 300
HEIGHT = 64


def gallery_tab() -> None:
    """Shows one section at a time, since measuring every network takes seconds."""
    section = st.segmented_control(
        "Section",
        SECTIONS,
        default="classic",
        required=True,
        format_func=SECTIONS.__getitem__,
        label_visibility="collapsed",
        key="gallery-section",
        persist_state="session",
    )
    fits = [fit(gallery.load(name)) for name in gallery.names(section)]
    if section == "classic":
        _timeline(fits)
    st.caption("Each bar is a block: taller for larger maps, wider for more channels.")
    fits.sort(key=lambda fitted: fitted.architecture.year or 0)
    for start in range(0, len(fits), 4):
        for column, fitted in zip(st.columns(4), fits[start:], strict=False):
            with column.container(border=True, height="stretch"):
                _card(fitted)


def _card(fitted: Fit) -> None:
    network = fitted.architecture
    st.image(_picture(fitted), width="stretch")
    year = f" · {network.year}" if network.year else ""
    st.markdown(f"**{plain(network.name)}**{year}  \n{plain(network.about)}")
    st.space("stretch")
    costs = f"{count_text(fitted.params)} parameters, {count_text(fitted.macs)} MACs"
    st.caption(f"{costs} at {shape_text(network.input)}")
    load = partial(gallery.load, network.name)
    st.button(f"Open {network.name}", on_click=actions.open_network, args=(load,))


def _picture(fitted: Fit) -> str:
    parts = [part for step in fitted.inferring for part in step.parts]
    widths = [math.log2(1 + part.out_shapes[0][0]) ** 2 for part in parts]
    unit = WIDTH / sum(widths)
    x = 0.0
    bars = []
    for part, width in zip(parts, widths, strict=True):
        side = (*part.out_shapes[0], 1)[1] / fitted.architecture.input[1]
        height = HEIGHT * min(1, max(0.08, math.sqrt(side)))
        corner = f'x="{x:.1f}" y="{(HEIGHT - height) / 2:.1f}"'
        size = f'width="{0.8 * width * unit:.1f}" height="{height:.1f}"'
        bars.append(f'<rect {corner} {size} rx="2" fill="{FAMILIES[part.entry.family]}"/>')
        x += width * unit
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
    return f"<svg {frame}>{''.join(bars)}</svg>"


def _family(fitted: Fit) -> Family:
    """The family of the blocks that do most of the work."""
    macs: Counter[Family] = Counter()
    for step in fitted.inferring:
        macs[step.entry.family] += step.macs
    return macs.most_common(1)[0][0]


def _timeline(fits: list[Fit]) -> None:
    """A lane for each family, and a column for each year that has a network."""
    years = [str(year) for year in sorted({fitted.architecture.year or 0 for fitted in fits})]
    chart = charts.figure(400, showlegend=False)
    top = 0
    lanes = {}
    for family in Family:
        members = [fitted for fitted in fits if _family(fitted) is family]
        if not members:
            continue
        columns = [str(fitted.architecture.year) for fitted in members]
        rows = [top + columns[:index].count(year) for index, year in enumerate(columns)]
        chart.add_scatter(
            x=columns,
            y=rows,
            text=[fitted.architecture.name for fitted in members],
            customdata=[count_text(fitted.macs) for fitted in members],
            mode="markers+text",
            textposition="middle right",
            cliponaxis=False,
            marker={"size": 12, "color": FAMILIES[family]},
            hovertemplate="%{text}, %{x}: %{customdata} MACs<extra></extra>",
        )
        chart.add_hrect(
            top - 0.6, max(rows) + 0.6, fillcolor=FAMILIES[family], opacity=0.08, line_width=0
        )
        lanes[family.value] = (top + max(rows)) / 2
        top = max(rows) + 2
    chart.update_xaxes(type="category", categoryarray=years, range=[-0.3, len(years) - 0.2])
    chart.update_yaxes(tickvals=list(lanes.values()), ticktext=list(lanes), autorange="reversed")
    charts.show(chart.update_yaxes(showgrid=False, zeroline=False))
