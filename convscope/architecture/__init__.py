"""One description of a network: its format, its shapes and costs, edits, and building it."""

from convscope.architecture.build import build
from convscope.architecture.fitting import Fit, fit
from convscope.architecture.layers import Layer, Shape
from convscope.architecture.schema import Architecture
from convscope.architecture.yaml_format import from_yaml, to_yaml

__all__ = ["Architecture", "Fit", "Layer", "Shape", "build", "fit", "from_yaml", "to_yaml"]
