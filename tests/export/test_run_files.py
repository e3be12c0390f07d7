import json
from io import BytesIO
from zipfile import ZipFile

import pytest
import safetensors.torch
import torch

import convscope
from convscope import cli
from convscope.api.exporting import import_upload
from convscope.api.session import Session
from convscope.errors import InputError
from convscope.workspace import Workspace, run_file
from convscope.workspace.run import BLUEPRINT, WEIGHTS
from convscope.workspace.run_file import MANIFEST
from convscope.workspace.runs import RECORD_FILE
from tests.data.pictures import class_files, write_zip


@pytest.fixture(scope="module")
def sent(tmp_path_factory):
    """A run on the sender's own images, with its workspace, its file and those images."""
    folder = tmp_path_factory.mktemp("sender")
    sender = Workspace(folder / "home")
    data = write_zip(folder / "pets.zip", class_files({"é": 15, "猫": 15}, (32, 32)))
    (run,) = convscope.train("tiny-plain", data, epochs=2, workspace=sender)
    return run, sender, convscope.export_model(run, "run", folder / "a.run", workspace=sender), data


@pytest.fixture
def files(sent):
    with ZipFile(sent[2]) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edited(content, change):
    value = json.loads(content)
    change(value)
    return json.dumps(value)


def test_a_run_arrives_whole_and_once(sent, workspace):
    run, sender, file, _ = sent
    assert cli.run(["import", str(file)]) == 0
    arrived = convscope.import_run(file)
    assert arrived == run.model_copy(update={"data_reference": "pets"})
    assert [own for own in workspace.runs.all() if not own.shipped] == [arrived]
    assert workspace.runs.curve(run.id) == sender.runs.curve(run.id) != ()
    for path in sender.runs.path(run.id).iterdir():
        if path.name != RECORD_FILE:
            assert workspace.runs.read(run.id, path.name) == path.read_bytes()


def test_it_gives_away_no_path(sent, files):
    assert not any(sent[3].parent.name.encode() in content for content in files.values())


def test_it_is_reviewed_once_the_same_images_are_there_under_any_name(sent):
    run = convscope.import_run(sent[2])
    with pytest.raises(InputError, match="not in this workspace"):
        convscope.review_run(run)
    convscope.keep_data(sent[3], "another name")
    assert convscope.review_run(run).right.mean() == pytest.approx(run.test_accuracy)


@pytest.mark.parametrize("claimed", ["../../escape", "tiny-plain@cifar10", "tiny-plain"])
def test_its_ids_paths_and_costs_are_not_trusted(sent, files, tmp_path, workspace, claimed):
    lies = {"id": claimed, "shipped": True, "macs": 1, "data": "/tmp", "data_reference": "/tmp"}
    files[MANIFEST] = edited(files[MANIFEST], lambda manifest: manifest["run"].update(lies))
    run = convscope.import_run(write_zip(tmp_path / "a.run", files))
    assert run_file.RUN_ID.fullmatch(run.id) and not run.shipped
    assert run.macs == sent[0].macs and not workspace.data.is_at_hand(run.data_reference)


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        (MANIFEST, lambda value: value.update(format=2), "reads format 1, not `2`"),
        (MANIFEST, lambda value: value["run"].update(status="queued"), "not finished"),
        (MANIFEST, lambda value: value["run"].update(test_accuracy=7), "`test_accuracy`"),
        (BLUEPRINT, lambda value: value.update(source="os;:resnet18"), "neither an architecture"),
        (BLUEPRINT, lambda value: value.update(source="timm:hf-hub:a/b"), "has no network"),
        (BLUEPRINT, lambda value: value.update(labels=["one"]), "not those of the network"),
        (WEIGHTS, b"not weights", "weights are damaged"),
        (WEIGHTS, safetensors.torch.save({"a": torch.zeros(1)}), "do not fit"),
        ("../outside.json", b"{}", "no part of a run"),
        ("redundancy.json", b"{", "damaged"),
    ],
)
def test_a_bad_file_is_refused_and_leaves_nothing(files, tmp_path, workspace, name, change, reason):
    files[name] = edited(files[name], change) if callable(change) else change
    with pytest.raises(InputError, match=f"`a.run` cannot be imported.*{reason}"):
        convscope.import_run(write_zip(tmp_path / "a.run", files))
    assert all(run.shipped for run in workspace.runs.all())
    assert not (workspace.folder / "runs").exists()


def test_other_files_and_oversized_ones_are_refused(sent, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="not a run file"):
        convscope.import_run(sent[3])
    with pytest.raises(InputError, match="no such file"):
        convscope.import_run(tmp_path / "gone")
    monkeypatch.setattr(run_file, "MAX_WEIGHT_BYTES", 1000)
    with pytest.raises(InputError, match="past the limit"):
        convscope.import_run(sent[2])


def test_an_upload_is_checked_in_a_worker(sent, files, tmp_path):
    misfit = files | {WEIGHTS: safetensors.torch.save({"a": torch.zeros(1)})}
    with Session() as session:
        with pytest.raises(InputError, match=r"`b` cannot be imported.*do not fit"):
            import_upload(session, BytesIO(write_zip(tmp_path / "b", misfit).read_bytes()), "b")
        assert import_upload(session, BytesIO(sent[2].read_bytes()), "a").id == sent[0].id


def test_exported_weights_replace_only_those_of_the_export_that_is_named(tmp_path):
    out, weights = tmp_path / "model.py", tmp_path / "model.safetensors"
    own = safetensors.torch.save({"mine": torch.zeros(1)})
    weights.write_bytes(own)
    with pytest.raises(InputError, match=r"would replace `.*model\.safetensors`"):
        convscope.export_model("tiny-plain", "python", out)
    assert weights.read_bytes() == own and not out.exists()
    weights.unlink()
    for name in ("tiny-plain", "tiny-se"):
        assert convscope.export_files(name, "python", out) == [out, weights]
    with pytest.raises(InputError, match="would replace"):
        convscope.export_model("tiny-plain", "python", tmp_path / "model.txt")
    weights.write_bytes(own)  # as after training it further
    with pytest.raises(InputError, match="would replace"):
        convscope.export_model("tiny-se", "python", out)
