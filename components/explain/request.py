"""What the user wants explained."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache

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
from components.common.working import work_out
from convscope.explain.heatmaps.box_explainer import BoxExplainer
from convscope.explain.heatmaps.explainer import Explainer, default_layer
from convscope.explain.heatmaps.explanation import Explanation
from convscope.explain.heatmaps.faithfulness import Faithfulness, check
from convscope.explain.heatmaps.methods import METHODS, Method
from convscope.explain.probing.layers import MapLayer, survey_of
from convscope.progress import Progress
from convscope.sources import library
from convscope.units import shape_text

PAGE, SENT = "explain", "explain-image"
OFFLINE_DEFAULT = "tiny-residual@cifar10"
KEPT_RUNS = 4
LAYER_HELP = "Late layers know the class but are coarse. Early ones are sharp but see only edges."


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
        return _explainer(self)

    @property
    def box_explainer(self) -> BoxExplainer:
        return _box_explainer(self)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Subject) and self.key == other.key


@lru_cache(maxsize=KEPT_RUNS)
def _explainer(subject: Subject) -> Explainer:
    return Explainer(subject.chosen.model, subject.picture.image)


@lru_cache(maxsize=KEPT_RUNS)
def _box_explainer(subject: Subject) -> BoxExplainer:
    return BoxExplainer(subject.chosen.model, subject.picture.image)


@dataclass(frozen=True)
class Request:
    subject: Subject
    method: Method
    layer: str | None = None
    class_index: int | None = None

    @property
    def key(self) -> Hashable:
        return self.subject.key, self.method, self.layer, self.class_index

    def compute(self, progress: Progress) -> Explanation:
        explainer = self.subject.explainer
        heatmap = explainer.heatmap(self.method, self.layer, self.class_index, progress)
        return Explanation.of(self.subject.picture.image, explainer, heatmap)

    def explanation(self) -> Explanation | None:
        return work_out(self.method.name, ("heatmap", self.key), self.compute)

    def faithfulness(self, explanation: Explanation) -> Faithfulness | None:
        return work_out(
            "Checking",
            ("faithfulness", self.key),
            lambda progress: check(self.subject.explainer, explanation.heatmap, progress),
        )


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
    model = subject.chosen.model
    ranked = subject.explainer.predictions(len(model.labels))
    classes = {guess.index: f"{guess.label} · {100 * guess.probability:.1f} %" for guess in ranked}
    first, second, third = st.container(key="paired").columns(3)
    class_index = first.selectbox(
        "Class", list(classes), format_func=classes.__getitem__, key=f"class{hash(subject)}"
    )
    with second:
        layer = pick_layer(subject, survey_of(model).layers, default_layer(model), LAYER_HELP)
    with third:
        method = pick_method(list(METHODS.values()), "method")
    return Request(subject, method, layer, class_index)


def pick_layer(subject: Subject, layers: Sequence[MapLayer], default: MapLayer, help: str) -> str:
    """The choice lasts for as long as the same layers are offered, with the same default."""
    labels = {one.name: f"{one.name} · {shape_text(one.sides)}" for one in layers}
    return st.selectbox(
        "Layer", list(labels), layers.index(default), format_func=labels.__getitem__,
        key=f"layer{hash((subject.chosen.key, default, *labels))}", help=help,
    )  # fmt: skip


def pick_method(methods: Sequence[Method], key: str) -> Method:
    about = "\n".join(f"- **{method.name}**: {method.about}" for method in methods)
    return METHODS[st.selectbox("Method", [one.name for one in methods], key=key, help=about)]
