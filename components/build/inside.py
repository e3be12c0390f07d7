"""A diagram of a block's inside, drawn from what its module really does."""

import json
from collections import Counter

import streamlit as st

from components.common.messages import plain
from convscope.analysis.operations import Operation, trace_part
from convscope.analysis.viewing import onnx_name
from convscope.architecture.fitting import Assembly
from convscope.architecture.parts import Part
from convscope.blocks import Entry
from convscope.palette import FAMILIES, GREY
from convscope.units import shape_text

MOST_SIDEWAYS = 7


@st.dialog("Inside the block", width="large")
def look_inside(part: Part | Assembly) -> None:
    st.markdown(f"**{plain(part.entry.title)}**. {plain(part.entry.sentence)}")
    diagram(part)
    if part.entry.paper:
        st.caption(citation(part.entry))


def citation(entry: Entry) -> str:
    """Returns the block's paper as Markdown, with its link if it has one."""
    return f"[{plain(entry.paper)}]({entry.url})" if entry.url else plain(entry.paper)


def diagram(part: Part | Assembly) -> None:
    st.graphviz_chart(_dot(part))


def _dot(part: Part | Assembly) -> str:
    """Writes the block for Graphviz. A norm or an activation joins the box before it."""
    trace = trace_part(part)
    readers = Counter(value for op in trace.operations for value in op.inputs) + Counter(
        trace.outputs
    )
    boxes = [["Input"] for _ in trace.inputs]
    shapes = [value.shape for value in trace.inputs]
    box_of = {value: index for index, value in enumerate(trace.inputs)}
    edges = []
    for operation in trace.operations:
        inputs = [value for value in operation.inputs if not value.stored]
        box = box_of[inputs[0]]
        result = operation.outputs[0]
        elementwise = (
            len(inputs) == readers[inputs[0]] == 1
            and result.shape == inputs[0].shape == shapes[box]
        )
        if elementwise and box >= len(trace.inputs) and not operation.settings.get("stride"):
            boxes[box].append(onnx_name(operation.kind).replace("Normalization", "Norm"))
        else:
            box = len(boxes)
            boxes.append([_title(operation)])
            shapes.append(result.shape)
            edges += [f"{box_of[value]} -> {box}" for value in inputs]
        box_of |= dict.fromkeys(operation.outputs, box)
    nodes = []
    for index, ((title, *rest), shape) in enumerate(zip(boxes, shapes, strict=True)):
        label = "\n".join(filter(None, (title, ", ".join(rest), shape_text(shape[1:]))))
        colour = FAMILIES[part.entry.family] if "onv" in title or title == "Gemm" else GREY
        text = json.dumps(label, ensure_ascii=False)
        nodes.append(f'{index} [label={text} color="{colour}" fillcolor="{colour}22"]')
    ink = "#E8EAF2" if st.context.theme.type == "dark" else "#1D2130"
    direction = "LR" if len(boxes) <= MOST_SIDEWAYS else "TB"
    style = (
        f"bgcolor=transparent; ranksep=0.25; rankdir={direction};"
        f'node [shape=box style="rounded,filled" fontname=Helvetica fontsize=11 fontcolor="{ink}"];'
        f'edge [color="{GREY}" arrowsize=0.6]'
    )
    return f"digraph {{ {'; '.join([style, *nodes, *edges])} }}"


def _title(operation: Operation) -> str:
    title = onnx_name(operation.kind)
    settings = operation.settings
    if operation.kind == "conv2d":
        _, inputs, *kernel = operation.inputs[1].shape
        groups = settings.get("groups", 1)
        title = f"{'Depthwise conv' if groups > 1 == inputs else 'Conv'} {shape_text(kernel)}"
        title += f", {groups} groups" if min(groups, inputs) > 1 else ""
    stride = settings.get("stride", 1)
    stride = stride if isinstance(stride, int) else stride[0]
    return f"{title}, stride {stride}" if stride > 1 else title
