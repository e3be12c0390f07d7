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


def find_method(name: str) -> Method:
    """Looks a method up by name. Case, spaces and hyphens do not matter."""
    by_key = {_key(method.name): method for method in METHODS.values()}
    if _key(name) not in by_key:
        raise InputError(f"There is no method `{name}`.{suggestion(_key(name), by_key)}")
    return by_key[_key(name)]


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower()).replace("plusplus", "++")
