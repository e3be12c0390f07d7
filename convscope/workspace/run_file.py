"""A finished run as one file: a ZIP of JSON and safetensors. Code in it runs only if trusted."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import safetensors
import torch

from convscope.adding.options import Report
from convscope.analysis.calls import module_calls
from convscope.analysis.summary import BYTES_A_VALUE, summarise
from convscope.blocks.own.stored import foreign_code
from convscope.data.builtin.catalogue import BUILT_IN
from convscope.data.importers.listing import UNREADABLE
from convscope.errors import InputError
from convscope.model import Blueprint, Model
from convscope.sources import source_kind
from convscope.tasks import task_of
from convscope.training.records import Point
from convscope.transforms.runtime import KEY
from convscope.transforms.vetting import vet
from convscope.units import bytes_text
from convscope.usercode import Files
from convscope.usercode.running import reporting_errors
from convscope.usercode.trust import require_trust
from convscope.validation import Frozen, located
from convscope.workspace.added import Added, keep_once
from convscope.workspace.lookup import require_finished
from convscope.workspace.run import BLUEPRINT, WEIGHTS, Kind, Run, Status, new_id
from convscope.workspace.workspace import Workspace

FORMAT = 1
SUFFIX = ".convscope"
MANIFEST = "manifest.json"
MAX_WEIGHT_BYTES = 4 * 10**9
MAX_JSON_BYTES = 20 * 10**6
MAX_FILES = 20
# A compressed network is built whole before it is cut down, and a small file must not ask for a
# vast one.
ALWAYS_BUILT_BYTES = 2 * 10**8
MOST_COMPRESSION = 400
INT8_ALLOWANCE = 50  # an INT8 file has several tensors for each of its network's
# The memory that a byte of a file takes, at most, while a run is imported or exported.
WEIGHT_COPIES = 4
JSON_GROWTH = 50
RECORD_NAME = re.compile(r"(?!run\.|curve\.)[a-z][a-z_-]{0,39}\.json")
RUN_ID = re.compile(r"r[0-9a-f]{7}")


class Manifest(Frozen):
    format: int = FORMAT
    run: Run
    curve: tuple[Point, ...]


def require_exportable(workspace: Workspace, run: Run) -> None:
    require_finished(run)
    if run.test_score is None and run.kind is not Kind.ADDED:
        raise InputError(f"The record of `{run.id}` was lost. Export it as Python or ONNX instead.")
    for name in (BLUEPRINT, WEIGHTS):
        workspace.runs.check(run.id, name)
    _code_in(
        {BLUEPRINT: workspace.runs.require(run.id, BLUEPRINT)}
    )  # refuses any that is unreadable


def run_bytes(workspace: Workspace, run: Run) -> bytes:
    require_exportable(workspace, run)
    manifest = Manifest(run=_portable(run), curve=workspace.runs.curve(run.id))
    content = BytesIO()
    with ZipFile(content, "w") as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1), ZIP_DEFLATED)
        for path in sorted(workspace.runs.path(run.id).iterdir()):
            if _belongs(path.name):
                archive.writestr(path.name, workspace.runs.require(run.id, path.name))
    return content.getvalue()


def check_model(blueprint: Blueprint, weights: bytes) -> None:
    """Refuses weights from elsewhere that do not fit their network, or are unsafe to run."""
    _check_weights(blueprint, weights)
    if blueprint.reshapings:
        _check_reshaped(blueprint, len(weights))


def add_run_file(
    workspace: Workspace,
    file: Path | BinaryIO,
    name: str,
    check: Callable[[Blueprint, bytes], None] = check_model,
    trust_code: bool = False,
) -> Run:
    """Adds the run in a file, once the whole of it is checked. One that is here is returned.

    `check` may run `check_model` in a worker, since an INT8 file is parsed and tried out. Any
    code in the file is shown and refused, unless `trust_code` is given.
    """
    refusing = f"`{name}` cannot be imported. "
    with located(prefix=refusing):
        files = _unpack(workspace, file)
        code = _code_in(files)
    require_trust(f"`{name}`", code, trusted=trust_code, allowed=workspace.takes_paths)
    with located(prefix=refusing), reporting_errors("Its network cannot be built"), located():
        manifest = Manifest.model_validate_json(files.pop(MANIFEST))
        blueprint = Blueprint.model_validate_json(files[BLUEPRINT])
        run = _portable(manifest.run).model_copy(update={"task": blueprint.task})
        if not _is_complete(run):
            raise InputError("The run in it has not finished.")
        check(blueprint, files[WEIGHTS])
        workspace.require_loadable(blueprint)
        if run.kind is Kind.ADDED:
            added = Added(blueprint, files[WEIGHTS], run.settings_as(Report))
            return keep_once(workspace, added, run.name)
    runs = workspace.runs
    for twin in runs.finished():
        if twin.created == run.created and _is_same_run(workspace, twin, files[WEIGHTS]):
            return twin
    summary = summarise(blueprint)
    is_free = RUN_ID.fullmatch(run.id) and not runs.find(run.id)
    counted_again = {
        "id": run.id if is_free else new_id(),
        "model": blueprint.name,
        "input": blueprint.shape,
        "structure": blueprint.structure,
        "params": summary.params,
        "macs": summary.macs,
    }
    run = run.model_copy(update=counted_again)
    runs.add([(run, files)], owner=None)
    runs.update(run.id, {}, curve=manifest.curve)
    return run


def _code_in(files: dict[str, bytes]) -> Files:
    """All the code in a run's files. It is found in their raw JSON, as validating runs blocks'."""
    blocks = foreign_code(content for name, content in files.items() if name != WEIGHTS)
    blueprint = json.loads(files[BLUEPRINT])
    source = blueprint.get("source") if isinstance(blueprint, dict) else None
    kind = source_kind(source)
    own = kind.code_in(source) if kind else {}
    return {**own, **{f"{path} (a block)": text for path, text in blocks.items()}}


def _is_complete(run: Run) -> bool:
    """An added model has no score until it is evaluated, and never a training time."""
    has_score = run.test_score is not None or run.kind is Kind.ADDED
    has_time = run.train_seconds is not None or run.kind.is_from_elsewhere
    return run.status is Status.FINISHED and has_score and has_time


def _is_same_run(workspace: Workspace, twin: Run, weights: bytes) -> bool:
    with suppress(InputError):  # a run whose weights are damaged is imported anew
        return workspace.runs.read(twin.id, WEIGHTS) == weights
    return False


def _portable(run: Run) -> Run:
    """Removes paths, which would give away the sender's folders, or point into the receiver's."""
    reference = run.data_reference
    reference = reference if reference in BUILT_IN else re.sub(r"[/\\:~.]", "-", run.data)
    # An evaluation's parent is a name, which the receiver may have given to another model.
    parent = None if run.kind is Kind.EVALUATED else run.parent
    return run.model_copy(update={"data_reference": reference, "shipped": False, "parent": parent})


def _belongs(name: str) -> bool:
    return name == WEIGHTS or RECORD_NAME.fullmatch(name) is not None


def _unpack(workspace: Workspace, file: Path | BinaryIO) -> dict[str, bytes]:
    try:
        with ZipFile(file) as archive:
            files = _read_members(workspace, archive)
        for name in files.keys() - {WEIGHTS}:
            json.loads(files[name])
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError("There is no such file.") from None
    except (*UNREADABLE, KeyError, TypeError):
        raise InputError("It is damaged, or is not a run file. Export it again.") from None
    return files


def _read_members(workspace: Workspace, archive: ZipFile) -> dict[str, bytes]:
    """Reads no more than the sizes that the archive states, and only once those are allowed."""
    members = archive.infolist()
    if not {MANIFEST, BLUEPRINT, WEIGHTS} <= set(archive.namelist()):
        raise InputError("It is not a run file. Export one from a finished run.")
    memory = 0
    for member in members:
        is_weights = member.filename == WEIGHTS
        limit = MAX_WEIGHT_BYTES if is_weights else MAX_JSON_BYTES
        if member.file_size > limit:
            raise InputError(f"`{member.filename}` in it is past the limit of {bytes_text(limit)}.")
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # others unpack without bound
            raise InputError("It has been packed again by another method. Export it again.")
        memory += member.file_size * (WEIGHT_COPIES if is_weights else JSON_GROWTH)
    workspace.require_room(sum(member.file_size for member in members))
    workspace.require_memory("It", memory, "Import it in Convscope on your own machine.")

    def read(name: str) -> bytes:
        with archive.open(name) as file:
            return file.read(archive.getinfo(name).file_size)

    version = json.loads(read(MANIFEST))["format"]
    if version != FORMAT:
        raise InputError(f"This Convscope reads format {FORMAT}, not `{version}`. Upgrade.")
    if len(members) > MAX_FILES or not all(map(_belongs, archive.namelist())):
        raise InputError("It holds files that are no part of a run. Export it again.")
    return {name: read(name) for name in archive.namelist()}


def _check_weights(blueprint: Blueprint, weights: bytes) -> None:
    task_of(blueprint).require_outputs(blueprint)
    try:
        stored = dict(safetensors.deserialize(weights))
    except safetensors.SafetensorError:
        raise InputError("Its weights are damaged. Export it again.") from None
    if blueprint.quantised:
        _check_int8(blueprint, stored)
        return
    for key, tensor in blueprint.skeleton().state_dict().items():
        if key not in stored or tuple(stored[key]["shape"]) != tensor.shape:
            raise InputError(f"Its weights do not fit its network at `{key}`. Export it again.")


def _check_int8(blueprint: Blueprint, stored: dict[str, dict[str, Any]]) -> None:
    if stored.keys() != {KEY} or stored[KEY]["dtype"] != "U8":
        raise InputError("Its weights are not an INT8 network. Export it again.")
    content = bytes(stored[KEY]["data"])
    summary = summarise(blueprint)
    values = len(content) + summary.activation_bytes // BYTES_A_VALUE
    most = min(INT8_ALLOWANCE * values, MAX_WEIGHT_BYTES // BYTES_A_VALUE)
    first = module_calls(blueprint)[""][0].shape
    outputs = task_of(blueprint).onnx.shapes(first, len(blueprint.labels))
    vet(content, blueprint.shape, outputs, most)
    Model.from_onnx(blueprint, content).module(torch.zeros(1, *blueprint.shape))


def _check_reshaped(blueprint: Blueprint, file_bytes: int) -> None:
    whole = Blueprint.of(blueprint.source, blueprint.shape, blueprint.labels)
    needed = BYTES_A_VALUE * summarise(whole).params
    if needed > min(MAX_WEIGHT_BYTES, max(ALWAYS_BUILT_BYTES, MOST_COMPRESSION * file_bytes)):
        raise InputError(
            f"It is cut from a network of {bytes_text(needed)}, which is past the limit for "
            f"weights of {bytes_text(file_bytes)}."
        )
    if module_calls(blueprint)[""][0].shapes != module_calls(whole)[""][0].shapes:
        raise InputError("Its compressed network does not score its classes. Export it again.")
