"""The example notebook runs in a real kernel."""

import os

import nbformat
from nbclient import NotebookClient

from convscope.workspace.run import Kind
from tests.interfaces.manual import ROOT, examples

EXAMPLE = ROOT / "examples" / "tour.ipynb"
PLOTLY = "application/vnd.plotly.v1+json"


class WatchingClient(NotebookClient):
    """Keeps what was shown on the way, which a saved notebook no longer has."""

    shown = ""

    def process_message(self, msg, cell, cell_index):
        self.shown += msg["content"].get("data", {}).get("text/html", "")
        return super().process_message(msg, cell, cell_index)


def test_it_ships_without_outputs():
    assert not any(cell.get("outputs") for cell in nbformat.read(EXAMPLE, 4).cells)


def test_it_runs_and_every_result_is_drawn(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("PLOTLY_RENDERER", raising=False)
    notebook = nbformat.read(EXAMPLE, 4)
    client = WatchingClient(notebook, resources={"metadata": {"path": tmp_path}})
    client.execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.output_type == "stream"] == []
    assert all({"text/html", PLOTLY} & output.data.keys() for output in outputs)
    assert sum(PLOTLY in output.data for output in outputs) == 4
    assert "<progress" in client.shown and "<progress" not in nbformat.writes(notebook)
    own = (run for run in workspace.runs.of_kind(Kind.TRAIN) if not run.shipped)
    mine, plain = sorted(own, key=lambda run: run.name)
    assert (mine.name, mine.budget) == ("SmallNet", plain.budget)
    assert mine.test_accuracy > 0.8


def test_the_manuals_example_runs():
    (code,) = examples(ROOT / "docs" / "notebooks.md", "python")
    names = {}
    exec(code, names)
    assert names["model"].labels == ("cat", "dog")
