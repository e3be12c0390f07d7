"""The heatmap methods that are offered. Their formulas are grad-cam's."""

import re
from dataclasses import dataclass

from convscope.errors import InputError, suggestion


@dataclass(frozen=True)
class Method:
    name: str
    about: str
    slow: bool = False  # it runs the network once for each channel


GRAD_CAM = Method("Grad-CAM", "Weights each map by its mean gradient.")
HIRES_CAM = Method("HiResCAM", "Multiplies maps and gradients cell by cell.")
LAYER_CAM = Method("LayerCAM", "Keeps positive gradients cell by cell, which suits early layers.")
SCORE_CAM = Method("Score-CAM", "Weights each map by the score of the image seen through it.", True)
ABLATION_CAM = Method("Ablation-CAM", "Weights each map by the score lost without it.", True)
EIGEN_CAM = Method("EigenCAM", "The maps' first principal component, whatever the class.")
GUIDED = Method("Guided Grad-CAM", "Grad-CAM times guided back-propagation, pixel by pixel.")
METHODS = {
    method.name: method
    for method in (
        GRAD_CAM,
        Method("Grad-CAM++", "Favours positive gradients, which helps with several objects."),
        HIRES_CAM,
        Method("XGrad-CAM", "Weights each map by its gradients where it is active."),
        LAYER_CAM,
        SCORE_CAM,
        ABLATION_CAM,
        EIGEN_CAM,
        GUIDED,
    )
}
# Only these can tell one box from another.
CELL_BY_CELL = LAYER_CAM, HIRES_CAM


def find_method(name: str) -> Method:
    """Case, spaces and hyphens do not matter."""
    by_key = {_key(method.name): method for method in METHODS.values()}
    if _key(name) not in by_key:
        raise InputError(f"There is no method `{name}`.{suggestion(_key(name), by_key)}")
    return by_key[_key(name)]


def detector_methods(one_box: bool) -> list[Method]:
    """The usual one comes first. The paper's Grad-CAM averages a gradient that is local to each
    box over the whole map, and at the SPPF that leaves little of it."""
    ordered = dict.fromkeys((*CELL_BY_CELL, *METHODS.values()))
    return [method for method in ordered if not _why_unsuited(method, one_box)]


def require_detector_method(method: Method, one_box: bool) -> None:
    if cause := _why_unsuited(method, one_box):
        what, usual = "one box" if one_box else "a detector", detector_methods(one_box)[0]
        raise InputError(f"{method.name} does not suit {what}: {cause}. Use {usual.name}.")


def _why_unsuited(method: Method, one_box: bool) -> str:
    if method.slow:
        return "it runs the network once for each channel, and still cannot tell boxes apart"
    if method is GUIDED:
        return "it is defined for ReLU and one class score, and most detectors have neither"
    if method is EIGEN_CAM and one_box:
        return "it never looks at a score, so every box would get the same map"
    return ""


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower()).replace("plusplus", "++")
