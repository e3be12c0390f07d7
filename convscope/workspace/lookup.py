"""What a model's name means: a run, a library, gallery or saved network, a link or a YAML file."""

import logging
import os
import re
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from torch import nn

from convscope.architecture import Architecture, from_yaml, gallery
from convscope.architecture.links import is_link, read_link
from convscope.architecture.yaml_reader import MAX_BYTES
from convscope.data.dataset import DataSet
from convscope.errors import InputError, suggestion
from convscope.explain.recent import Recent
from convscope.model import Blueprint, Model
from convscope.recipe import ELSEWHERE, Recipe
from convscope.sources import Source, as_source, source_kind
from convscope.validation import located
from convscope.workspace.added import Added, added_runs, find_added, is_trained, keep_once
from convscope.workspace.run import BLUEPRINT, WEIGHTS, Kind, Run, Status
from convscope.workspace.runs import shipped_runs
from convscope.workspace.workspace import Workspace

InMemory = nn.Module | Model
Name = str | Path | Architecture | Source | Run | InMemory
SHIPPED_ON = ("cifar10", "shapes-boxes")
_loading = threading.Lock()  # so that several visitors who ask at once share one copy
_models = Recent[Model](most=12, most_bytes=10**9)
OWN_FILE = re.compile(r".*\.(py(:\w*)?|onnx|pth?|ckpt|safetensors)", re.IGNORECASE)


@dataclass(frozen=True)
class Weights:
    """Names a run's weights where its name alone would mean its architecture."""

    run: Name


Start = Name | Weights


def find_source(workspace: Workspace, name: Name) -> Source:
    if isinstance(name, InMemory):
        return _in_memory(name).blueprint.require_described()
    if isinstance(name, Source) or source_kind(name):
        return as_source(name)
    if run := _as_run(workspace, name):
        return blueprint_of(workspace, run).require_described()
    return as_source(_find_architecture(workspace, str(name)))


def _find_architecture(workspace: Workspace, text: str) -> Architecture:
    if text in gallery.names():
        return gallery.load(text)
    if saved := workspace.networks.get(text):
        return from_yaml(saved)
    if is_link(text):
        return read_link(text).network
    if OWN_FILE.fullmatch(text):
        raise InputError(
            f"Add `{text}` to the workspace first, and then use its name. See `convscope add "
            "--help`, or Add your own model in the app."
        )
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
    added = (run.id for run in added_runs(workspace))
    nearest = suggestion(text, [*gallery.names(), *workspace.networks.all(), *added])
    raise InputError(f"There is no network or run `{text}`.{nearest}")


def find_blueprint(workspace: Workspace, name: Name) -> Blueprint:
    if isinstance(name, InMemory):
        return _in_memory(name).blueprint
    run = _as_run(workspace, name)
    return blueprint_of(workspace, run) if run else Blueprint.of(find_source(workspace, name))


def find_run(workspace: Workspace, name: Name) -> Run | None:
    """The run that holds a name's weights. For a gallery name it is one that ships."""
    ids = [f"{name}@{data}" for data in SHIPPED_ON] if isinstance(name, str) else []
    return _as_run(workspace, name) or next(filter(None, map(shipped_runs().get, ids)), None)


def find_model(workspace: Workspace, name: Name, *, allow_untrained: bool = False) -> Model:
    if isinstance(name, InMemory):
        return _in_memory(name)
    if run := find_run(workspace, name):
        require_finished(run)
        if not run.shipped:
            workspace.require_loadable(blueprint_of(workspace, run))
        workspace.runs.check(run.id, WEIGHTS)
        if not (allow_untrained or is_trained(run)):
            logging.getLogger(__name__).warning("`%s` was added with random weights.", run.id)
        # The folder is one user's, and the time tells a run from a deleted one that had its id.
        key = (workspace.runs.path(run.id), run.created)
        return _load_once(key, partial(_load_run, workspace, run))
    source = find_source(workspace, name)
    if source.has_weights:
        workspace.require_download(source.name)
        return _models.get(source, partial(Model.pretrained, source))  # a download holds no lock
    if not allow_untrained:
        raise InputError(f"`{source.name}` has no weights. Train it, and give the run's id.")
    blueprint = Blueprint.of(source)
    workspace.require_loadable(blueprint)
    return _load_once(blueprint, partial(Model.untrained, blueprint))


def blueprint_of(workspace: Workspace, run: Run) -> Blueprint:
    with located():
        return _read_blueprint(workspace.runs.require(run.id, BLUEPRINT))


