from functools import cache

import pytest
import torch
from PIL import Image, ImageDraw

from convscope.architecture import Architecture
from convscope.data.builtin import shapes
from convscope.data.builtin.photos import sample_photos
from convscope.data.images import read_image
from convscope.model import Blueprint, Model
from convscope.recipe import make_recipe
from convscope.training.factory import make_training
from convscope.workspace import Workspace
from convscope.workspace.lookup import find_model


@pytest.fixture(scope="session")
def photo():
    return read_image(sample_photos()["cat"])


@pytest.fixture(scope="session")
def model_of(tmp_path_factory):
    """A starter as it ships, or a library network at a small size with random weights."""
    workspace = Workspace(tmp_path_factory.mktemp("models"))

    @cache
    def load(name, side=64):
        if ":" not in name:
            return find_model(workspace, name)
        model = Model.untrained(Blueprint.of(name, (3, side, side), 10))
        for module in model.module.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.weight.fill_(1)  # timm starts each residual branch switched off
        return model

    return load


@pytest.fixture(scope="session")
def made_of():
    def make(*layers, input=(3, 16, 16)):
        network = Architecture.from_data({"input": list(input), "layers": list(layers)})
        return Model.untrained(Blueprint.of(network))

    return make


@pytest.fixture(scope="session")
def shapes_data():
    return shapes.generate()


@pytest.fixture(scope="session")
def shapes_model(model_of, shapes_data):
    """`tiny-plain`, trained until it tells the shapes apart."""
    blueprint = Blueprint.for_data(model_of("tiny-plain").blueprint.source, shapes_data.outline)
    network = Model.untrained(blueprint).module.requires_grad_(True)
    recipe = make_recipe("fast", epochs=3, precision="float32", device="cpu")
    threads = torch.get_num_threads()
    list(make_training(network, blueprint, shapes_data, recipe, 0).steps())
    torch.set_num_threads(threads)
    return Model(blueprint, network)


@pytest.fixture(scope="session")
def detector(model_of):
    return model_of("tiny-pdnet")


@pytest.fixture(scope="session")
def scene():
    """Two squares of different sizes and a triangle, in a strip twice as wide as it is high."""
    image = Image.new("RGB", (128, 64), (40, 50, 70))
    pen = ImageDraw.Draw(image)
    boxes = {"small": (6, 6, 26, 26), "large": (80, 16, 122, 58), "triangle": (36, 30, 68, 58)}
    pen.rectangle(boxes["small"], (240, 200, 60))
    pen.rectangle(boxes["large"], (240, 200, 60))
    pen.polygon([(36, 58), (68, 58), (52, 30)], (90, 230, 240))
    return image, boxes
