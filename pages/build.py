import streamlit as st

from components.build import actions
from components.build.block_comparison import block_comparison
from components.build.canvas import canvas
from components.build.editor import editor
from components.build.findings import findings, totals
from components.build.gallery import gallery_tab
from components.build.own_python import own_python
from components.build.toolbar import keep_undo_for_typing, save_if_clicked, toolbar
from components.build.yaml_editor import unapplied_typing, yaml_editor
from components.common.draft import draft
from components.common.frame import heading
from components.common.messages import plain
from components.inspect.graph import following_graph
from convscope.architecture import fit

save_if_clicked()
network = draft().network
fitted = fit(network)

with st.container(horizontal=True, vertical_alignment="center"):
    heading("Build", plain(network.name))
    toolbar()
actions.show_outcome()
own_python()

picture, text, blocks, gallery = st.tabs(
    ["Canvas", "YAML", "Blocks", "Gallery"], on_change="rerun", key=actions.TAB
)
if picture.open or text.open:
    widths = [2.1, 1, 0.9] if st.session_state.get("with-netron") else [2.3, 1]
    main, side, *netron = (picture if picture.open else text).columns(widths)
    with main:
        if picture.open:
            canvas(fitted)
        else:
            yaml_editor()
    with side:
        totals(fitted)
        unapplied_typing()
        findings(fitted)
        if picture.open:
            editor(fitted)
        st.toggle("Netron beside it", key="with-netron", persist_state="session")
    for column in netron:
        with column:
            following_graph(network)
elif blocks.open:
    with blocks:
        block_comparison()
else:
    with gallery:
        gallery_tab()
keep_undo_for_typing()
