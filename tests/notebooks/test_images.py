"""Images as people hold them."""

import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import TensorDataset
from torchvision.transforms.functional import normalize, resize

import convscope
from convscope import InputError, to_images
from convscope.model import Model
from tests.notebooks.conftest import as_tensor

IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
UNUSUAL = {"mean": (0.3, 0.4, 0.5), "std": (0.11, 0.12, 0.13)}
MODEL = "tiny-plain@cifar10"
COLOUR = np.random.default_rng(0).integers(0, 256, (2, 20, 24, 3), np.uint8)
GREY = np.random.default_rng(1).integers(0, 256, (5, 20, 24), np.uint8)
FORMS = {
    "uint8": lambda pixels: pixels,
    "channels first": lambda pixels: np.moveaxis(pixels, -1, -3),
    "floats to 1": lambda pixels: pixels / 255,
    "floats to 255": lambda pixels: pixels.astype(np.float32),
    "int64": lambda pixels: pixels.astype(int),
    "16 bits": lambda pixels: pixels.astype(np.uint16) * 257,
    "nested lists": lambda pixels: pixels.tolist(),
    "opaque alpha": lambda pixels: np.insert(pixels, 3, 255, axis=-1),
    "tensor": as_tensor,
    "tensor with gradients": lambda pixels: as_tensor(pixels).requires_grad_(),
    "half precision": lambda pixels: as_tensor(pixels).half(),
    "normalised as ImageNet": lambda pixels: normalize(as_tensor(pixels), **IMAGENET),
    "from -1 to 1": lambda pixels: 2 * as_tensor(pixels) - 1,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_pixels_alone_in_a_batch_and_in_a_list(form):
    assert np.array_equal(to_images(form(COLOUR[0])), COLOUR[:1])
    assert np.array_equal(to_images(form(COLOUR)), COLOUR)
    assert np.array_equal(to_images([form(one) for one in COLOUR]), COLOUR)


@pytest.mark.parametrize("given", [GREY, GREY[..., None], GREY[:, None] / 255, list(GREY)])
def test_grey_images(given):
    assert np.array_equal(to_images(given), np.stack([GREY] * 3, -1))


def test_a_list_may_mix_kinds(tmp_path):
    image = Image.fromarray(COLOUR[0])
    image.save(file := tmp_path / "a.png")
    mixed = [image, file, file.read_bytes(), COLOUR[0], as_tensor(COLOUR[0])]
    assert np.array_equal(to_images(mixed), [COLOUR[0]] * 5)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (np.zeros((3, 9, 3), np.uint8), "could be HWC or CHW"),
        (GREY[:4], "could be CHW or NHW"),
        (np.zeros(784), "is 784, which is none of"),
        (np.zeros((2, 7, 8, 9)), "with 1, 3 or 4 channels"),
        (np.zeros((0, 8, 8, 3)), "is empty"),
        (np.full((8, 8), np.nan), "not numbers"),
        (np.full((8, 8), 4000), "from 4,000 to 4,000"),
        ([[1, 2], [3]], "differ in length"),
        ([COLOUR[0], None], "Image 2 is of the type `NoneType`"),
        (normalize(as_tensor(COLOUR), **UNUSUAL), "seems to be normalised"),
        (resize(normalize(as_tensor(COLOUR), **IMAGENET), [16, 16]), "seems to be normalised"),
    ],
)
def test_what_is_in_doubt_is_refused_with_its_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        to_images(given)


def test_the_caller_can_settle_a_doubt():
    assert len(to_images(GREY[:4], layout="HW")) == 4
    assert len(to_images(GREY[:4], layout="CHW")) == 1
    normalised = normalize(as_tensor(COLOUR), **UNUSUAL)
    assert np.array_equal(to_images(normalised, **UNUSUAL), COLOUR)
    with pytest.raises(InputError, match="was not normalised with"):
        to_images(normalised, **IMAGENET)


def test_three_maps_are_in_doubt_for_a_grey_model():
    with pytest.raises(InputError, match="could be CHW or NHW"):
        convscope.predict("tiny-plain@fashion-mini", GREY[:3])
    assert len(convscope.predict(MODEL, GREY[:3])) == 1


def test_a_model_answers_alike_for_files_tensors_and_its_own_input():
    pillow = [Image.fromarray(one) for one in COLOUR]
    expected = convscope.predict(MODEL, pillow)
    own = convscope.load_model(MODEL).preprocessing.normalise(255 * as_tensor(COLOUR))
    for given in (COLOUR, own, TensorDataset(as_tensor(COLOUR), torch.zeros(2))):
        assert convscope.predict(MODEL, given) == expected
    maps = [convscope.explain_image(MODEL, one).heatmap.values for one in (pillow[0], own[:1])]
    assert np.array_equal(*maps)
    with pytest.raises(InputError, match="one image, not 2"):
        convscope.explain_image(MODEL, COLOUR)


def test_deep_values_are_scaled_as_the_models_files_were(tmp_path):
    own = convscope.load_model("tiny-plain@fashion-mini")
    ranged = own.preprocessing.model_copy(update={"value_range": (-1000, 400)})
    model = Model(own.blueprint.replace(preprocessing=ranged), own.module)
    scan = GREY[0].astype(np.float32) * 5 - 900
    Image.fromarray(scan).save(file := tmp_path / "scan.tif")
    answers = convscope.predict(model, [file, scan, scan.astype(np.int32)])
    assert len({(row.label, round(row.probability, 4)) for row in answers}) == 1
