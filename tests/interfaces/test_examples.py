"""Each page's commands, and then its Python, are run at a token budget and on small data."""

import shutil
import sys
from functools import partial

import pytest

import convscope
from convscope.data.builtin import scenes
from convscope.data.builtin.photos import sample_photos
from convscope.data.preprocessing import to_image
from convscope.lessons.catalogue import TEACHERS_FOLDER
from convscope.workspace.run import Kind
from tests.data import exports
from tests.data.pictures import class_files, write_zip
from tests.interfaces.manual import PAGES, ROOT, commands, examples

SHIPPED, LIBRARY = "tiny-residual@fashion-mini", "timm:resnet18"
BUDGET = "--epochs 0.02"
BUDGETS = {
    "train": f"{BUDGET} --seeds 1", "train-trial": f"{BUDGET} --seeds 1",
    "search": f"{BUDGET} --trials 1", "policy search": "--children 8 --images 200 --epochs 1",
    "compress": BUDGET,
}  # fmt: skip
CALLS = {"search_networks": {"trials": 1}, "train_trial": {"seeds": 1}, "run_lesson": {"seeds": 2}}
QUICK = ("README.md", "data.md", "explain.md", "export.md", "features.md", "sharing.md")


@pytest.fixture(params=[*filter(commands, PAGES)], ids=lambda page: page.name)
def page(request):
    if request.param.name not in QUICK and not request.config.getoption("--all-examples"):
        pytest.skip("its examples train; add --all-examples")
    return request.param


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A folder with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "assets").symlink_to(ROOT / "assets")
    shutil.copy(sample_photos()["cat"], "photo.jpg")
    test = scenes.generate().splits["test"]
    to_image(test.images[(test.objects[..., 0] >= 0).sum(1).argmax()]).save("scene.jpg")
    write_zip("photos.zip", class_files({"cat": 12, "dog": 12}))
    cells = [exports.photo(seed) for seed in range(20)]
    for name in ("cells.zip", "bccd.zip"):
        write_zip(name, exports.as_bytes(exports.images(cells) | exports.vocs(cells)))
    (lessons := tmp_path / "my-lessons").mkdir()
    (lesson,) = examples(ROOT / "docs" / "learn.md", "yaml")
    (lessons / "11-pooling.yaml").write_text(lesson)
    monkeypatch.setenv(TEACHERS_FOLDER, str(lessons))
    yield tmp_path
    sys.modules.pop("my_net", None)


def cheaply(function, more, *arguments, **options):
    return function(*arguments, **options | more | {"epochs": 0.02})


def affordable(words, stand_ins, small_data):
    budget = BUDGETS.get(words[0]) or BUDGETS.get(" ".join(words[:2]), "")
    if words[0] == "study" and words[1:]:
        words = [*words, "--data", small_data]
        budget = "" if "--results" in words else BUDGETS["train"]
    if "--run" in words and "--kernel" not in words:
        budget = f"{BUDGET} --seeds 2"
    return [stand_ins.get(word, word) for word in words] + budget.split()


def latest_run(workspace):
    runs = (run for kind in (Kind.POLICY, Kind.TRAIN) for run in workspace.runs.of_kind(kind))
    return next((run.id for run in runs if not run.shipped), SHIPPED)


def test_the_examples_run(page, desk, workspace, small_data, command, monkeypatch, request):
    stand_ins = {"cifar10": small_data, "mnist": small_data}
    if not request.config.getoption("--all-examples"):
        stand_ins[LIBRARY] = SHIPPED
    for words in commands(page):
        if not words[0].startswith("--"):  # those start a server, as the browser tests do
            stand_ins |= dict.fromkeys(("RUN", "r1a2b3c4"), latest_run(workspace))
            assert command(*affordable(words, stand_ins, small_data)) is not None
    for name, more in CALLS.items():
        monkeypatch.setattr(convscope, name, partial(cheaply, getattr(convscope, name), more))
    if page.name == "export.md":
        for kind, suffix in (("python", "py"), ("onnx", "onnx")):
            convscope.export_files(SHIPPED, kind, f"my_net.{suffix}")
    for code in examples(page, "python"):
        exec(code.replace(LIBRARY, stand_ins.get(LIBRARY, LIBRARY)), {"convscope": convscope})
