"""Labelled images with their predictions, each one click from its heatmap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import streamlit as st
from PIL import Image

from components.common.choices import RUN, remember, remembered
from components.common.messages import plain
from components.common.server import workspace
from components.data.paging import paged
from components.review.revision import label_control
from convscope.data.images import enlarged
from convscope.inference.selection import Selection
from convscope.tasks.classification.review import Review

COLUMNS = 4
Item = TypeVar("Item")
ReviewT = TypeVar("ReviewT")


@dataclass(frozen=True)
class Reviewed(Generic[ReviewT]):
    """What a view is given."""

    review: ReviewT
    selection: Selection  # the same images, as a part of their data set
    model: str
    key: str


def cards(items: Sequence[Item], columns: int, key: str, rows: int = 2) -> Iterator[Item]:
    """A page of the items. What is drawn for each goes into its own cell of a grid."""
    for position, item in enumerate(paged(items, columns * rows, key)):
        if position % columns == 0:
            row = st.container(key=f"cards-{position}").columns(columns)
        with row[position % columns].container(gap="xxsmall"):
            yield item


def gallery(reviewed: Reviewed[Review], title: str, chosen: np.ndarray) -> None:
    """`title` is Markdown, and `chosen` are positions in the review."""
    st.markdown(f"**{title}** &nbsp; :gray[{len(chosen):,} image{'s' * (len(chosen) != 1)}]")
    if not len(chosen):
        st.success("Every image was classified correctly.", icon=":material/check:")
    for index in cards(chosen.tolist(), COLUMNS, f"page-{reviewed.key}-{title}"):
        _card(reviewed, index)


def heatmap_button(name: str, key: object) -> bool:
    icon = ":material/center_focus_strong:"
    return st.button("Heatmap", f"heatmap-{key}", plain(name), type="tertiary", icon=icon)


def open_on_explain(model: str, name: str, image: Image.Image) -> None:
    st.session_state["explain-image"] = (name, image)
    if workspace().runs.find(model):
        remember(RUN, model)
    else:
        remember("explain-model", [model, remembered(RUN)])
    st.switch_page("pages/explain.py")


def _card(reviewed: Reviewed[Review], index: int) -> None:
    review = reviewed.review
    predicted = review.classes[review.predicted[index]]
    st.image(enlarged(review.image(index)), width="stretch", output_format="PNG")
    label_control(reviewed.selection.data, reviewed.selection.positions[index], predicted)
    answer = f"**{plain(predicted)}**, {100 * review.confidence[index]:.0f}\u00a0%"
    if not review.right[index]:
        answer += f"  \n:gray[labelled {plain(review.classes[review.split.labels[index]])}]"
    st.markdown(f":small[{answer}]")
    if heatmap_button(review.name(index), index):
        open_on_explain(reviewed.model, review.name(index), review.image(index))
