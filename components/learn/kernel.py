"""A kernel to edit, and an image to slide it over. Every change is a new experiment."""

from itertools import product

import streamlit as st

from components.common.image_picker import DEFAULT_SAMPLE, pick_image
from components.common.messages import showing_errors
from components.common.server import session, workspace
from convscope.lessons.attempts import attempt_at, change_experiment
from convscope.lessons.lesson import LARGEST_WEIGHT, Kernel, Lesson
from convscope.lessons.running import conclude

PRESETS: dict[str, Kernel] = {
    "Copy": ((0, 0, 0), (0, 1, 0), (0, 0, 0)),
    "Box": ((0.11, 0.11, 0.11),) * 3,
    "Left to right": ((-1, 0, 1), (-2, 0, 2), (-1, 0, 1)),
    "Top to bottom": ((-1, -2, -1), (0, 0, 0), (1, 2, 1)),
    "Ring": ((-1, -1, -1), (-1, 8, -1), (-1, -1, -1)),
    "Sharpen": ((0, -1, 0), (-1, 5, -1), (0, -1, 0)),
}
CELLS = list(product(range(3), repeat=2))


def kernel_form(lesson: Lesson) -> None:
    kernel = attempt_at(workspace(), lesson).kernel or lesson.experiment.kernel
    weights, image = st.columns([2, 3], gap="medium")
    with weights:
        _weights(lesson, kernel)
    with image:
        picture = pick_image()
    # A stored result is taken to be of the sample, so any other image is filtered anew.
    key = f"filtered-{lesson.id}"
    shown = kernel, picture.key
    before = st.session_state.get(key)
    if before and before != shown:
        change_experiment(workspace(), lesson)
    with showing_errors():
        if (before or (kernel, DEFAULT_SAMPLE)) != shown:
            conclude(workspace(), session().workers, lesson, image=picture.image)
        st.session_state[key] = shown


def _weights(lesson: Lesson, kernel: Kernel) -> None:
    def keep(new: object) -> None:
        change_experiment(workspace(), lesson, kernel=new)

    def typed() -> None:
        keep([[st.session_state[f"weight-{r}{c}"] for c in range(3)] for r in range(3)])

    st.session_state.preset = next((name for name, one in PRESETS.items() if one == kernel), None)
    st.selectbox(
        "Kernel",
        PRESETS,
        None,
        key="preset",
        placeholder="Your own",
        on_change=lambda: keep(PRESETS.get(st.session_state.preset, kernel)),
    )
    with st.container(key="kernel-weights"):
        for row, column in CELLS:
            key = f"weight-{row}{column}"
            st.session_state[key] = float(kernel[row][column])
            st.number_input(
                f"Row {row + 1}, column {column + 1}",
                -float(LARGEST_WEIGHT),
                float(LARGEST_WEIGHT),
                step=1.0,
                format="%g",
                key=key,
                on_change=typed,
                label_visibility="collapsed",
            )
