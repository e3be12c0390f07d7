import csv
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import convscope
from convscope import cli
from convscope.data.builtin.photos import sample_photos
from convscope.data.images import read_image
from convscope.data.preprocessing import to_image
from convscope.inference.fusing import fused_network
from convscope.inference.inputs import SHORT_SIDE, ImageFile, uploaded
from convscope.inference.predicting import predict_files
from convscope.model import Blueprint, Model
from convscope.quota import Quota
from convscope.sharing.visitor import Visitor
from convscope.tasks.detection.detecting import detect
from convscope.tasks.inference import MOST_BYTES_A_BATCH, batch_bytes
from convscope.workspace.photos import add_photo, all_photos
from tests.data.pictures import encoded, picture, write_folder, write_zip

STARTER = "tiny-plain"
DETECTOR = "tiny-pdnet"


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("kind", ["parent", "reshaped", "int8"])
@pytest.mark.parametrize("threads", [1, 3])
def test_each_file_gets_the_models_own_answer(kind, threads, shape_files, tmp_path, request):
    run = request.getfixturevalue(kind)
    torch.set_num_threads(threads)
    rows = convscope.predict(run, write_folder(tmp_path / "new", shape_files))
    model = convscope.load_model(run)
    assert len(rows) == len(shape_files) and len({row.label for row in rows}) > 1
    for row in rows:
        share, index = model.probabilities(read_image(row.file)).max(0)
        assert row.label == model.labels[index]
        assert row.probability == pytest.approx(share.item(), abs=1e-4)
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == threads == torch.get_num_threads()


def test_a_large_turned_photo_gets_the_explain_pages_answer(workspace):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = encoded(read_image(sample_photos()["cat"]).resize((4000, 3000)), exif=exif)
    add_photo(workspace, "cat", read_image(photo, "", SHORT_SIDE))
    wanted = convscope.explain_image(STARTER, all_photos(workspace)[0].path).predictions[:3]
    rows = convscope.predict(STARTER, photo, top=3)
    assert [row.label for row in rows] == [one.label for one in wanted]
    assert [r.probability for r in rows] == pytest.approx([w.probability for w in wanted], abs=1e-4)


def test_boxes_are_in_pixels_of_the_whole_image_though_it_is_decoded_smaller(
    scenes, tmp_path, command
):
    test = scenes.splits["test"]
    scene = to_image(test.images[(test.objects[..., 0] >= 0).sum(1).argmax()])
    large = scene.resize((2560, 2560), Image.Resampling.BICUBIC)
    large.save(tmp_path / "scene.jpg", quality=95)
    Image.new("RGB", (50, 50), "grey").save(tmp_path / "blank.png")
    rows = command("predict", DETECTOR, *tmp_path.glob("*.*g"), "--out", tmp_path / "boxes.csv")
    wanted = detect(convscope.load_model(DETECTOR), large)
    assert sorted(row["label"] for row in rows) == sorted(one.label for one in wanted) != []
    boxes = sorted(row["box"] for row in rows)
    np.testing.assert_allclose(boxes, sorted(one.box for one in wanted), atol=12)
    written = read_csv(tmp_path / "boxes.csv")
    assert [json.loads(row["box"]) for row in written] == [row["box"] for row in rows]


def test_unreadable_files_are_listed_and_stop_nothing(tmp_path, command, capsys):
    good = encoded(picture(0))
    files = {"a.jpg": good, "cut.jpg": good[:400], "empty.png": b"", "z/ü.JPG": good}
    clutter = {"notes.txt": b"", "__MACOSX/._a.jpg": b"", ".hidden.jpg": b""}
    folder = write_folder(tmp_path / "photos", files | clutter)
    archive = write_zip(tmp_path / "photos.zip", files | clutter)
    rows = command("predict", STARTER, folder, archive, "--out", tmp_path / "out.json")
    assert [row["file"] for row in rows] == [f"{p}/{n}" for p in (folder, archive) for n in files]
    assert [row["label"] is None for row in rows] == [False, True, True, False] * 2
    assert "cut.jpg` cannot be read" in rows[1]["error"]
    assert json.loads((tmp_path / "out.json").read_bytes()) == rows
    assert cli.run(["predict", STARTER, str(folder)]) == 0
    assert "Predicted 2 images. Could not read 2" in capsys.readouterr().out


def test_names_stay_text_in_a_spreadsheet(tmp_path, monkeypatch):
    monkeypatch.chdir(write_folder(tmp_path, {'=1+1,"x".jpg': encoded(picture(0))}))
    convscope.predict(STARTER, '=1+1,"x".jpg', out="out.csv")
    (row,) = read_csv(tmp_path / "out.csv")
    assert list(row) == ["file", "label", "probability", "error"]
    assert row["file"] == '\'=1+1,"x".jpg'


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([STARTER, "nowhere"], "no file or folder `nowhere`"),
        ([STARTER, "empty"], "no images there"),
        ([STARTER, "bad.zip"], "not a ZIP"),
        ([STARTER, "bad.jpg"], "None of the images can be read"),
        ([STARTER, "a.jpg", "--out", "a.jpg"], "must end in .csv or .json"),
        ([STARTER, "a.jpg", "--top", "0"], "at least one answer"),
        ([STARTER, "a.jpg", "--confidence", "0.5"], "is a classifier"),
        ([DETECTOR, "a.jpg", "--confidence", "50"], "between 0 and 1"),
        (["lenet5", "a.jpg"], "has no weights"),
    ],
)
def test_bad_input_is_refused_and_an_earlier_file_is_kept(
    words, message, tmp_path, monkeypatch, refusal
):
    files = {"a.jpg": encoded(picture(0)), "bad.jpg": b"", "bad.zip": b"", "empty/a.txt": b""}
    folder = write_folder(tmp_path / "desk", files | {"out.csv": b"earlier"})
    monkeypatch.chdir(folder)
    before = set(folder.iterdir())
    assert message in refusal("predict", "--out", "out.csv", *words)
    assert (folder / "out.csv").read_bytes() == b"earlier" and set(folder.iterdir()) == before


