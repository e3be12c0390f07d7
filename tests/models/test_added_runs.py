"""An added model's name works wherever a run's id does."""

from io import BytesIO

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torch.nn import functional as F
from torchvision import transforms

import convscope
from convscope.adding.options import AddOptions
from convscope.api import adding
from convscope.api.exporting import import_upload
from convscope.api.session import Session
from convscope.data.preprocessing import Preprocessing
from convscope.errors import InputError
from convscope.explain.heatmaps.explainer import explainer_of
from convscope.quota import Quota
from convscope.resources import ASSETS
from convscope.sharing.visitor import Visitor
from convscope.workspace import Workspace
from convscope.workspace.database import DATABASE
from convscope.workspace.lookup import find_model
from convscope.workspace.run_file import run_bytes
from tests.models import networks

PHOTO = ASSETS / "photos" / "cat.jpg"
VALUES = {"mean": 0.1307, "std": 0.3081}


@pytest.fixture(scope="module")
def fashion(tmp_path_factory):
    """`Digits` after a little training, with its classes in reverse order, and its data."""
    folder = tmp_path_factory.mktemp("fashion")
    data = Workspace(folder / "home").data.load("fashion-mini")
    (folder / "data").mkdir()
    for name, count in (("train", 400), ("test", 150)):
        split = data.splits[name].sample(count)
        arrays = {"images": split.images, "labels": split.labels, "classes": data.classes}
        np.savez(folder / "data" / f"{name}.npz", **arrays)
    train = data.splits["train"].sample(3000)
    images = Preprocessing(shape=(1, 28, 28), mean=[0.1307], std=[0.3081]).batch(train.images)
    network = networks.Digits()
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    for batch, labels in zip(
        images.split(50), torch.tensor(9 - train.labels).split(50), strict=True
    ):
        optimiser.zero_grad()
        F.nll_loss(network(batch), labels.long()).backward()
        optimiser.step()
    torch.save(network.state_dict(), folder / "digits.pt")

    def add(name="mine", **options):
        given = {"weights": folder / "digits.pt", "labels": data.classes[::-1]} | options
        return adding.add_model(f"{networks.__file__}:Digits", name, **given)

    return add, folder / "data"


def test_it_is_evaluated_fine_tuned_compared_and_compressed(fashion, command, refusal, tmp_path):
    add, data = fashion
    add(**VALUES)
    assert command("summary", "mine")["params"] == command("models")[0]["params"]
    assert "--data" in refusal("compress", "mine", "--int8")
    (tuned,) = command("train", "mine", "--data", data, "--epochs", 1)
    assert (tuned["status"], tuned["parent"]) == ("finished", "mine")
    assert tuned["test_accuracy"] > 0.5
    assert "Evaluate it first" in refusal("compare", "mine", tuned["id"])

    accuracy = command("evaluate", "mine", "--data", data)["accuracy"]
    assert accuracy > 0.6
    entries = convscope.compare(["mine", tuned["id"]], out=tmp_path / "report.html")
    assert [entry.run.test_score for entry in entries] == pytest.approx(
        [accuracy, tuned["test_accuracy"]]
    )
    assert entries[0].run.budget == "trained elsewhere"
    again = convscope.evaluate(entries[0].run, data)  # its outputs are now in the data's order
    assert again.accuracy == pytest.approx(accuracy) and not again.notes

    smaller = convscope.compress_run("mine", weights=0.3, epochs=1)
    assert smaller.parent == entries[0].run.id and smaller.test_score > accuracy - 0.15
    with pytest.raises(InputError, match="Fine-tune it"):
        convscope.extend("mine", 1)

    command("models", "mine", "--remove")
    assert {run["id"] for run in command("runs") if not run["shipped"]} == {tuned["id"], smaller.id}
    assert command("predict", tuned["id"], PHOTO)


def test_labelled_images_show_wrong_preprocessing(fashion, workspace):
    add, data = fashion
    run = add(mean=0.9, std=0.1)
    check = adding.check_preprocessing(run, data)
    assert check.better.accuracy > check.own.accuracy + 0.2
    adding.adopt_preprocessing(workspace, "mine", check.better)
    assert adding.check_preprocessing("mine", data).better is None


