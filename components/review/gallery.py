"""Test images with their predictions, each one click from its heatmap."""

import numpy as np
import streamlit as st

from components.common.choices import RUN, remember
from components.common.messages import plain
from components.data.paging import paged
from convscope.data.images import enlarged
from convscope.tasks.classification.review import Review
from convscope.workspace import Run

COLUMNS, A_PAGE = 4, 8


def gallery(run: Run, review: Review, title: str, chosen: np.ndarray) -> None:
    """`title` is Markdown, and `chosen` are positions in the review."""
    st.markdown(f"**{title}** &nbsp; :gray[{len(chosen):,} image{'s' * (len(chosen) != 1)}]")
    if not len(chosen):
        st.success("Every test image was classified correctly.", icon=":material/check:")
        return
    for position, index in enumerate(paged(chosen.tolist(), A_PAGE, f"page-{run.id}-{title}")):
        if position % COLUMNS == 0:
            row = st.columns(COLUMNS)
        with row[position % COLUMNS].container(gap="xxsmall"):
            _card(run, review, index)


def _card(run: Run, review: Review, index: int) -> None:
    image, name = review.image(index), review.name(index)
    truth, predicted = (review.classes[v[index]] for v in (review.split.labels, review.predicted))
    st.image(enlarged(image), width="stretch", output_format="PNG")
    answer = f"**{plain(predicted)}**, {100 * review.confidence[index]:.0f}\u00a0%"
    if not review.right[index]:
        answer += f"  \n:gray[truly {plain(truth)}]"
    st.markdown(f":small[{answer}]")
    if st.button(
        "Heatmap", key=f"heatmap-{index}", type="tertiary", icon=":material/center_focus_strong:",
        help=plain(name),
    ):  # fmt: skip
        st.session_state["explain-image"] = (name, image)
        remember(RUN, run.id)
        st.switch_page("pages/explain.py")
