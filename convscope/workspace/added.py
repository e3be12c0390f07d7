"""The models that a user has added. Each is a finished run, whose id is its name."""

import re
from contextlib import suppress
from typing import NamedTuple

from convscope.adding.options import Report
from convscope.architecture import gallery
from convscope.errors import InputError
from convscope.model import Blueprint, Model
from convscope.recipe import ELSEWHERE, Recipe
from convscope.workspace.network_fields import network_fields
from convscope.workspace.run import BLUEPRINT, WEIGHTS, Kind, Run, Status
from convscope.workspace.workspace import Workspace

# Windows keeps these names for devices, and each run has a folder.
RESERVED = re.compile(r"con|prn|aux|nul|com\d|lpt\d|r[0-9a-f]{7}", re.IGNORECASE)


class Added(NamedTuple):
    """A model that is ready to be kept."""

    blueprint: Blueprint
    weights: bytes
    report: Report

    @classmethod
    def of(cls, model: Model, report: Report | None = None) -> "Added":
        report = report or Report(origin="a model in memory", trained=model.trained)
        return cls(model.blueprint, model.weights(), report)


def id_for(name: str) -> str:
    """The name as a folder can have it."""
    return re.sub(r"[^\w.-]+|\.\.+", "-", name).strip(".-")[:60]


def added_runs(workspace: Workspace) -> list[Run]:
    return workspace.runs.of_kind(Kind.ADDED)


def find_added(workspace: Workspace, name: str) -> Run | None:
    run = workspace.runs.find(id_for(name))
    return run if run and run.kind is Kind.ADDED and name in (run.id, run.model) else None


def require_added(workspace: Workspace, name: str) -> Run:
    if run := find_added(workspace, name):
        return run
    raise InputError(f"No model `{name}` has been added. `convscope models` lists those that have.")


def evaluations_of(workspace: Workspace, added: Run) -> list[Run]:
    """Its copies that were scored on a data set, newest first. An earlier namesake's are older."""
    evaluations = workspace.runs.of_kind(Kind.EVALUATED)
    return [run for run in evaluations if run.parent == added.id and run.created > added.created]


def require_free_name(workspace: Workspace, name: str, replace: bool = False) -> None:
    run_id = id_for(name)
    if not run_id or RESERVED.fullmatch(run_id) or not name.isprintable() or ":" in name:
        raise InputError(f"`{name}` cannot be a model's name. Use letters, digits and hyphens.")
    if {name, run_id} & {*gallery.names(), *workspace.networks.all()}:
        raise InputError(f"A network is called `{name}` already. Choose another, as `my-{name}`.")
    for run in added_runs(workspace):
        if run.id.casefold() == run_id.casefold() and not (replace and run.id == run_id):
            raise InputError(
                f"A model `{run.id}` has been added already. Choose another name, or replace that "
                "one with `--replace`."
            )


def free_name(workspace: Workspace, name: str) -> str:
    """The name, with a number if it is taken."""
    stem = id_for(name) or "model"
    for candidate in (name, *(f"{stem}-{number}" for number in range(2, 10_000))):
        with suppress(InputError):
            require_free_name(workspace, candidate)
            return candidate
    raise InputError(f"Too many models are called `{name}`. Remove some.")


def keep(workspace: Workspace, added: Added, name: str, replace: bool = False) -> Run:
    """Stores a model. One that it replaces is removed only once this one is known to fit."""
    blueprint = added.blueprint
    require_free_name(workspace, name, replace)
    workspace.require_loadable(blueprint)
    fields = network_fields(blueprint)
    fields["model"] = name
    run = Run(
        id=id_for(name),
        name=name,
        kind=Kind.ADDED,
        status=Status.FINISHED,
        settings=added.report.model_dump(mode="json"),
        **fields,
        data="",
        data_reference="",
        recipe=Recipe(name=ELSEWHERE),
        seed=0,
        progress=1,
    )
    files = {BLUEPRINT: blueprint.model_dump_json().encode(), WEIGHTS: added.weights}
    if earlier := workspace.runs.find(run.id):
        workspace.require_room(sum(map(len, files.values())))
        remove(workspace, earlier)
    workspace.runs.add([(run, files)], owner=None)
    return run


def keep_once(workspace: Workspace, added: Added, name: str) -> Run:
    """Stores a model under a free name, unless it is stored already."""
    blueprint = added.blueprint.model_dump_json().encode()
    for run in added_runs(workspace):
        is_twin = workspace.runs.read(run.id, BLUEPRINT) == blueprint
        if is_twin and workspace.runs.path(run.id, WEIGHTS).read_bytes() == added.weights:
            return run
    return keep(workspace, added, free_name(workspace, name))


def remove(workspace: Workspace, added: Run) -> None:
    """Removes it with its evaluations. Runs that were made from it have their own copies."""
    for run in (*evaluations_of(workspace, added), added):
        workspace.runs.delete(run.id)


def is_trained(run: Run) -> bool:
    """False for a model that was added with random weights."""
    return run.kind is not Kind.ADDED or run.settings_as(Report).trained
