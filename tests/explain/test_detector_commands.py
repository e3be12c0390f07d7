import csv
import io
import json
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

import convscope
from convscope import cli
from convscope.data.drawing import class_colour
from convscope.explain.saving import archive


@pytest.fixture
def strip(scene, tmp_path):
    scene[0].resize((1024, 512)).save(tmp_path / "strip.png")
    return str(tmp_path / "strip.png")


def output(capsys, *arguments):
    assert cli.run(("explain", "tiny-pdnet", *map(str, arguments))) == 0
    return capsys.readouterr().out


def test_boxes_come_best_first_with_a_heatmap_from_the_sppf(capsys, strip, scene):
    found = json.loads(output(capsys, strip, "--json"))
    scores = [one["probability"] for one in found["predictions"]]
    assert scores == sorted(scores, reverse=True) and scores[-1] > 0.5
    assert (found["method"], found["layer"], found["explained"]) == ("LayerCAM", "sppf", [1, 2, 3])
    assert found["heat_inside"] > 1.5 * found["area_inside"] and not found["doubts"]
    (triangle,) = (one for one in found["predictions"] if one["label"] == "triangle")
    assert triangle["box"] == pytest.approx(8 * np.array(scene[1]["triangle"]), abs=32)
    fewer = json.loads(output(capsys, strip, "--confidence", np.mean(scores[:2]), "--json"))
    assert fewer["predictions"] == found["predictions"][:1]
    assert len(json.loads(output(capsys, strip, "--class", "square", "--json"))["explained"]) == 2


def test_the_overlay_has_the_boxes_on_it(capsys, strip, tmp_path):
    assert "heat inside" in output(capsys, strip, "--box", 2, "--out", tmp_path / "box.png")
    drawn, box = Image.open(tmp_path / "box.png"), convscope.explain_image("tiny-pdnet", strip)
    left, top, _, bottom = box.predictions[1].box
    colour = drawn.getpixel((round(left) + 1, round((top + bottom) / 2)))
    assert drawn.size == (1024, 512)
    assert f"#{bytes(colour).hex()}" == class_colour(box.predictions[1].index).lower()


def test_nothing_found_is_an_answer(capsys, strip, tmp_path):
    text = output(capsys, strip, "--confidence", 1, "--out", tmp_path / "map.npy")
    assert "No boxes." in text and "Lower the confidence" in text
    assert np.array_equal(np.load(tmp_path / "map.npy"), np.zeros((512, 1024)))


def test_the_archive_has_a_line_for_each_box_and_each_empty_image(strip):
    found = {f"={c}": convscope.explain_image("tiny-pdnet", strip, confidence=c) for c in (0.5, 1)}
    table = ZipFile(io.BytesIO(archive(found))).read("predictions.csv").decode()
    lines = [(row["image"], row["box"]) for row in csv.DictReader(io.StringIO(table))]
    assert lines == [("'=0.5", "1"), ("'=0.5", "2"), ("'=0.5", "3"), ("'=1", "")]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("tiny-pdnet --box 0", "from 1 to 3"),
        ("tiny-pdnet --box 1 --confidence 1", "Lower the confidence"),
        ("tiny-pdnet --confidence 50", "from 0 to 1"),
        ("tiny-pdnet --confidence nan", "from 0 to 1"),
        ("tiny-pdnet --box 1 --class square", "not both"),
        ("tiny-pdnet --box 1 --method eigencam", "every box would get the same map"),
        ("tiny-pdnet --method scorecam", "once for each channel"),
        ("tiny-pdnet --layer spf", "Did you mean `sppf`"),
        ("tiny-pdnet --check", "need a classifier"),
        ("tiny-plain --box 1", "has no boxes"),
        ("yolov8n", "has no weights"),
    ],
)
def test_bad_input_gets_one_message(capsys, strip, arguments, words):
    model, *options = arguments.split()
    assert cli.run(("explain", model, strip, *options)) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
