from collections.abc import Sequence

from convscope.api.inputs import Data, Named, described, opened
from convscope.api.reviewing import own_data
from convscope.data.builtin.catalogue import BUILT_IN
from convscope.data.dataset import DataSet
from convscope.data.memory.datasets import Held
from convscope.errors import InputError
from convscope.inference.evaluation import Evaluation
from convscope.inference.robustness import IMAGES, Robustness
from convscope.model import Model
from convscope.progress import Progress, silent
from convscope.workspace import Run, Workspace
from convscope.workspace.evaluated import keep_evaluation
from convscope.workspace.lookup import Name, find_model, find_run
from convscope.workspace.reviews import images_to_score, learned_from, require_memory_to_score
from convscope.workspace.run import Kind


def evaluate(
    model: Name,
    data: Data,
    *,
    split: str | None = None,
    progress: Progress = silent,
    workspace: Workspace | None = None,
) -> Evaluation:
    """Scores a model on a labelled data set, whose classes are matched with its own by name.

    `split` is `train`, `val`, `test` or `all`. By default it is the test split if the data came
    with one, and otherwise every image.
    """
    workspace = workspace or Workspace()
    given = opened(data)
    network = find_model(workspace, described(model, given))
    run = find_run(workspace, model)
    found = load_labelled(workspace, given, network)
    selection = images_to_score(found, split, run)
    require_memory_to_score(workspace, network, len(selection))
    evaluation = Evaluation.of(network, selection, progress, learned_from(run, found))
    if run and run.kind is Kind.ADDED:  # its score makes it a run that Compare can show
        reference = (
            workspace.data.resolve(given) if isinstance(given, Named) else found.outline.name
        )
        keep_evaluation(workspace, run, reference, evaluation)
    return evaluation


def measure_robustness(
    models: Name | Sequence[Name],
    data: Data | None = None,
    *,
    split: str | None = None,
    images: int = IMAGES,
    corruptions: Sequence[str] = (),
    progress: Progress = silent,
    workspace: Workspace | None = None,
) -> Robustness:
    """Scores models on the same `images` under blur, noise, JPEG, brightness, shift and FGSM.

    By default the data is the first model's own. If any of the models learned from it, only its
    test split is used.
    """
    workspace = workspace or Workspace()
    names = [models] if isinstance(models, str) or not isinstance(models, Sequence) else models
    if not names:
        raise InputError("Name at least one model.")
    runs = [find_run(workspace, name) for name in names]
    given = None if data is None else opened(data)
    loaded = [find_model(workspace, described(name, given)) for name in names]
    labels = _labels(loaded, runs)
    networks = dict(zip(labels, loaded, strict=True))
    if given is not None:
        found = load_labelled(workspace, given, networks[labels[0]])
    elif runs[0] and runs[0].fingerprint:
        found = own_data(workspace, runs[0])
    else:
        raise InputError(f"`{labels[0]}` has no data of its own here. Name a data set.")
    learner = next((run for run in runs if learned_from(run, found)), None)
    selection = images_to_score(found, split or ("test" if learner else None), learner)
    for network in networks.values():
        require_memory_to_score(workspace, network, min(images, len(selection)))
    chosen = [corruptions] if isinstance(corruptions, str) else corruptions
    return Robustness.of(networks, selection, images, chosen, progress)


def load_labelled(workspace: Workspace, data: Data | Held, model: Model) -> DataSet:
    """Loads a data set to score a model on. It need not be fit for training."""
    given = opened(data)
    if isinstance(given, Held):
        learned = {run.fingerprint for run in workspace.runs.all()}
        return given.with_classes(model.labels).to_score(learned)
    if not isinstance(given, Named):
        return given
    store = workspace.data
    reference = store.resolve(given)
    if reference in BUILT_IN:  # says before any download whether it suits the model
        reference = store.for_task(reference, model.blueprint.task)
    return store.load(reference, for_scoring=True)


def _labels(models: Sequence[Model], runs: Sequence[Run | None]) -> list[str]:
    """Each model's name, with its run's id or its place where two have the same."""
    short = [(run or model.blueprint).name for model, run in zip(models, runs, strict=True)]
    return [
        f"{label} ({run.id if run else place})" if short.count(label) > 1 else label
        for place, (label, run) in enumerate(zip(short, runs, strict=True), 1)
    ]
