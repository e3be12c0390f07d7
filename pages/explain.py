import streamlit as st

from components.common.frame import heading
from components.common.views import show_views
from components.explain.grid import compare_heatmaps, explain_all_images
from components.explain.pointing import show_pointing_game
from components.explain.request import pick_request, pick_subject
from components.explain.single import show_heatmap

VIEWS = {
    "Heatmap": show_heatmap,
    "Side by side": compare_heatmaps,
    "All my images": explain_all_images,
    "Pointing game": show_pointing_game,
}

heading("Explain", "What a network sees in an image, where it looks, and whether to believe it.")
side, main = st.columns([2, 7], gap="medium")
with side:
    subject = pick_subject()
with main:
    show_views(VIEWS, pick_request(subject), "explain-view")
