import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import convscope
from convscope import cli
from convscope.data.builtin.photos import sample_photos

CAT = str(sample_photos()["cat"])


def output(capsys, *arguments):
    assert cli.run(arguments) == 0
    return capsys.readouterr().out


def test_explain_prints_predictions_best_first(capsys, photo):
    found = json.loads(output(capsys, "explain", "tiny-se", CAT, "--json", "--check"))
    model = convscope.load_model("tiny-se")
    best, places = model.probabilities(photo).topk(5)
    assert [one["label"] for one in found["predictions"]] == [model.labels[i] for i in places]
    assert [one["probability"] for one in found["predictions"]] == pytest.approx(best, abs=1e-4)
    assert (found["layer"], found["resolution"]) == ("block5", [4, 4])
    assert -0.5 <= found["faithfulness"]["road"] <= 0.5


def test_explain_writes_the_map_or_the_overlay_at_the_photos_size(capsys, tmp_path, photo):
    options = ("--method", "layercam", "--layer", "block2", "--class", "dog")
    for name in ("map.npy", "overlay.png"):
        text = output(capsys, "explain", "tiny-plain", CAT, *options, "--out", str(tmp_path / name))
    values = np.load(tmp_path / "map.npy")
    assert values.shape == photo.size[::-1] and 0 <= values.min() < 0.9 < values.max() <= 1
    assert Image.open(tmp_path / "overlay.png").size == photo.size
    assert "LayerCAM" in text and "block2, 16×16 cells" in text and "dog" in text


@pytest.mark.parametrize(
    ("arguments", "images", "source", "trained"),
    [
        (("tiny-pdconv@fashion-mini",), 256, "fashion-mini", True),
        (("tiny-pdconv",), len(sample_photos()), "sample photos", True),
        (("tiny-pdconv", CAT), 1, "one image", True),
        (("lenet5", "--data", "fashion-mini", "--images", "9"), 9, "fashion-mini", False),
    ],
)
def test_redundancy_says_what_it_measured(capsys, arguments, images, source, trained):
    layers = json.loads(output(capsys, "redundancy", *arguments, "--json"))
    assert len(layers) >= 3
    for layer in layers:
        assert (layer["images"], layer["measured_on"], layer["trained"]) == (
            images,
            source,
            trained,
        )
        assert 0 <= layer["twin_share"] <= 1 and 1 <= layer["effective_rank"] <= layer["channels"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("explain", "tiny-plain", __file__), "is not an image"),
        (("explain", "tiny-plain", CAT, "--method", "gradkam"), "Did you mean `gradcam`"),
        (("explain", "tiny-plain", CAT, "--layer", "blok2"), "Did you mean `block2`"),
        (("explain", "tiny-plain", CAT, "--class", "10"), "from 0 to 9"),
        (("explain", "tiny-plain", CAT, "--out", "map.gif"), "must end in .png"),
        (("explain", "lenet5", CAT), "has no weights"),
        (("redundancy", "tiny-plain", "--threshold", "2"), "at most 1"),
        (("redundancy", "tiny-plain", "--images", "0"), "at least one image"),
        (("redundancy", "tiny-plain", CAT, "--data", "shapes"), "not both"),
    ],
)
def test_bad_input_gets_one_message(capsys, arguments, words):
    assert cli.run(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line


def test_grad_cam_is_imported_only_for_a_heatmap():
    code = (
        "import sys, convscope.api.explaining, convscope.explain.heatmaps.quick\n"
        "import convscope.explain.features.history\n"
        "assert 'pytorch_grad_cam' not in sys.modules\n"
        "convscope.explain.warm_up()\n"
        "assert 'pytorch_grad_cam' in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
