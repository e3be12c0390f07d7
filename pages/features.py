import streamlit as st

from components.common.frame import heading
from components.common.views import show_views
from components.features.alignment import show_alignment
from components.features.depth import show_depth
from components.features.filters import show_filters
from components.features.history import show_history
from components.features.maps import show_maps
from components.features.replacement import show_replacement
from components.features.setting import pick_setting

VIEWS = {
    "Maps": show_maps,
    "By depth": show_depth,
    "During training": show_history,
    "Replace twins": show_replacement,
    "Between networks": show_alignment,
    "Filters": show_filters,
}

heading("Features", "What each layer computes, and how much of it is computed twice.")
side, main = st.columns([2, 7], gap="medium")
with side:
    setting = pick_setting()
with main:
    show_views(VIEWS, setting, "features-view")
