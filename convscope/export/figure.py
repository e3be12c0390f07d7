"""An architecture as a vector figure for a paper."""

import math
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from convscope.architecture import Architecture, Shape, fit
from convscope.architecture.fitting import Fit, Step
from convscope.architecture.layers import INPUT, split_link
from convscope.palette import FAMILIES, GREY
from convscope.units import count_text, shape_text, without_controls

PITCH = 66
SLAB = 32
MARGIN = 16
TALLEST, SHORTEST = 190, 124
ARC_RISE = 12
LETTER_WIDTH = 0.56  # of the font's size, on average
INK, FAINT = "#1D2130", "#5C6070"


def architecture_svg(architecture: Architecture) -> str:
    """Layers from left to right, each as tall as its maps are large, with shortcuts above."""
    fitted = fit(architecture).require()
    steps = fitted.training
    place = {name: i for i, name in enumerate([INPUT, *(step.id for step in steps)])}
    heights = [_height(s, architecture.input) for s in (architecture.input, *_shapes(steps))]
    links = sorted({(place[split_link(s)[0]], place[t.id]) for t in steps for s in t.sources})
    levels = _arc_levels([(start, end) for start, end in links if end - start > 1])
    top = 58 + ARC_RISE * max(levels.values(), default=0)
    middle = top + TALLEST / 2
    bottom = top + TALLEST

    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-size": "12"})
    svg.set("font-family", "Helvetica, Arial, sans-serif")
    _add(svg, "rect", width="100%", height="100%", fill="white")
    costs = f"{count_text(fitted.params)} parameters, {count_text(fitted.macs)} MACs"
    title = _text(svg, architecture.name, MARGIN, 24, size=15, anchor="start", font_weight="bold")
    _text(svg, costs, MARGIN, 41, anchor="start", fill=FAINT)
    for start, end in links:
        if level := levels.get((start, end)):
            first, last = (middle - heights[i] / 2 for i in (start, end))
            way = f"M{_x(start) + 6},{first} V{top - ARC_RISE * level} H{_x(end) - 6} V{last - 5}"
            _arrow(svg, way, f"M{_x(end) - 6},{last} l-3.5,-7 h7 z")
        else:
            tip = _x(end) - SLAB / 2
            way = f"M{_x(start) + SLAB / 2},{middle} H{tip - 5}"
            _arrow(svg, way, f"M{tip},{middle} l-7,-3.5 v7 z")
    slabs = [("Input", GREY), *((_label(s), FAMILIES[s.entry.family]) for s in steps)]
    for index, shape in enumerate((architecture.input, *_shapes(steps))):
        _slab(svg, _x(index), middle, heights[index], *slabs[index])
        _text(svg, shape_text(shape), _x(index), bottom + 17, size=10)
    _stages(svg, fitted, place, bottom + 28)
    legend = _legend(svg, steps, bottom + 70)
    width = math.ceil(max(_x(len(steps)) + PITCH / 2, legend, title) + MARGIN)
    svg.attrib |= {"width": str(width), "height": str(bottom + 86)}
    svg.set("viewBox", f"0 0 {width} {bottom + 86}")
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"


def _shapes(steps: tuple[Step, ...]) -> list[Shape]:
    return [step.shape for step in steps]


def _label(step: Step) -> str:
    return step.entry.title + (f" ×{step.layer.repeat}" if step.layer.repeat > 1 else "")


def _x(index: int) -> float:
    return MARGIN + PITCH * (index + 0.5)


def _height(shape: Shape, image: Shape) -> int:
    share = math.log(shape[1] + 1, image[1] + 1) if len(shape) == 3 else 0
    return round(SHORTEST + (TALLEST - SHORTEST) * min(1, share) ** 2)


def _arc_levels(arcs: list[tuple[int, int]]) -> dict[tuple[int, int], int]:
    """An arc runs above every shorter one that it overlaps."""
    levels: dict[tuple[int, int], int] = {}
    for start, end in sorted(arcs, key=lambda arc: arc[1] - arc[0]):
        below = (level for (a, b), level in levels.items() if a < end and start < b)
        levels[start, end] = 1 + max(below, default=0)
    return levels


def _slab(svg: Element, x: float, middle: float, height: int, label: str, colour: str) -> None:
    box = {"x": x - SLAB / 2, "y": middle - height / 2, "width": SLAB, "height": height}
    _add(svg, "rect", **box, rx=5, fill=colour, fill_opacity=0.18, stroke=colour, stroke_width=1.4)
    size = min(12, round((height - 8) / (LETTER_WIDTH * len(label)), 1))
    _text(svg, label, x, middle + 4, size=size, transform=f"rotate(-90 {x} {middle})")


def _stages(svg: Element, fitted: Fit, place: dict[str, int], y: float) -> None:
    with_maps = [step.id for step in fitted.training if len(step.shape) == 3]
    for stage, names in groupby(with_maps, fitted.stages.get):
        places = [_x(place[name]) for name in names]
        left, right = places[0] - PITCH / 2 + 5, places[-1] + PITCH / 2 - 5
        _add(svg, "path", d=f"M{left},{y - 4} v4 H{right} v-4", fill="none", stroke=FAINT)
        _text(svg, f"Stage {stage}", (left + right) / 2, y + 15, size=11, fill=FAINT)


def _legend(svg: Element, steps: tuple[Step, ...], y: float) -> float:
    x: float = MARGIN
    for family in dict.fromkeys(step.entry.family for step in steps):
        _add(svg, "rect", x=x, y=y - 9, width=10, height=10, rx=2, fill=FAMILIES[family])
        x = _text(svg, family, x + 15, y, size=11, anchor="start", fill=FAINT) + 14
    return x


def _arrow(svg: Element, way: str, head: str) -> None:
    _add(svg, "path", d=way, fill="none", stroke=INK, stroke_linejoin="round")
    _add(svg, "path", d=head, fill=INK)


def _text(
    svg: Element,
    text: str,
    x: float,
    y: float,
    size: float = 12,
    anchor: str = "middle",
    fill: str = INK,
    **attributes: object,
) -> float:
    """Adds a text. Returns about where it ends, if it is anchored at its start."""
    element = _add(
        svg, "text", x=x, y=y, font_size=size, text_anchor=anchor, fill=fill, **attributes
    )
    element.text = without_controls(text)
    return round(x + LETTER_WIDTH * size * len(text))


def _add(svg: Element, tag: str, **attributes: object) -> Element:
    return SubElement(svg, tag, {k.replace("_", "-"): str(v) for k, v in attributes.items()})
