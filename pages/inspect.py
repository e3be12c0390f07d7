import streamlit as st

from components.common.frame import heading
from components.common.messages import showing_errors
from components.inspect.cost_chart import cost_chart, totals
from components.inspect.graph import graph
from components.inspect.layer_table import nested_table
from components.inspect.picker import pick_blueprint
from convscope.analysis.summary import summarise

heading("Inspect", "What each layer gives and costs, and how the layers connect.")
with st.container(horizontal=True, gap="medium"):
    blueprint = pick_blueprint()
    summary = summarise(blueprint)
    totals(summary)

layers, costs, netron = st.tabs(
    ["Layers", "Costs", "Netron graph"], on_change="rerun", key="view", bind="query-params"
)
if layers.open:
    with layers:
        nested_table(blueprint, summary.macs)
elif costs.open:
    with costs:
        cost_chart(summary)
else:
    with netron, showing_errors():
        graph(blueprint)
