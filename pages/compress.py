import streamlit as st

from components.common.frame import heading
from components.compress.form import compression_form, pick_parent
from components.compress.results import results

heading("Compress", "A smaller, faster model from a finished run, which stays as it is.")
choices, outcome = st.columns([1, 2.3], gap="large")
with choices:
    parent = pick_parent()
    planned = compression_form(parent)
with outcome:
    results(parent, planned)
