"""Damage to a workspace stays local. The workspace is one with every kind of run."""

import os
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

import convscope
from convscope.files import new_folder, write_atomically
from convscope.workspace import Status, Workspace
from convscope.workspace.database import DATABASE
from convscope.workspace.run import BLUEPRINT, CHECKPOINT, WEIGHTS
from tests.release.conftest import STORED, VALUES
from tests.release.make_fixtures import first_outputs

IDS = VALUES["ids"]
DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "overwritten": lambda path: path.write_bytes(b"?" * 9999),
    "zeroed": lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size)),
}


def contents(workspace):
    runs = workspace.runs.all()
    curves = [workspace.runs.curve(run.id) for run in runs]
    searches = [search.as_data() for search in convscope.list_searches(workspace=workspace)]
    return runs, curves, searches, workspace.networks.all(), workspace.policies.all()


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_is_rebuilt_whole_and_the_user_is_told(released, home, caplog, damage):
    released.runs.rename(IDS["finished"], "renamed")
    released.runs.delete(IDS["extended"])
    released.networks.put("later", VALUES["draft"])
    before = contents(released)
    DAMAGE[damage](home / DATABASE)
    damaged = (home / DATABASE).read_bytes() if damage != "missing" else b""
    with ThreadPoolExecutor(2) as pool:  # one that is open, and one that is opened now
        both = [pool.submit(contents, released), pool.submit(lambda: contents(Workspace(home)))]
    assert [one.result() for one in both] == [before, before]
    assert [path.read_bytes() for path in home.glob("*.damaged-*")] == [damaged] * bool(damaged)
    (notice,) = released.notices.all().values()
    assert "has been rebuilt" in notice and caplog.text.count(notice) == 1


def test_a_new_workspace_has_nothing_to_tell(workspace, caplog):
    assert not workspace.notices.all() and not caplog.get_records("setup")


def test_a_run_that_was_going_is_interrupted_by_a_rebuild(released, home):
    with released.runs.ownership() as owner:
        released.runs.update(IDS["stopped"], {"status": Status.RUNNING}, owner=owner)
        DAMAGE["empty"](home / DATABASE)
        assert IDS["stopped"] in released.runs.stopping()
        assert released.runs.get(IDS["stopped"]).status is Status.INTERRUPTED


def test_a_garbled_record_is_read_from_its_folder(released, home):
    before = released.runs.all()
    with closing(sqlite3.connect(home / DATABASE)) as connection, connection:
        connection.execute("UPDATE runs SET record = '{' WHERE id = ?", (IDS["finished"],))
    assert released.runs.all() == before


def test_folders_without_records_are_listed_with_what_can_be_read_of_the_database(home, command):
    shutil.unpack_archive(STORED / "workspace.zip", home)
    DAMAGE["truncated"](home / DATABASE)
    listed = {run["id"]: run for run in command("runs")}
    scores = [listed[run["id"]]["test_images"] == run["test_images"] for run in VALUES["runs"]]
    assert any(scores) and not all(scores)


def test_folders_without_records_keep_their_models(home, command, refusal, tmp_path):
    shutil.unpack_archive(STORED / "workspace.zip", home)
    DAMAGE["empty"](home / DATABASE)
    workspace, run_id = Workspace(home), IDS["channels"]
    run = workspace.runs.get(run_id)
    assert (run.status, run.test_score) == (Status.FINISHED, None) and "lost" in run.note
    outputs = first_outputs(workspace, run.model_copy(update={"data": "colours"}))
    assert outputs == pytest.approx(VALUES["outputs"][run_id], abs=1e-4)
    assert set(IDS.values()) <= {run["id"] for run in command("runs")}
    command("export", run_id, "--format", "python", "--out", tmp_path / "a.py")
    assert "was lost" in refusal("export", run_id, "--format", "run", "--out", tmp_path / "a")
    for use in (["review"], ["compress"], ["extend", "--epochs", 1], ["compare"]):
        assert refusal(*use, run_id)


