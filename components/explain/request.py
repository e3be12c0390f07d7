"""What the user wants explained."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import streamlit as st

from components.common import library_weights
from components.common.image_picker import bring, pick_image
from components.common.messages import showing_errors
from components.common.model_picker import (
    Chosen,
    current_model,
    follow_run,
    pick_model,
    show_classes,
)
from components.common.pictures import Picture
from components.common.working import reserving, work_out
from convscope.explain import memory
from convscope.explain.heatmaps.explainer import Explainer, explainer_of
from convscope.explain.heatmaps.explanation import Explanation, Focus
from convscope.explain.heatmaps.faithfulness import Faithfulness, check
from convscope.explain.heatmaps.methods import METHODS, Method
from convscope.explain.probing.layers import MapLayer
from convscope.explain.recent import Recent
from convscope.progress import Progress
from convscope.sources import library
from convscope.units import shape_text

PAGE = "explain"
SENT = "explain-image"
OFFLINE_DEFAULT = "tiny-residual@cifar10"

_explainers = Recent[Explainer](most=8, most_bytes=500 * 10**6)  # for all visitors together


@dataclass(frozen=True, eq=False)
class Subject:
    """A network and an image."""

    chosen: Chosen
    picture: Picture

    @property
    def key(self) -> Hashable:
        return self.chosen.key, self.picture.key

    @property
    def explainer(self) -> Explainer:
        model = self.chosen.model

        def run() -> Explainer:
            with reserving("A heatmap", lambda: memory.replay_bytes(model)):
                explainer = explainer_of(model)(model, self.picture.seen_by(model))
                explainer.default_layer(Focus())  # which back-propagates
                return explainer

        return _explainers.get(self.key, run)


@dataclass(frozen=True)
class Request:
    """A method or layer that is not given, or that does not suit the focus, is the usual one."""

    subject: Subject
    focus: Focus
    method: Method | None = None
    layer: str | None = None

    @property
    def key(self) -> Hashable:
        return self.subject.key, self.focus, self.method, self.layer

    def resolved(self) -> tuple[Method, MapLayer]:
        """Returns the method and the layer that are used."""
        explainer = self.subject.explainer
        methods = explainer.methods(self.focus)
        layers = {layer.name: layer for layer in explainer.layers(self.focus)}
        method = self.method if self.method and self.method in methods else methods[0]
        return method, layers.get(self.layer or "") or explainer.default_layer(self.focus)

    def explanation(self) -> Explanation | None:
        def explain(progress: Progress) -> Explanation:
            explainer = self.subject.explainer
            method, layer = self.resolved()
            what = f"{method.name} at `{layer.name}`"
            with reserving(what, lambda: memory.heatmap_bytes(explainer.model, method, layer)):
                return explainer.explain(self.focus, method, layer.name, progress)

        label = self.method.name if self.method else "Heatmap"
        return work_out(label, ("heatmap", self.key), explain)

    def faithfulness(self, explanation: Explanation) -> Faithfulness | None:
        heatmap = explanation.heatmap

        def measure(progress: Progress) -> Faithfulness:
            explainer = self.subject.explainer
            with reserving(
                "The faithfulness check",
                lambda: memory.faithfulness_bytes(explainer.model, heatmap.method, heatmap.layer),
            ):
                return check(explainer, heatmap, progress)

        return work_out("Checking", ("faithfulness", self.key), measure)

    def choose_box(self, box: int | None) -> None:
        """Sets the select box, so it is for a callback."""
        st.session_state[_focus_key(self.subject)] = Focus(box=box)


def pick_subject() -> Subject:
    if sent := st.session_state.pop(SENT, None):
        with showing_errors():
            bring(*sent)
        follow_run(PAGE)
    name = current_model(PAGE)
    missing = name is None and not library_weights.arrived(library.DEFAULT)
    chosen = pick_model(PAGE, name or (OFFLINE_DEFAULT if missing else library.DEFAULT))
    show_classes(chosen.model)
    picture = pick_image(chosen)
    if missing:
        library_weights.say_why_missing(library.DEFAULT)
    return Subject(chosen, picture)


def pick_request(subject: Subject) -> Request:
    with st.spinner("Running the network"):
        explainer = subject.explainer
    confidence = explainer.confidence
    columns = st.container(key="paired").columns(3 if confidence is None else 4)
    if confidence is not None:
        confidence = columns[0].slider(
            "Confidence above", 0.05, 0.95, confidence, 0.01, key="confidence"
        )
    with columns[-3]:
        focus = _pick_focus(subject, confidence)
    with columns[-2]:
        layer = _pick_layer(subject, focus)
    with columns[-1]:
        method = _pick_method(explainer.methods(focus))
    return Request(subject, focus, method, layer)


def _pick_focus(subject: Subject, confidence: float | None) -> Focus:
    """The options leave the confidence out, so that a choice outlasts a change to it."""
    explainer = subject.explainer
    choices = explainer.choices(confidence)
    titles = {replace(focus, confidence=None): title for focus, title in choices.items()}
    key = _focus_key(subject)
    if st.session_state.get(key) not in titles:
        st.session_state[key] = next(iter(titles))
    label = explainer.wording.focus
    chosen = st.selectbox(label, list(titles), format_func=titles.__getitem__, key=key)
    return replace(chosen, confidence=confidence)


def _focus_key(subject: Subject) -> str:
    return f"focus{hash(subject.key)}"


def _pick_layer(subject: Subject, focus: Focus) -> str | None:
    """Returns None for the default. A choice lasts while the layers and their default do."""
    explainer = subject.explainer
    default = explainer.default_layer(focus).name
    labels = {one.name: f"{one.name} · {shape_text(one.sides)}" for one in explainer.layers(focus)}
    name = st.selectbox(
        "Layer",
        list(labels),
        list(labels).index(default),
        format_func=labels.__getitem__,
        key=f"layer{hash((subject.chosen.key, default, *labels))}",
        help=explainer.wording.layer_help,
    )
    return None if name == default else name


def _pick_method(methods: list[Method]) -> Method:
    names = [method.name for method in methods]
    about = "\n".join(f"- **{method.name}**: {method.about}" for method in methods)
    return METHODS[st.selectbox("Method", names, key=f"method{hash(tuple(names))}", help=about)]
