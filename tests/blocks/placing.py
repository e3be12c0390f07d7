"""One block on its own, as a network or as a module."""

from convscope.architecture import Architecture, build, fit
from convscope.architecture.definitions import catalogue

SHAPE = (32, 16, 16)


def alone(block, shape=SHAPE, **options):
    layer = {"block": block, "id": "block", **options}
    if catalogue()[block].joins:
        layer["from"] = ["input", "input"]
    return Architecture.from_data({"input": shape, "layers": [layer]})


def step_of(block, shape=SHAPE, **options):
    return fit(alone(block, shape, **options)).steps[0]


def module_of(block, shape=SHAPE, **options):
    return build(alone(block, shape, **options)).block
