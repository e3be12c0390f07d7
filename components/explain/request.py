"""What the user wants explained."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache

import streamlit as st

from components.common import library_weights
from components.common.image_picker import Picture, album, pick_image
from components.common.model_picker import (
    Chosen,
    current_model,
    follow_run,
    pick_model,
    show_classes,
)
from components.common.working import work_out
from convscope import library
from convscope.explain.explainer import Explainer, default_layer
from convscope.explain.explanation import Explanation
from convscope.explain.faithfulness import Faithfulness, check
from convscope.explain.layers import survey_of
from convscope.explain.methods import METHODS, Method
from convscope.explain.progress import Progress
from convscope.units import shape_text

PAGE, SENT = "explain", "explain-image"
OFFLINE_DEFAULT = "tiny-residual@cifar10"
KEPT_RUNS = 4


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

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Subject) and self.key == other.key


@lru_cache(maxsize=KEPT_RUNS)
def _explainer(subject: Subject) -> Explainer:
    return Explainer(subject.chosen.model, subject.picture.image)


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
        album().add(*sent)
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
    layers = {one.name: f"{one.name} · {shape_text(one.sides)}" for one in survey_of(model).layers}
    first, second, third = st.columns(3)
    class_index = first.selectbox(
        "Class", list(classes), format_func=classes.__getitem__, key=f"class{hash(subject)}"
    )
    layer = second.selectbox(
        "Layer", list(layers), list(layers).index(default_layer(model).name),
        format_func=layers.__getitem__, key=f"layer{hash(subject.chosen.key)}",
        help="Late layers know the class but are coarse. Early ones are sharp but see only edges.",
    )  # fmt: skip
    about = "\n".join(f"- **{method.name}**: {method.about}" for method in METHODS.values())
    method = third.selectbox("Method", list(METHODS), key="method", help=about)
    return Request(subject, METHODS[method], layer, class_index)