def test_what_is_assumed_is_reported(command):
    added = command("add", f"{networks.__file__}:Viewing", "--name", "My net", "--input", "3x32x32")
    assert (added["id"], added["assumed"]) == ("My-net", ["mean", "std", "labels"])
    assert command("summary", "My net")["macs"] == added["macs"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--name", "mine"], "added already"),
        (["--name", "MINE"], "added already"),
        (["--name", "resnet18"], "is called `resnet18` already"),
        (["--name", "../"], "cannot be a model's name"),
        (["--input", "3x64x64"], "cannot take an input of 3×64×64"),
        (["--mean", "1,2", "--std", "1,2"], "one for each channel"),
        (["--mean", "120", "--std", "60"], "Divide both by 255"),
        (["--mean", "0", "--std", "0"], "`std` is not valid"),
        (["--labels", __file__], "scores 10 classes"),
        (["--arg", "ten"], "num_classes=100"),
    ],
)
def test_bad_options_are_refused(flags, message, add, refusal):
    add("Viewing")
    assert message in refusal("add", f"{networks.__file__}:Viewing", "--name", "other", *flags)


def test_a_crop_is_torchvisions_and_the_heatmap_lies_on_the_whole_image(add, workspace):
    run, _ = add("residual", crop=0.8)
    model = find_model(workspace, run)
    image = Image.open(PHOTO).resize((120, 80))
    expected = transforms.CenterCrop(32)(transforms.Resize(40)(image))
    np.testing.assert_allclose(model.preprocessing.pixels(image), np.array(expected), atol=1)
    values = explainer_of(model)(model, image).heatmap().values
    assert values.shape == (40, 60)
    assert values[4:36, 14:46].sum() == pytest.approx(values.sum())


def test_a_run_files_code_runs_only_with_consent(tmp_path, command, refusal, monkeypatch, home):
    mark = tmp_path / "ran"
    text = f"from torch import nn\ndef net():\n    open({str(mark)!r}, 'w').close()  # \x1b[2J\n"
    (tmp_path / "net.py").write_text(
        f"{text}    return nn.Sequential(nn.Flatten(), nn.Linear(3072, 2))"
    )
    command("add", f"{tmp_path}/net.py:net", "--name", "mine", "--input", "3x32x32")
    command("export", "mine", "--format", "run", "--out", tmp_path / "mine.convscope")
    mark.unlink()
    monkeypatch.setenv("CONVSCOPE_HOME", str(tmp_path / "receiver"))

    shown = refusal("import", tmp_path / "mine.convscope")
    assert "def net():" in shown and "--trust-code" in shown and "\x1b" not in shown
    with pytest.raises(InputError, match="never runs"):
        convscope.import_run(
            tmp_path / "mine.convscope", trust_code=True, workspace=Visitor(home, "v", Quota())
        )
    assert not mark.exists()

    for _ in range(2):
        assert command("import", tmp_path / "mine.convscope", "--trust-code")[0]["id"] == "mine"
    assert command("predict", "mine", PHOTO)


def test_a_visitor_adds_weights_and_no_code(home, tmp_path):
    content = BytesIO()
    torch.save(timm.create_model("test_resnet", num_classes=3).state_dict(), content)
    uploads = {"best.pt": content.getvalue(), "net.py": b"raise SystemExit"}
    options = AddOptions(name="mine", weights="best.pt")
    with Session(Visitor(home, "first", Quota())) as session:
        for source, weights, message in [
            ("net.py:Net", "best.pt", "never runs"),
            (str(tmp_path / "net.onnx"), None, "none of its own files"),
            ("timm:test_resnet", tmp_path / "best.pt", "none of its own files"),
        ]:
            with pytest.raises(InputError, match=message):
                adding.add_uploaded(session, source, AddOptions(name="x", weights=weights), uploads)
        run = adding.add_uploaded(session, "timm:test_resnet", options, uploads)
        file = BytesIO(run_bytes(session.workspace, run))
        assert import_upload(session, file, "mine.convscope") == run
    with Session(Visitor(home, "second", Quota(disk_gb=0.001))) as session:
        assert session.workspace.runs.find("mine") is None
        with pytest.raises(InputError, match="quota"):
            adding.add_uploaded(session, "timm:test_resnet", options, uploads)


def test_it_outlives_a_lost_database(add, home):
    run, _ = add("Viewing")
    (home / DATABASE).write_bytes(b"")
    assert Workspace(home).runs.get("mine") == run
