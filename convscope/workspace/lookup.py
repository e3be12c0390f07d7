"""What a model's name means: a run, a library, gallery or saved network, a link or a YAML file."""

import os
import threading
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from convscope import library
from convscope.architecture import Architecture, from_yaml, gallery
from convscope.architecture.links import is_link, read_link
from convscope.architecture.yaml_reader import MAX_BYTES
from convscope.data.dataset import DataSet
from convscope.errors import InputError, suggestion
from convscope.model import Blueprint, Model, Source
from convscope.workspace.affording import allow_download, require_affordable
from convscope.workspace.run import BLUEPRINT, WEIGHTS, Run, Status
from convscope.workspace.runs import shipped_runs
from convscope.workspace.workspace import Workspace

Name = str | Path | Architecture | Run
SHIPPED_ON = ("cifar10", "shapes-boxes")
_loading = threading.Lock()  # so that several visitors who ask at once share one copy


def find_source(workspace: Workspace, name: Name) -> Source:
    if isinstance(name, Architecture):
        return name
    if run := _as_run(workspace, name):
        return blueprint_of(workspace, run).require_described()
    text = str(name)
    if library.is_library_name(text):
        return library.check(text)
    if text in gallery.names():
        return gallery.load(text)
    if saved := workspace.networks.get(text):
        return from_yaml(saved)
    if is_link(text):
        return read_link(text).network
    # Unlike pathlib's, these two raise nothing for an unknown user or an overlong name.
    path = Path(os.path.expanduser(text))  # noqa: PTH111
    if workspace.takes_paths and os.path.isfile(path):  # noqa: PTH113
        try:
            with path.open("rb") as file:
                return from_yaml(file.read(MAX_BYTES + 1))
        except InputError as error:
            raise InputError(f"`{path.name}`: {error}") from None
    if Path(text).suffix or len(Path(text).parts) > 1:
        if workspace.takes_paths:
            raise InputError(f"There is no file `{text}`.")
        raise InputError(
            "A shared server opens none of its own files. Upload yours under File, on Build."
        )
    nearest = suggestion(text, [*gallery.names(), *workspace.networks.all()])
    raise InputError(f"There is no network or run `{text}`.{nearest}")


def find_blueprint(workspace: Workspace, name: Name) -> Blueprint:
    run = _as_run(workspace, name)
    return blueprint_of(workspace, run) if run else Blueprint.of(find_source(workspace, name))


def find_run(workspace: Workspace, name: Name) -> Run | None:
    """The run that holds a name's weights. For a gallery name it is one that ships."""
    ids = [f"{name}@{data}" for data in SHIPPED_ON] if isinstance(name, str) else []
    return _as_run(workspace, name) or next(filter(None, map(shipped_runs().get, ids)), None)


def find_model(workspace: Workspace, name: Name, *, allow_untrained: bool = False) -> Model:
    if run := find_run(workspace, name):
        require_finished(run)
        if not run.shipped:
            require_affordable(workspace, blueprint_of(workspace, run))
        with _loading:
            return _load_run(workspace.runs.path(run.id), run.created)
    source = find_source(workspace, name)
    if isinstance(source, str):
        allow_download(workspace, source)
        return _load_library(source)
    if not allow_untrained:
        raise InputError(f"`{source.name}` has no weights. Train it, and give the run's id.")
    require_affordable(workspace, blueprint := Blueprint.of(source))
    with _loading:
        return _load_untrained(blueprint)


def blueprint_of(workspace: Workspace, run: Run) -> Blueprint:
    return _read_blueprint(workspace.runs.path(run.id, BLUEPRINT).read_bytes())


def require_run(workspace: Workspace, name: Name) -> Run:
    """The finished run that a name stands for."""
    run = find_run(workspace, name) or workspace.runs.get(str(name))
    require_finished(run)
    return run


def require_finished(run: Run) -> None:
    if run.status is not Status.FINISHED:
        raise InputError(f"The run `{run.id}` is {run.status}, so it has no final weights.")


def data_of(workspace: Workspace, run: Run) -> DataSet | None:
    """The very images that a run learned from, under whatever name, if they are at hand."""
    store, labels = workspace.data, blueprint_of(workspace, run).labels
    for reference in filter(store.is_at_hand, (run.data_reference, *store.kept())):
        with suppress(InputError):  # a folder may have been emptied since
            data = store.load(reference)
            if data.outline.classes == labels and data.fingerprint == run.fingerprint:
                return data
    return None


def _as_run(workspace: Workspace, name: Name) -> Run | None:
    if isinstance(name, Run):
        return workspace.runs.get(name.id)
    return workspace.runs.find(name) if isinstance(name, str) else None


_read_blueprint = lru_cache(maxsize=256)(Blueprint.model_validate_json)
_load_library = lru_cache(maxsize=2)(Model.pretrained)
_load_untrained = lru_cache(maxsize=2)(Model.untrained)


@lru_cache(maxsize=12)
def _load_run(folder: Path, created: datetime) -> Model:
    """The folder is one user's. `created` tells a run from a deleted one that had its id."""
    blueprint = _read_blueprint((folder / BLUEPRINT).read_bytes())
    return Model.from_weights(blueprint, (folder / WEIGHTS).read_bytes())
