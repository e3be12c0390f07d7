from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import safetensors.torch
from safetensors import SafetensorError, safe_open

from convscope.api.inputs import described
from convscope.api.networks import load_architecture
from convscope.api.session import Session
from convscope.architecture import to_yaml
from convscope.errors import InputError
from convscope.export.figure import architecture_svg
from convscope.export.python import python_source
from convscope.files import write_atomically
from convscope.jobs.exporting import export_onnx
from convscope.jobs.protocol import Event, Orders
from convscope.jobs.workers.local import LocalWorkers
from convscope.model import Blueprint, Model, weights_of
from convscope.workspace import Run, Status, Workspace
from convscope.workspace.lookup import Name, find_blueprint, find_model, find_run, require_run
from convscope.workspace.run_file import add_run_file, check_model, run_bytes

# In the header of exported weights. A file that the user has saved over has lost it.
EXPORTED = {"exported_by": "convscope"}


def export_model(
    model: Name, format: str, out: str | Path, *, workspace: Workspace | None = None
) -> Path:
    """Writes `python`, `onnx`, `yaml`, `svg` or `run`.

    ONNX holds the trained weights, if there are any. For Python they go beside the file.
    """
    return export_files(model, format, out, workspace=workspace)[0]


def export_files(
    model: Name, format: str, out: str | Path, *, workspace: Workspace | None = None
) -> list[Path]:
    """As `export_model`, but returns every file that it wrote."""
    workspace = workspace or Workspace()
    out = Path(out).expanduser()
    if out.is_dir():
        raise InputError(f"`{out}` is a folder. Give the name of a file.")
    model = described(model)
    if format == "python":
        files = _python_files(workspace, model, out)
    elif format == "onnx":
        with closing(LocalWorkers()) as workers:
            files = {out: export_onnx(workers, find_model(workspace, model, allow_untrained=True))}
    elif format in ("yaml", "svg"):
        write = to_yaml if format == "yaml" else architecture_svg
        files = {out: write(load_architecture(model, workspace=workspace)).encode()}
    elif format == "run":
        files = {out: run_bytes(workspace, require_run(workspace, model))}
    else:
        raise InputError(f"The format must be python, onnx, yaml, svg or run, not `{format}`.")
    for path, content in files.items():
        write_atomically(path, content)
    return list(files)


def import_run(
    file: str | Path, *, trust_code: bool = False, workspace: Workspace | None = None
) -> Run:
    """Adds a run that was exported in the format `run`. Any code in it needs `trust_code`."""
    path = Path(file).expanduser()
    return add_run_file(workspace or Workspace(), path, path.name, trust_code=trust_code)


def import_upload(session: Session, file: BinaryIO, name: str, trust_code: bool = False) -> Run:
    """Adds an uploaded run file. Its model is tried in a worker, where a quota can end it."""

    def check(blueprint: Blueprint, weights: bytes) -> None:
        session.workers.files_from(CheckJob(blueprint, weights))

    return add_run_file(session.workspace, file, name, check, trust_code)


@dataclass(frozen=True)
class CheckJob:
    blueprint: Blueprint
    weights: bytes

    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]:
        check_model(self.blueprint, self.weights)
        yield from ()


def _python_files(workspace: Workspace, name: Name, out: Path) -> dict[Path, bytes]:
    weights = out.with_suffix(".safetensors")
    if weights == out:
        raise InputError(f"`{out.name}` is the name that the weights get. End it in `.py`.")
    trained = _trained_model(workspace, name)
    if trained is None:
        return {out: python_source(find_blueprint(workspace, name)).encode()}
    source = python_source(trained.blueprint).encode()
    content = safetensors.torch.save(weights_of(trained.module), EXPORTED)
    if weights.exists() and not _may_replace(weights, out, content):
        raise InputError(
            f"The weights would replace `{weights}`, which is not part of an earlier export to "
            f"`{out.name}`. Move that file, or export under another name."
        )
    return {out: source, weights: content}


def _trained_model(workspace: Workspace, name: Name) -> Model | None:
    """Returns None where no weights are at hand. A finished run's damaged ones are an error."""
    run = find_run(workspace, name)
    if run and run.status is Status.FINISHED:
        return find_model(workspace, run)
    with suppress(InputError):
        return find_model(workspace, name)
    return None


def _may_replace(weights: Path, out: Path, content: bytes) -> bool:
    """Whether the file is the other half of the export that `out` replaces, or would not change."""
    with suppress(OSError, SafetensorError), safe_open(weights, "numpy") as file:
        return file.metadata() == EXPORTED and (out.exists() or weights.read_bytes() == content)
    return False
