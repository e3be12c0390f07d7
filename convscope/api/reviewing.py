from collections.abc import Iterable, Mapping

from convscope.api.inputs import Data, loaded, opened
from convscope.data.dataset import DataSet
from convscope.errors import InputError
from convscope.inference.evaluation import LabelErrors
from convscope.inference.selection import Selection, find_images
from convscope.progress import Progress, silent
from convscope.tasks.classification.label_errors import DIMENSIONS
from convscope.tasks.inference import Scored
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import (
    InMemory,
    Name,
    data_of,
    find_blueprint,
    find_model,
    require_run,
)
from convscope.workspace.reviews import evaluation_of, require_memory_to_score


def review_run(run: Name, *, workspace: Workspace | None = None) -> Scored:
    """A finished run's predictions on its test images: scores, confusions and mistakes.

    For a detector they are each class's average precision, and the wrong and missed boxes.
    """
    workspace = workspace or Workspace()
    found = _run_with_images(workspace, run)
    if evaluation := evaluation_of(workspace, found):
        return evaluation.review
    raise _missing_images(found)


def find_label_errors(
    run: Name,
    *,
    images: int | None = None,
    progress: Progress = silent,
    workspace: Workspace | None = None,
) -> LabelErrors:
    """The images of a run's data whose labels are likely to be wrong, the likeliest first.

    All splits are searched, or a sample of `images` from them.
    """
    workspace = workspace or Workspace()
    found = _run_with_images(workspace, run)
    selection = Selection.of(own_data(workspace, found))
    if images is not None:
        selection = selection.sample(images)
    model = find_model(workspace, found)
    require_memory_to_score(workspace, model, len(selection), DIMENSIONS)
    return LabelErrors.of(model, selection, progress)


def relabel(
    data: Data | Run,
    labels: Mapping[str, str] | None = None,
    *,
    leave_out: Iterable[str] = (),
    name: str = "",
    workspace: Workspace | None = None,
) -> str:
    """Keeps a new version of a data set, or of a run's, and returns its name.

    `labels` gives images their new classes. An image is named by its file, or by its place, as in
    `train image 12`. The old data set and its runs stay as they are.
    """
    workspace = workspace or Workspace()
    given = (workspace.runs.find(data) or data) if isinstance(data, str) else data
    if isinstance(given, Run):
        original = own_data(workspace, given)
    else:
        original = loaded(workspace, opened(given))
    labels = labels or {}
    relabelled = dict(zip(find_images(original, list(labels)), labels.values(), strict=True))
    left_out = find_images(original, [leave_out] if isinstance(leave_out, str) else [*leave_out])
    return workspace.data.keep_revision(original, relabelled, set(left_out), name)


def own_data(workspace: Workspace, run: Run) -> DataSet:
    if data := data_of(workspace, run):
        return data
    raise _missing_images(run)


def _run_with_images(workspace: Workspace, name: Name) -> Run:
    """A model in memory is refused before it would be stored."""
    if isinstance(name, InMemory):
        raise InputError(
            f"`{find_blueprint(workspace, name).name}` is no run, so it has no images of its own. "
            "Score it with `convscope.evaluate(model, data)`."
        )
    return require_run(workspace, name)


def _missing_images(run: Run) -> InputError:
    if not run.fingerprint:
        return InputError(
            f"`{run.name}` has no data of its own. Score it with `convscope evaluate --data DATA`."
        )
    return InputError(
        f"The images of `{run.data}` that `{run.id}` was tested on are not in this workspace. "
        "Add them with `convscope data PATH --keep NAME`."
    )
