from contextlib import closing
from pathlib import Path

from convscope.api.networks import load_architecture
from convscope.architecture import to_yaml
from convscope.errors import InputError
from convscope.export.python import python_source
from convscope.files import write_atomically
from convscope.jobs.exporting import export_onnx
from convscope.jobs.local import LocalWorkers
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name, find_blueprint, find_model


def export_model(
    model: Name, format: str, out: str | Path, *, workspace: Workspace | None = None
) -> Path:
    """Writes `python`, `onnx` or `yaml`. ONNX has the trained weights, if there are any."""
    workspace = workspace or Workspace()
    if format == "yaml":
        content = to_yaml(load_architecture(model, workspace=workspace)).encode()
    elif format == "python":
        content = python_source(find_blueprint(workspace, model)).encode()
    elif format == "onnx":
        with closing(LocalWorkers()) as workers:
            content = export_onnx(workers, find_model(workspace, model, allow_untrained=True))
    else:
        raise InputError(f"The format must be python, onnx or yaml, not `{format}`.")
    write_atomically(Path(out), content)
    return Path(out)