@pytest.mark.parametrize("name", [WEIGHTS, BLUEPRINT])
@pytest.mark.parametrize("damage", ["truncated", "missing"])
def test_every_use_of_a_damaged_run_names_the_file(released, refusal, tmp_path, name, damage):
    run_id, out = IDS["finished"], tmp_path / "out"
    DAMAGE[damage](released.runs.path(run_id, name))
    for use in (
        *(["export", run_id, "--format", kind, "--out", out] for kind in ("run", "python", "onnx")),
        ["review", run_id],
        ["redundancy", run_id],
        ["compress", run_id],
        ["extend", run_id, "--epochs", 1],
        ["train", run_id, "--data", "colours", "--recipe", "fine-tune"],
    ):
        assert f"`{name}` of the run `{run_id}` is" in refusal(*use), use
    assert not out.exists()
    released.runs.delete(run_id)


def test_what_a_killed_owner_left_half_written_is_removed(released):
    released.runs.update(IDS["stopped"], {"status": Status.RUNNING}, owner="dead")
    scratch = released.runs.path(IDS["stopped"], ".a.partial")
    scratch.touch()
    assert released.runs.get(IDS["stopped"]).status is Status.INTERRUPTED and not scratch.exists()


def test_a_run_file_brings_back_a_run_whose_weights_are_damaged(released):
    DAMAGE["truncated"](released.runs.path(IDS["channels"], WEIGHTS))
    assert convscope.load_model(convscope.import_run(STORED / "run.convscope")).trained


def test_a_damaged_checkpoint_costs_only_the_progress(released):
    DAMAGE["truncated"](released.runs.path(IDS["stopped"], CHECKPOINT))
    (failed,) = convscope.resume(IDS["stopped"])
    assert failed.status is Status.FAILED and "start from the beginning" in failed.note
    assert released.runs.read(failed.id, CHECKPOINT) is None


@contextmanager
def read_only(folder):
    """By permissions or, since root ignores those, by a mount."""
    if os.geteuid():
        commands = ["chmod", "-R", "a-w", folder], ["chmod", "-R", "u+w", folder]
    else:
        commands = ["mount", "--bind", "-o", "ro", folder, folder], ["umount", "--lazy", folder]
    if subprocess.run(commands[0], capture_output=True).returncode:
        pytest.skip("a folder cannot be made read-only here")
    try:
        yield
    finally:
        subprocess.run(commands[1], check=True)


@pytest.mark.skipif(os.name != "posix", reason="it needs chmod or mount")
def test_a_read_only_workspace_can_be_read_and_refuses_changes(
    released, home, command, refusal, small_data
):
    run_id = IDS["finished"]
    released.runs.update(IDS["stopped"], {"status": Status.RUNNING}, owner="dead")
    with read_only(home):
        statuses = {run["id"]: run["status"] for run in command("runs")}
        assert statuses[IDS["stopped"]] == "interrupted" and command("review", run_id)
        for use in (
            ["rename", run_id, "a"],
            ["delete", run_id],
            ["train", "little", "--data", "colours"],
            ["compress", run_id],
            ["data", small_data],
            ["data", small_data, "--keep", "a"],
            ["data", "colours", "--delete"],
            ["policy", "delete", "mine"],
            ["code"],
            ["export", "little", "--format", "yaml", "--out", home / "a.yaml"],
        ):
            message = refusal(*use)
            assert "Make it writable" in message and "Errno" not in message, use
        with pytest.raises(convscope.InputError, match="Make it writable"):
            Workspace(home / "new")


def test_files_reach_the_disk_before_their_names_do(tmp_path, monkeypatch):
    synced = {}
    file, folder = tmp_path / "a" / "file", tmp_path / "a" / "folder"

    def note(descriptor):
        synced[os.fstat(descriptor).st_ino] = file.exists(), folder.exists()

    monkeypatch.setattr(os, "fsync", note)
    write_atomically(file, b"a")
    with new_folder(folder) as scratch:
        (scratch / "inner").mkdir()
        (scratch / "inner" / "b").write_bytes(b"b")
    assert synced[file.stat().st_ino] == (False, False)
    assert synced[(folder / "inner" / "b").stat().st_ino] == (True, False)
    assert synced[folder.stat().st_ino] == (True, False)
    assert synced[folder.parent.stat().st_ino] == (True, True)
