import streamlit as st

from components.common.frame import heading
from components.search.augmentation import augmentation_search
from components.search.form import search_form
from components.search.results import pick_search, search_results

heading("Search", "Tries many candidates briefly, and judges them on the validation split.")
networks, augmentation = st.tabs(["Networks", "Augmentation"], on_change="rerun", key="search-tab")
if networks.open:
    with networks:
        search_form()
        search_results(pick_search())
else:
    with augmentation:
        augmentation_search()