def require_run(workspace: Workspace, name: Name) -> Run:
    """The finished run that a name stands for. A model in memory is added to the workspace."""
    if isinstance(name, InMemory):
        model = _in_memory(name)
        return keep_once(workspace, Added.of(model), model.blueprint.name)
    run = find_run(workspace, name) or workspace.runs.get(str(name))
    require_finished(run)
    return run


def require_finished(run: Run) -> None:
    if run.status is not Status.FINISHED:
        raise InputError(f"The run `{run.id}` is {run.status}, so it has no final weights.")


def find_start(workspace: Workspace, name: Start, recipe: Recipe | None = None) -> Source | Run:
    """What training begins with: a finished run's weights, or else a source.

    The recipe decides. One that transfers takes a run's or a starter's weights, and any other
    only the architecture, unless the name is wrapped in `Weights`. Without a recipe, as for a
    student, a run stands for its weights. So does an added model, unless they are random.
    """
    if isinstance(name, Weights):
        return require_run(workspace, name.run)
    run = require_run(workspace, name) if isinstance(name, InMemory) else _as_run(workspace, name)
    if run and run.kind.is_from_elsewhere:
        return run if is_trained(run) else find_source(workspace, run)
    if recipe is not None:
        run = None if recipe.transfer == "auto" else find_run(workspace, name)
    return require_run(workspace, run) if run else find_source(workspace, name)


def data_reference_of(workspace: Workspace, run: Run, given: str | None = None) -> str | None:
    """Where a run's very images are now, under whatever name, if they are at hand.

    `given` is a place to look first. Another run may know a folder's new path.
    """
    if run.kind is Kind.ADDED:
        return None
    store = workspace.data
    labels = blueprint_of(workspace, run).labels
    if found := store.find(run.fingerprint, labels, given or run.data_reference):
        return found
    twins = (other for other in workspace.runs.all() if other.fingerprint == run.fingerprint)
    places = {other.data_reference for other in twins} - {given or run.data_reference}
    return next(
        filter(None, (store.find(run.fingerprint, labels, place) for place in places)), None
    )


def data_of(workspace: Workspace, run: Run) -> DataSet | None:
    """Loads the very images that a run learned from. Returns None if they are not at hand."""
    reference = data_reference_of(workspace, run)
    return None if reference is None else workspace.data.load(reference)


def require_data(workspace: Workspace, run: Run, given: str | Path | None = None) -> str:
    """The reference by which a run can go on with its own images.

    A built-in set that is yet to be downloaded is checked by the job that loads it.
    """
    store = workspace.data
    if run.kind is Kind.ADDED:
        raise InputError(
            f"`{run.id}` was trained elsewhere, so its images are not known. Evaluate it on a data "
            "set with its classes first, or fine-tune it on one."
        )
    if not run.fingerprint:  # it never began
        return store.resolve(run.data_reference)
    if found := data_reference_of(workspace, run, None if given is None else store.resolve(given)):
        return found
    if not run.shipped and store.needs_download(run.data_reference):
        return run.data_reference
    changed = store.is_at_hand(run.data_reference)
    cause = "has other images or classes now" if changed else "is not in this workspace"
    raise InputError(
        f"This needs the very images that `{run.name}` learned from, and `{run.data}` {cause}. "
        "Import those images as they were, under any name. To learn from other images, fine-tune "
        "the run on them."
    )


def recipe_used(workspace: Workspace, run: Run) -> Recipe:
    """The run's recipe as it was used. Version 0.2.0 stored it before it was fully resolved."""
    is_open = run.recipe.unresolved is None and run.recipe.name != ELSEWHERE
    data = data_of(workspace, run) if is_open else None
    if data:
        trained = bool(run.earlier) or run.recipe.transfer != "auto"
        return run.recipe.resolved(data.counts["train"], data.outline.flips, trained=trained)
    return run.recipe


def _as_run(workspace: Workspace, name: Name) -> Run | None:
    if isinstance(name, Run):
        return workspace.runs.get(name.id)
    if isinstance(name, str):
        return workspace.runs.find(name) or find_added(workspace, name)
    return None


def _in_memory(given: InMemory) -> Model:
    from convscope.adding.preparing import model_of

    return given if isinstance(given, Model) else model_of(given)


_read_blueprint = lru_cache(maxsize=256)(Blueprint.model_validate_json)


def _load_once(key: Hashable, load: Callable[[], Model]) -> Model:
    with _loading:
        return _models.get(key, load)


def _load_run(workspace: Workspace, run: Run) -> Model:
    weights = workspace.runs.path(run.id, WEIGHTS).read_bytes()
    return Model.from_weights(blueprint_of(workspace, run), weights, is_trained(run))
