import runpy
import subprocess
import sys

import pytest
import torch

from convscope import cli, from_yaml
from convscope.architecture import gallery


def test_summary(command):
    found = command("summary", "lenet5")
    assert (found["params"], found["macs"]) == (61_706, 416_520)
    assert sum(layer["macs"] for layer in found["layers"]) == found["macs"]
    other = command("summary", "tiny-plain", "--input", "1x64x64", "--classes", 3)
    assert [other["layers"][i]["shape"] for i in (0, -1)] == [[16, 64, 64], [3]]
    assert command("summary", "tiny-plain@fashion-mini")["input"] == [1, 28, 28]


def test_data(command):
    found = command("data", "fashion-mini")
    assert (len(found["classes"]), found["counts"]["test"], found["skipped"]) == (10, 2000, [])


def test_train_list_compare_rename_and_delete(command, small_data, tmp_path):
    trained = command(
        "train", "tiny-plain", "--vary", "swap:conv=ghost", "--data", small_data, "--epochs", 0.5,
        "--seeds", 2, "--set", "smoothing=0.2",
    )  # fmt: skip
    assert [run["model"] for run in trained] == ["tiny-plain", "tiny-plain ghost"] * 2
    listed = command("runs")[:4]
    assert listed == trained[::-1]
    for run in listed:
        assert run["status"] == "finished" and run["recipe"]["smoothing"] == 0.2
        assert 0 <= run["test_accuracy"] <= 1 and run["train_seconds"] > 0 and run["macs"] > 0
    rows = command("compare", "--out", tmp_path / "table.tex")
    assert [row["seeds"] for row in rows] == [2, 2]
    assert "tiny-plain ghost" in (tmp_path / "table.tex").read_text()
    assert command("rename", listed[0]["id"], "mine")[0]["name"] == "mine"
    command("delete", listed[0]["id"])
    assert command("runs")[0] == listed[1]


def test_export(command, tmp_path):
    command("export", "tiny-se", "--format", "yaml", "--out", tmp_path / "net.yaml")
    assert from_yaml((tmp_path / "net.yaml").read_bytes()) == gallery.load("tiny-se")
    command("export", tmp_path / "net.yaml", "--format", "python", "--out", tmp_path / "net.py")
    assert runpy.run_path(tmp_path / "net.py")["build"]()(torch.zeros(2, 3, 32, 32)).shape == (
        2,
        10,
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("summary tiny-residaul", "Did you mean `tiny-residual`"),
        ("summary missing.yaml", "no file `missing.yaml`"),
        ("summary broken.yaml", "`broken.yaml`: Line 1"),
        ("summary tiny-plain --input 3x32", "channels, height and width"),
        ("summary tiny-plain --classes 0", "from 1 to"),
        ("summary", "required: MODEL"),
        ("data cifar", "Did you mean `cifar10`"),
        ("train tiny-plain --data nowhere/at/all", "no data set"),
        ("train tiny-plain --epochs -1", "`epochs` is not valid"),
        ("train tiny-plain --seeds 0", "from 1 to 1000 runs"),
        ("train tiny-plain --recipe quick", "no recipe `quick`"),
        ("explain tiny-plain broken.yaml", "not an image"),
        ("resume r0", "no run `r0`"),
        ("export timm:resnet18 --format yaml --out x", "not made of our blocks"),
        ("compare --out table.pdf", "must end in"),
        ("--disk-quota 1", "Only a shared server has quotas"),
        ("--port 70000", "cannot be used"),
    ],
)
def test_bad_input_ends_with_status_2_and_one_message(
    arguments, expected, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.yaml").write_text("layers: [{block: cnv}]")
    assert cli.run(arguments.split()) == 2
    output = capsys.readouterr()
    assert output.out == "" and output.err.count("\n") == 1 and expected in output.err


def test_listing_runs_does_not_wait_for_pytorch():
    code = "import sys, convscope.cli as c; c.run(['runs']); assert 'torch' not in sys.modules"
    assert b"tiny-pdconv@cifar10" in subprocess.check_output([sys.executable, "-c", code])


def test_a_reader_that_has_seen_enough_is_no_error():
    command = [sys.executable, "-m", "convscope", "runs"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
