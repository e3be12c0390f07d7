import streamlit as st

from components.common.frame import heading
from components.common.model_picker import show_classes
from components.common.views import show_views
from components.predict.evaluation import show_evaluate
from components.predict.images import show_predictions
from components.predict.picker import load_trained, pick_name
from components.predict.robustness import show_robustness

VIEWS = {"Images": show_predictions, "Evaluate": show_evaluate, "Robustness": show_robustness}

heading("Predict", "Label new images with a trained network, and see how far it can be trusted.")
row = st.container(horizontal=True, vertical_alignment="bottom")
with row:
    name = pick_name()
chosen = load_trained(name)
with row:
    show_classes(chosen.model)
show_views(VIEWS, chosen, "predict-view")
