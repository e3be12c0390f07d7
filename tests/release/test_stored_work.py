"""What users of release 0.2.0 have stored opens whole, with the values that the release gave."""

import json

import pytest

import convscope
from tests.release.conftest import STORED, VALUES
from tests.release.make_fixtures import first_outputs

IDS = VALUES["ids"]
RECORDS = {record["id"]: record for record in VALUES["runs"]}
FINISHED = [kind for kind, run_id in IDS.items() if run_id in VALUES["outputs"]]


def shaped_like(old, new):
    """Returns `new` without the keys that were added since `old`, at any depth."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: shaped_like(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(shaped_like, old, new))
    return new


def assert_kept(old, new):
    assert shaped_like(old, new) == old


def test_runs_are_listed_with_every_key_and_value(released, command):
    assert_kept(VALUES["runs"], [run for run in command("runs") if not run["shipped"]])
    assert {id: len(released.runs.curve(id)) for id in RECORDS} == VALUES["curve_lengths"]


@pytest.mark.parametrize("kind", FINISHED)
def test_a_finished_run_computes_what_it_did(released, kind):
    run, record = released.runs.get(IDS[kind]), RECORDS[IDS[kind]]
    tolerance = 0.2 if kind == "int8" else 1e-4  # INT8 kernels differ between processors
    assert first_outputs(released, run) == pytest.approx(VALUES["outputs"][run.id], abs=tolerance)
    assert convscope.load_model(run.id).blueprint.structure == record["structure"]
    summary = convscope.summarise(run.id)
    assert (summary.params, summary.macs) == (record["params"], record["macs"])


@pytest.mark.parametrize("name", VALUES["data"])
def test_a_kept_data_set_has_its_classes_splits_and_fingerprint(released, command, name):
    assert_kept(VALUES["data"][name], command("data", name))


def test_the_saved_network_the_draft_and_the_link_are_the_same_networks(released):
    network = convscope.from_yaml(VALUES["network"])
    assert convscope.load_architecture("little") == network
    assert convscope.read_link(VALUES["link"]).network == network
    assert convscope.load_architecture(VALUES["link"]) == network
    draft = convscope.Architecture.from_data(json.loads(released.choices.get("network")))
    assert draft == convscope.from_yaml(VALUES["draft"])


def test_the_searches_and_the_policy_have_all_that_they_found(released, command):
    assert_kept(VALUES["search"], command("trials", VALUES["search"]["id"]))
    assert_kept(VALUES["policy_search"], command("policy", "report", VALUES["policy_search"]["id"]))
    assert_kept(VALUES["policy"], command("policy", "show", "mine"))


def test_old_runs_are_compared_and_reviewed(released, command):
    assert command("compare", IDS["finished"], IDS["channels"], IDS["int8"])
    assert command("review", IDS["finished"]) and command("review", IDS["detector"])
    compressed = {IDS[kind] for kind in ("channels", "low rank", "sparse", "distilled", "int8")}
    assert compressed <= {one.run.id for one in convscope.compression_results(IDS["finished"])}


def test_the_run_file_imports_into_an_empty_workspace(command, workspace, tmp_path):
    (imported,) = command("import", STORED / "run.convscope")
    assert_kept(RECORDS[IDS["channels"]], imported)
    exported = convscope.export_model(imported["id"], "run", tmp_path / "again.convscope")
    assert convscope.import_run(exported).id == imported["id"]
    assert len(workspace.runs.curve(imported["id"])) == VALUES["curve_lengths"][imported["id"]]


@pytest.mark.parametrize("kind", ["stopped", "stopped compression"])
def test_a_stopped_run_goes_on_from_its_checkpoint(released, command, kind):
    assert RECORDS[IDS[kind]]["status"] == "stopped"
    before = released.runs.curve(IDS[kind])
    (run,) = command("resume", IDS[kind])
    assert run["status"] == "finished" and run["test_accuracy"] > 0.9
    after = released.runs.curve(IDS[kind])
    assert len(after) > len(before) > 0 and after[: len(before) - 1] == before[:-1]


def test_a_finished_run_is_extended(released, command):
    (child,) = command("extend", IDS["finished"], "--epochs", 1)
    assert (child["status"], child["parent"]) == ("finished", IDS["finished"])
