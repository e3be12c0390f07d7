import streamlit as st

from components.common.frame import heading
from components.common.messages import showing_errors
from components.inspect.cost_chart import cost_chart, totals
from components.inspect.graph import graph
from components.inspect.layer_table import nested_table
from components.inspect.onnx_file import onnx_totals
from components.inspect.picker import compression_note, pick_blueprint
from components.inspect.winograd import winograd_view
from convscope.analysis.summary import summarise

heading("Inspect", "What each layer gives and costs, and how the layers connect.")
top = st.container(horizontal=True, gap="medium")
own_models = st.container(horizontal=True, vertical_alignment="center")
with top:
    blueprint = pick_blueprint(own_models)
    summary = summarise(blueprint)
note = st.container()

layers, costs, fast, netron = st.tabs(
    ["Layers", "Costs", "Winograd", "Netron graph"],
    on_change="rerun",
    key="view",
    bind="query-params",
)
file = None
if netron.open:
    with netron, showing_errors():
        file = graph(blueprint)
with top:
    if file:
        onnx_totals(file)
    else:
        totals(summary)
        with note:
            compression_note(blueprint)

if layers.open:
    with layers:
        nested_table(blueprint, summary.macs)
elif costs.open:
    with costs:
        cost_chart(summary)
elif fast.open:
    with fast:
        winograd_view(blueprint)
