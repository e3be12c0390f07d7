"""What the user wants explained of a detector."""

from dataclasses import dataclass

import streamlit as st

from components.common.working import work_out
from components.explain.request import Subject, pick_layer, pick_method
from convscope.explain.heatmaps.box_explainer import Focus
from convscope.explain.heatmaps.box_explanation import BoxExplanation, tag
from convscope.explain.heatmaps.methods import Method, detector_methods
from convscope.progress import Progress
from convscope.tasks.detection.decoding import CONFIDENCE

ALL = "all"
LAYER_HELP = (
    "Only layers that feed the boxes are offered. All boxes start at the SPPF, as in the PDNet "
    "paper. One box starts at the last layer that is fine enough to show it."
)


@dataclass(frozen=True)
class BoxRequest:
    subject: Subject
    focus: Focus
    method: Method | None = None
    layer: str | None = None

    def compute(self, progress: Progress) -> BoxExplanation:
        progress(0)
        explainer = self.subject.box_explainer
        heatmap = explainer.heatmap(self.focus, self.method, self.layer)
        return BoxExplanation.of(explainer, self.focus, heatmap)

    def explanation(self) -> BoxExplanation | None:
        key = ("boxes", self.subject.key, self.focus, self.method, self.layer)
        return work_out("Heatmap", key, self.compute)

    def choose(self, box: int | None) -> None:
        """For a callback, since it sets the select box."""
        st.session_state[_focus_key(self.subject)] = ALL if box is None else f"box {box}"


def pick_box_request(subject: Subject) -> BoxRequest:
    with st.spinner("Detecting"):
        explainer = subject.box_explainer
    columns = st.container(key="paired").columns(4)
    confidence = columns[0].slider(
        "Confidence above", 0.05, 0.95, CONFIDENCE, 0.01, key="confidence"
    )
    with columns[1]:
        focus = _pick_focus(subject, confidence)
    with columns[2]:
        layers, default = explainer.layers(focus), explainer.default_layer(focus)
        layer = pick_layer(subject, layers, default, LAYER_HELP)
    with columns[3]:
        method = pick_method(detector_methods(focus.one_box), f"box-method-{focus.one_box}")
    return BoxRequest(subject, focus, method, layer)


def _pick_focus(subject: Subject, confidence: float) -> Focus:
    found, key = subject.box_explainer.detections(confidence), _focus_key(subject)
    choices = {ALL: ("all boxes", Focus(confidence))}
    for number, one in enumerate(found, 1):
        choices[f"box {number}"] = tag(number, one), Focus(confidence, number)
    classes = {one.index: one.label for one in found}
    if 1 < len(classes) < len(found):  # otherwise a class is all of the boxes, or one
        for index, label in classes.items():
            choices[f"class {index}"] = f"every {label}", Focus(confidence, label=index)
    if st.session_state.get(key) not in choices:
        st.session_state[key] = ALL
    name = st.selectbox("Heatmap of", list(choices), format_func=lambda k: choices[k][0], key=key)
    return choices[name][1]


def _focus_key(subject: Subject) -> str:
    return f"focus{hash(subject)}"