def test_only_a_few_batches_are_read_ahead_and_stopping_ends_the_threads():
    read = []

    class Counted(ImageFile):
        def read(self, *arguments):
            read.append(self.name)
            return super().read(*arguments)

    torch.set_num_threads(2)
    before = threading.active_count()
    files = [Counted("a", picture(0, size=(32, 32)))] * 10_000
    results = predict_files(convscope.load_model(STARTER), files)
    next(results)
    results.close()
    assert 0 < len(read) <= 5 * 64
    assert threading.active_count() == before


def test_a_visitor_names_no_path_and_no_image_passes_the_quota(home):
    visitor = Visitor(home, "one", Quota(memory_gb=0.1))
    with pytest.raises(convscope.InputError, match="opens none of its own files"):
        convscope.predict(STARTER, sample_photos()["cat"], workspace=visitor)
    uploads = {"a.png": encoded(Image.new("L", (4000, 4000)), "PNG"), "b.jpg": encoded(picture(0))}
    with uploaded(uploads) as files:
        model = convscope.load_model(STARTER)
        huge, small = predict_files(model, files, memory=visitor.memory_limit)
    assert "megapixels" in huge.error and small.answers


def test_a_wide_network_gets_small_batches():
    wide = convscope.from_yaml(
        "{name: wide, input: [3, 32, 32], layers: [{block: conv, channels: 16384}, "
        "{block: classifier}]}"
    )
    model = Model.untrained(Blueprint.of(wide))
    assert 4 * 16384 * 32**2 <= batch_bytes(model) <= MOST_BYTES_A_BATCH


def test_a_diverged_model_is_refused():
    model = Model.untrained(convscope.load_model(STARTER).blueprint)
    next(model.module.parameters()).fill_(torch.nan)
    with pytest.raises(convscope.InputError, match="not numbers"):
        list(predict_files(model, [ImageFile("a", picture(0))]))


def test_deep_images_are_read_in_the_models_range():
    model = convscope.load_model(STARTER)
    preprocessing = model.preprocessing.model_copy(update={"value_range": (0, 1020)})
    ranged = Model(model.blueprint.replace(preprocessing=preprocessing), model.module)
    grey = picture(0).convert("L")
    deep = encoded(Image.fromarray(4 * np.asarray(grey, np.uint16)), "PNG")
    first, second = predict_files(ranged, [ImageFile("deep", deep), ImageFile("grey", grey)])
    assert first.answers[0] == pytest.approx(second.answers[0])


class Awkward(nn.Module):
    def __init__(self, habit):
        super().__init__()
        self.habit = habit
        self.conv = nn.Conv2d(3, 4, 3)
        self.norm = nn.BatchNorm2d(4)
        self.norm.running_mean.fill_(1)

    def forward(self, images):
        raw = self.conv(images)
        maps = self.norm(raw) + (raw if self.habit == "reuse" else 0)
        return (maps.view(len(maps), -1) if self.habit == "view" else maps.flatten(1))[:, :10]


@pytest.mark.parametrize("habit", ["none", "reuse", "view"])
def test_fusing_never_changes_what_a_module_computes(habit):
    model = Model(convscope.load_model(STARTER).blueprint, Awkward(habit))
    images = torch.randn(3, 3, 32, 32)
    wanted = model.logits(images)
    torch.testing.assert_close(fused_network(model)(images), wanted)
    assert torch.equal(model.logits(images), wanted)


class Stateful(nn.Module):
    """Keeps its input in an attribute, and lets other threads run before it reads it."""

    def forward(self, images):
        self.kept = images
        time.sleep(0.01)
        return self.kept.flatten(1)[:, :10]


def test_threads_do_not_share_a_modules_attributes():
    model = Model(convscope.load_model(STARTER).blueprint, Stateful())
    images = [picture(seed) for seed in range(8)]
    torch.set_num_threads(4)
    results = predict_files(model, [ImageFile("a", image) for image in images])
    wanted = [model.probabilities(image).max().item() for image in images]
    assert [result.answers[0].probability for result in results] == pytest.approx(wanted)


@pytest.mark.parametrize("name", ["timm:resnet18", "torchvision:mobilenet_v3_small"])
def test_library_networks_are_fused(name):
    model = Model.untrained(Blueprint.of(name, (3, 64, 64)))
    network = fused_network(model)
    assert not any(isinstance(layer, nn.BatchNorm2d) for layer in network.module.modules())
    images = torch.randn(3, 3, 64, 64)
    torch.testing.assert_close(network(images), model.logits(images), atol=1e-4, rtol=1e-4)
