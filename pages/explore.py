import streamlit as st

from components.common.frame import heading
from components.common.image_picker import offer_own_images, select_image
from components.common.model_picker import current_model, pick_model
from components.explore.serving import STYLE, show_view

EXAMPLE = "tiny-plain@cifar10"

st.html(STYLE)
heading("Explore", "Watch an image go through a network, layer by layer.")
with st.container(horizontal=True, vertical_alignment="bottom", key="explore-pickers"):
    chosen = pick_model("explore", current_model("explore") or EXAMPLE, untrained=True)
    picture = select_image(chosen)
    with st.popover("Add your own image", icon=":material/add:", type="tertiary"):
        offer_own_images(picture)
    if st.button("Build your own network", type="primary", icon=":material/arrow_forward:"):
        st.switch_page("pages/build.py")
show_view(chosen.name, picture)
