"""Runs of a user's block, in real workers, after its file has changed or gone."""

import json
import runpy
from zipfile import ZipFile

import numpy as np
import pytest
import torch
from PIL import Image

import convscope
from convscope.api.requests import TrainRequest
from convscope.api.session import Session
from convscope.blocks.own.stored import KEY
from convscope.errors import InputError
from convscope.quota import Quota
from convscope.recipe import make_recipe
from convscope.sharing.visitor import Visitor
from convscope.usercode.trust import UntrustedCodeError
from convscope.workspace import Status, Workspace
from convscope.workspace.run_file import MANIFEST, add_run_file
from tests.blocks.own import EDITED, FORWARD, GATED, NETWORK, VIEWING, line_of

IMAGES = torch.randn(2, 3, 32, 32, generator=torch.Generator().manual_seed(0))


@pytest.fixture
def train(small_data):
    def train(network=None, **options):
        network = network or convscope.from_yaml(NETWORK)
        (run,) = convscope.train(network, small_data, **{"epochs": 0.3} | options)
        return run

    return train


def finished(run):
    assert run.status is Status.FINISHED, run.note
    return run


def logits(run, **where):
    return convscope.load_model(run.id, **where).logits(IMAGES)


def test_a_run_keeps_its_version_of_a_block(folder, train, tmp_path):
    (folder / "gated.py").write_text(VIEWING)
    run = finished(train())
    (folder / "gated.py").write_text(EDITED)
    other = finished(train(seeds=[1]))
    assert [len(entry.runs) for entry in convscope.compare([run, other])] == [1, 1]

    (folder / "gated.py").unlink()
    assert finished(convscope.extend(run.id, 0.2)).structure == run.structure
    assert finished(train(run.id)).structure == run.structure
    smaller = finished(convscope.compress_run(run, channels=0.7, epochs=0.2))
    picture = Image.fromarray(np.random.randint(0, 255, (32, 32, 3), np.uint8))
    assert convscope.explain_image(run.id, picture, layer="gated1").heatmap is not None
    assert convscope.export_model(run, "onnx", tmp_path / "net.onnx").stat().st_size
    for each in (run, smaller):
        path = convscope.export_model(each, "python", tmp_path / f"{each.id}.py")
        assert FORWARD in path.read_text("utf-8")
        assert torch.allclose(runpy.run_path(str(path))["load"]()(IMAGES), logits(each), atol=1e-5)


def test_a_stopped_run_resumes_without_its_blocks_file(folder, workspace, small_data):
    request = TrainRequest(
        [convscope.from_yaml(NETWORK)], small_data, make_recipe("fast", epochs=2), [0]
    )
    with Session(workspace) as session:
        (run,) = session.submit(request)
        workspace.runs.stop(run.id)
        (run,) = session.wait([run])
    assert run.status is Status.STOPPED
    (folder / "gated.py").unlink()
    assert finished(convscope.resume(run.id)[0]).structure == run.structure


def test_a_scripts_block_reaches_the_warm_worker_in_each_version(train, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(GATED)
    runpy.run_path(str(script), run_name="__main__")
    finished(train())
    script = tmp_path / "changed.py"
    script.write_text(
        GATED.replace(FORWARD, f"assert not self.training or x.is_meta, 'new'; {FORWARD}")
    )
    runpy.run_path(str(script), run_name="__main__")
    assert "AssertionError: new" in train().note


def test_a_forward_that_fails_in_training_gives_its_line(folder, train):
    (folder / "gated.py").write_text(
        GATED.replace(FORWARD, "return values if x.is_meta else 1 / 0")
    )
    assert f"`gated.py`, line {line_of(GATED, FORWARD)}: ZeroDivisionError" in train().note


def test_a_search_keeps_a_block_that_only_its_marks_name(folder, small_data):
    plain = convscope.from_yaml(NETWORK.replace("gated", "conv").replace(", sharpness: 2", ""))
    marks = ["conv2.block=conv,gated", "conv2.sharpness=2,3"]
    search = convscope.search_networks(plain, small_data, marks=marks, method="grid", epochs=0.2)
    (folder / "gated.py").unlink()
    search = convscope.load_search(search.run.id)
    trial = next(t for t in search.record.trials if t.network and KEY in t.network)
    (run,) = convscope.train_trial(search, trial.number, seeds=1, epochs=0.2)
    assert finished(run).structure == trial.structure


def test_variants_can_name_it(folder):
    rules = ["swap:residual=gated"]
    _, swapped = convscope.make_variants("tiny-residual", rules)
    variants = convscope.make_variants(swapped, ["sweep:gated.sharpness=2,3"])
    assert len({variant.identity for variant in variants}) == 3


def test_a_run_file_runs_no_code_without_consent(folder, train, tmp_path):
    run = finished(train())
    file = convscope.export_model(run, "run", tmp_path / "run.convscope")
    visitor = Visitor(tmp_path / "server", "one", Quota())
    assert torch.equal(logits(add_run_file(visitor, file, "a"), workspace=visitor), logits(run))

    mark = tmp_path / "ran"
    with ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    blueprint = json.loads(members["blueprint.json"])
    code = blueprint["source"][KEY]
    code["gated"]["files"]["gated.py"] += f"open({str(mark)!r}, 'w').close()"
    manifest = json.loads(members[MANIFEST])
    manifest["run"]["settings"] = {"network": blueprint["source"]}
    receiver = Workspace(tmp_path / "receiver")
    for name, content in ((MANIFEST, manifest), ("blueprint.json", blueprint)):
        with ZipFile(file, "w") as archive:
            for member, text in (members | {name: json.dumps(content)}).items():
                archive.writestr(member, text)
        with pytest.raises(UntrustedCodeError, match=r"(?s)class GatedConv.*--trust-code"):
            convscope.import_run(file, workspace=receiver)
        with pytest.raises(InputError, match="never runs for a visitor"):
            add_run_file(visitor, file, "a", trust_code=True)
        assert not mark.exists()
    (folder / "gated.py").unlink()
    imported = convscope.import_run(file, trust_code=True, workspace=receiver)
    assert mark.exists() and torch.equal(logits(imported, workspace=receiver), logits(run))
