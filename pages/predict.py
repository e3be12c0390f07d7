import streamlit as st

from components.common.frame import heading
from components.common.model_picker import current_model, pick_model, show_classes
from components.common.views import show_views
from components.predict.evaluation import show_evaluate
from components.predict.images import show_predictions
from components.predict.robustness import show_robustness

EXAMPLE = "tiny-residual@fashion-mini"
VIEWS = {"Images": show_predictions, "Evaluate": show_evaluate, "Robustness": show_robustness}

heading("Predict", "Label new images with a trained network, and see how far it can be trusted.")
with st.container(horizontal=True, vertical_alignment="bottom"):
    with st.container(horizontal=True, vertical_alignment="bottom", width=580):
        chosen = pick_model("predict", current_model("predict", int8=True) or EXAMPLE, int8=True)
    show_classes(chosen.model)
show_views(VIEWS, chosen, "predict-view")
