"""The search for an augmentation policy, from its form to the policy that it finds."""

import streamlit as st

from components.search.policy_form import policy_search_form
from components.search.policy_panel import policy_panel
from components.search.policy_progress import pick_search, search_progress


def augmentation_search() -> None:
    policy_search_form()
    run = pick_search()
    search_progress(run)
    st.divider()
    policy_panel(run)
