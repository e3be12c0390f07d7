from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torch import nn

from convscope.adding.loading import CODE_NAME
from convscope.adding.options import MAX_LABEL_BYTES, AddOptions, Report, read_labels
from convscope.adding.preparing import prepare
from convscope.api.inputs import Data, described, opened
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.progress import Progress, silent
from convscope.sources.library import is_library_name
from convscope.units import shape_text
from convscope.usercode.trust import code_refusal
from convscope.validation import located
from convscope.workspace import Run, Workspace, added
from convscope.workspace.lookup import Name, blueprint_of, find_model
from convscope.workspace.run import WEIGHTS

if TYPE_CHECKING:
    from convscope.api.session import Session
    from convscope.inference.preprocessing_check import PreprocessingCheck, Trial

LABELS_SHOWN = 6


@dataclass(frozen=True)
class AddedModel:
    """What is known of an added model, and which of it was only assumed."""

    run: Run
    blueprint: Blueprint
    report: Report

    @classmethod
    def of(cls, workspace: Workspace, run: Run) -> "AddedModel":
        return cls(run, blueprint_of(workspace, run), run.settings_as(Report))

    def __repr__(self) -> str:
        facts = "; ".join(f"{key} {text}" for key, text in self.facts.items())
        return f"<AddedModel {self.run.id}: {facts}>"

    @property
    def facts(self) -> dict[str, str]:
        preprocessing = self.blueprint.preprocessing
        labels = self.blueprint.labels
        more = f" and {len(labels) - LABELS_SHOWN:,} more" * (len(labels) > LABELS_SHOWN)
        crop = preprocessing.crop
        facts = {
            "input": shape_text(preprocessing.shape) + ", blue first" * self.is_bgr,
            "crop": f"{crop:g} of the shorter side" if crop else "none, resized whole",
            "mean": numbers_text(preprocessing.mean),
            "std": numbers_text(preprocessing.std),
            "labels": ", ".join(labels[:LABELS_SHOWN]) + more,
        }
        return {k: text + " (assumed)" * (k in self.report.assumed) for k, text in facts.items()}

    @property
    def is_bgr(self) -> bool:
        return getattr(self.blueprint.source, "bgr", False)

    def as_data(self) -> dict[str, Any]:
        costs = self.run.model_dump(mode="json", include={"id", "name", "params", "macs", "input"})
        values = self.blueprint.preprocessing.model_dump(include={"mean", "std", "crop"})
        classes = {"classes": len(self.blueprint.labels), "bgr": self.is_bgr}
        return costs | values | classes | self.report.model_dump(mode="json")


def add_model(
    source: str | Path | nn.Module,
    name: str,
    *,
    weights: str | Path | None = None,
    labels: str | Path | Sequence[str] | None = None,
    replace: bool = False,
    workspace: Workspace | None = None,
    **options: Any,
) -> Run:
    """Keeps a model in the workspace. Its name then works wherever a run's id does.

    `source` is `file.py:Name`, `timm:NAME`, `torchvision:NAME`, an ONNX file or a module. `labels`
    are names, or a file with one a line. `options` are `input`, `mean`, `std`, `crop`, `bgr`, and
    `arguments` for the class or function. The run's `settings` say what was assumed.
    """
    workspace = workspace or Workspace()
    if not workspace.takes_paths:
        raise InputError("A shared server opens none of its own files. Upload yours.")
    if isinstance(labels, str | Path):
        labels = _labels_at(Path(labels).expanduser())
    weights = Path(weights).expanduser() if weights else None
    with located():
        named = {"name": name.strip(), "weights": weights, "labels": labels}
        chosen = AddOptions.model_validate(options | named)
    added.require_free_name(workspace, chosen.name, replace)
    prepared = prepare(source, chosen)
    ready = added.Added.of(prepared.model, prepared.report)
    return added.keep(workspace, ready, chosen.name, replace)


def add_uploaded(
    session: "Session", source: str, options: AddOptions, uploads: Mapping[str, bytes]
) -> Run:
    """As `add_model`, in a worker. The source and the weights may name uploads."""
    from convscope.jobs.adding import AddJob, prepare_in_worker

    workspace = session.workspace
    if not workspace.takes_paths:
        _require_only_uploads(source, options, uploads)
    if is_library_name(source) and not options.weights:
        workspace.require_download(source)
    added.require_free_name(workspace, options.name)
    workspace.require_room(sum(map(len, uploads.values())))
    ready = prepare_in_worker(session.workers, AddJob(source, options, uploads))
    return added.keep(workspace, ready, options.name)


def list_models(*, workspace: Workspace | None = None) -> list[AddedModel]:
    """The added models, newest first."""
    workspace = workspace or Workspace()
    return [AddedModel.of(workspace, run) for run in added.added_runs(workspace)]


def remove_model(name: str, *, workspace: Workspace | None = None) -> None:
    """Removes an added model and its evaluations. Runs that were made from it stay whole."""
    workspace = workspace or Workspace()
    added.remove(workspace, added.require_added(workspace, name))


def check_preprocessing(
    model: Name,
    data: Data,
    *,
    progress: Progress = silent,
    workspace: Workspace | None = None,
) -> "PreprocessingCheck":
    """Scores a classifier on up to 100 labelled images, with its own and the usual values."""
    from convscope.api.evaluating import load_labelled
    from convscope.inference import preprocessing_check

    workspace = workspace or Workspace()
    given = opened(data)
    network = find_model(workspace, described(model, given))
    network.blueprint.require_classifier()
    found = load_labelled(workspace, given, network)
    return preprocessing_check.check_preprocessing(network, found, progress)


def adopt_preprocessing(workspace: Workspace, name: str, trial: "Trial") -> Run:
    """Replaces an added model by the same one with the values that a check has found."""
    known = AddedModel.of(workspace, added.require_added(workspace, name))
    blueprint = known.blueprint
    values = blueprint.preprocessing.model_copy(update={"mean": trial.mean, "std": trial.std})
    changes = {"bgr": not known.is_bgr, "adapted": True} if trial.swapped else {}
    source = replace(blueprint.source, input=values, **changes)  # type: ignore[type-var]
    assumed = tuple(key for key in known.report.assumed if key not in ("mean", "std"))
    ready = added.Added(
        blueprint.replace(source=source, preprocessing=values),
        workspace.runs.require(known.run.id, WEIGHTS),
        known.report.model_copy(update={"assumed": assumed}),
    )
    return added.keep(workspace, ready, known.run.model, replace=True)


def numbers_text(numbers: Sequence[float]) -> str:
    return ",".join(f"{number:.4g}" for number in numbers)


def _labels_at(path: Path) -> tuple[str, ...]:
    if not path.is_file():
        raise InputError(f"There is no file `{path}`. Give one with one label a line.")
    with path.open("rb") as file:
        return read_labels(file.read(MAX_LABEL_BYTES), path.name)


def _require_only_uploads(source: str, options: AddOptions, uploads: Mapping[str, bytes]) -> None:
    """A visitor names none of the server's files, and brings no code."""
    if CODE_NAME.fullmatch(source):
        raise code_refusal(f"`{source}`")
    named = [] if is_library_name(source) else [source]
    named += [str(options.weights)] if options.weights else []
    if any(name not in uploads or ":" in name for name in named):
        raise InputError("A shared server opens none of its own files. Upload yours.")
