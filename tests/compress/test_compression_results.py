"""Each figure belongs to its own model, and each ratio to the right pair of runs."""

import json
import zlib

import pytest
import torch

import convscope
from convscope import cli, from_yaml
from convscope.analysis.latency import Timing
from convscope.api.requests import ExtendRequest, TrainRequest
from convscope.compress.methods.channels import ChannelPruning, prune_channels
from convscope.jobs.protocol import Orders
from convscope.jobs.timing import Latency, LatencyJob
from convscope.recipe import make_recipe
from convscope.studies.compression import Outcome, training_text
from convscope.workspace.lookup import blueprint_of, find_model
from convscope.workspace.run import WEIGHTS
from tests.compress.conftest import NETWORK
from tests.compress.making import add, compress, work
from tests.data.pictures import class_files, write_zip


def lasting(milliseconds):
    return Timing(median_ms=milliseconds, low_ms=milliseconds, high_ms=milliseconds)


def timed(lab, run):
    job = LatencyJob(blueprint_of(lab, run), True, lab.runs.read(run.id, WEIGHTS))
    (file,) = job.events(Orders)
    return Latency.model_validate_json(file.content)


@pytest.fixture
def timed_calls(monkeypatch):
    """In place of ONNX Runtime's stopwatch: it keeps each call that would have been timed."""
    calls = []

    def keep(call, seconds):
        calls.append(call)
        return lasting(len(calls))

    monkeypatch.setattr("convscope.jobs.timing.time_calls", keep)
    return calls


@pytest.mark.parametrize("which", ["parent", "reshaped", "int8"])
def test_what_is_timed_and_sized_is_the_runs_own_model(lab, which, request, timed_calls, tmp_path):
    run = request.getfixturevalue(which)
    latency = timed(lab, run)
    (call,) = timed_calls
    (image,) = call.args[1].values()
    expected = find_model(lab, run).logits(torch.from_numpy(image))
    torch.testing.assert_close(torch.from_numpy(call()[0]), expected, atol=1e-3, rtol=1e-3)
    content = convscope.export_model(run, "onnx", tmp_path / "a.onnx", workspace=lab).read_bytes()
    assert latency.file_bytes == len(content)
    assert latency.zipped_bytes == pytest.approx(len(zlib.compress(content)), rel=0.001)


def test_the_command_divides_by_the_parent_and_then_by_the_original(
    lab, parent, reshaped, int8, monkeypatch, capsys
):
    figures = [(parent, 6.0, 8000), (reshaped, 3.0, 4000), (int8, 2.0, 500)]
    latencies = {
        run.structure: Latency(onnx=lasting(ms), file_bytes=10**6, zipped_bytes=zipped)
        for run, ms, zipped in figures
    }
    monkeypatch.setattr("convscope.studies.compression.known_latencies", lambda _: latencies)
    monkeypatch.setattr(convscope, "compress_run", lambda *_, **__: int8)
    monkeypatch.setenv("CONVSCOPE_HOME", str(lab.folder))
    assert cli.run(["compress", reshaped.id, "--int8", "--json"]) == 0
    told = json.loads(capsys.readouterr().out)
    original = told["original"]
    assert [each["id"] for each in (original["run"], told["parent"])] == [parent.id, reshaped.id]
    assert (told["parent"]["latency_ms"], told["run"]["latency_ms"]) == (3, 2)
    assert (told["faster"], told["smaller_zipped"], told["same_budget"]) == (1.5, 8, True)
    assert (original["faster"], original["smaller_zipped"], original["same_budget"]) == (
        3,
        16,
        False,
    )
    assert told["smaller"] == reshaped.file_bytes / int8.file_bytes
    assert told["accuracy_change"] == pytest.approx(int8.test_score - reshaped.test_score)

    assert cli.run(["compress", reshaped.id, "--int8"]) == 0
    *_, against_parent, against_original, training = capsys.readouterr().out.splitlines()
    assert "1.5× faster" in against_parent and "epochs" not in against_parent
    assert "3× faster" in against_original
    assert against_original.endswith("after 6 epochs + 3 epochs against 6 epochs.")
    assert training == "This step did not train."


def test_the_default_command_sizes_both_models(lab, parent, monkeypatch, capsys):
    monkeypatch.setenv("CONVSCOPE_HOME", str(lab.folder))
    assert cli.run(["compress", parent.id, "--epochs", "0.5", "--json"]) == 0
    told = json.loads(capsys.readouterr().out)
    assert told["run"]["name"] == "small (40 % of channels pruned, INT8)"
    assert (told["run"]["budget"], "original" in told) == ("6 epochs + 0.5 epochs", False)
    assert told["smaller"] == told["parent"]["file_bytes"] / told["run"]["file_bytes"] > 3
    assert told["smaller_zipped"] > 3


def test_weight_pruning_leads_with_its_zipped_size(lab, parent, timed_calls):
    sparse = compress(lab, parent, weights=0.9, epochs=0)
    before, after = (Outcome(run, timed(lab, run)) for run in (parent, sparse))
    assert after.zips_smaller_than(before) > 3
    assert "× smaller zipped (same size unzipped), same speed" in after.against(before)


def test_a_result_states_its_training_and_meets_its_control(lab, parent, reshaped):
    text = training_text(lab, reshaped)
    assert text.startswith("This step's recipe: fast, 3 epochs, ")
    assert f"batch {reshaped.recipe.batch}," in text and reshaped.recipe.batch < 240
    assert text.endswith("Its accuracy cannot be judged without the fair control.")
    (extension,) = ExtendRequest(parent, 3).plan(lab)
    gap = 100 * (reshaped.test_score - work(lab, add(lab, extension)).test_score)
    assert f"3 epochs more: {gap:+z.1f} points" in training_text(lab, reshaped)


def test_a_method_may_revise_its_plan_once_it_sees_the_weights(lab, parent, monkeypatch):
    def prune_more(_method, network, _planned, inputs):
        revised = ChannelPruning(channels=0.75).plan(inputs.blueprint, inputs.blueprint)
        prune_channels(network, inputs.blueprint, revised, inputs.batches)
        return revised

    monkeypatch.setattr(ChannelPruning, "apply", prune_more)
    run = compress(lab, parent, channels=0.25, epochs=0.2)
    model = find_model(lab, run)
    assert model.blueprint.transforms[0].share == 0.75
    assert run.structure == model.blueprint.structure
    assert run.params == sum(weight.numel() for weight in model.module.parameters())


def test_a_result_is_scored_on_the_images_that_its_parent_was(workspace, tmp_path):
    files = class_files({"cat": 12, "dog": 12})
    fresh = class_files({"cat": 16, "dog": 16})
    split = {f"train/{name}": content for name, content in files.items()}
    split |= {f"test/{name}": content for name, content in list(fresh.items())[8:24]}
    write_zip(tmp_path / "leaky.zip", split)
    request = TrainRequest([from_yaml(NETWORK)], str(tmp_path / "leaky.zip"), make_recipe(epochs=1))
    parent = work(workspace, add(workspace, *request.plan(workspace)))
    whole = len(workspace.data.load(parent.data_reference).splits["test"])
    assert (
        compress(workspace, parent, weights=0.5, epochs=0).test_images == parent.test_images < whole
    )
    workspace.runs.update(parent.id, {"test_images": whole})  # as release 0.2.0 scored it
    assert compress(workspace, parent, weights=0.5, epochs=0).test_images == whole
