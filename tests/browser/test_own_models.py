from pathlib import Path

import torch
from playwright.sync_api import expect

from convscope.workspace import Workspace
from convscope.workspace.run_file import run_bytes
from tests.models import networks


def test_a_model_is_added_checked_explained_removed_and_imported(app, server, tmp_path):
    torch.save(networks.Digits().state_dict(), tmp_path / "digits.pt")
    app.open("inspect").click("Add your own model")
    dialog = app.page.get_by_role("dialog")
    dialog.locator('input[type="file"]').first.set_input_files(Path(networks.__file__))
    app.settle().select("Class or function", "networks.py:Viewing")
    dialog.locator('input[type="file"]').last.set_input_files(tmp_path / "digits.pt")
    app.settle().press("Add").sees("does not fit the network")
    app.select("Class or function", "networks.py:Digits").press("Add").sees("Digits is added")
    app.sees("1×28×28 (assumed)").click("Check the preprocessing").sees("images right")
    app.press("Done").sees("About this model")
    expect(dialog).to_have_count(0)
    for page in ("explain", "compress", "compare"):
        app.go(page)
        assert not app.page.get_by_test_id("stAlertContentError").all_inner_texts()

    workspace = Workspace(server.home)
    (tmp_path / "digits.convscope").write_bytes(run_bytes(workspace, workspace.runs.get("Digits")))
    app.go("inspect").click("About this model").click("Remove it")
    assert workspace.runs.find("Digits") is None

    app.go("train").click("Export", role="tab").upload(tmp_path / "digits.convscope")
    app.sees("None of it has run").sees("class Digits")
    assert workspace.runs.find("Digits") is None
    app.click("Trust this code and import").sees("Imported Digits")
