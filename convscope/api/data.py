"""Reading, loading and keeping data sets.

For a path, each function takes the fields of `convscope.data.reading.Choices` as keywords, such as
`label_column="dx"`. For data in memory it takes `classes`, `layout`, `mean` and `std`.
"""

from typing import Any

from convscope.api.inputs import Data, Named, loaded, opened
from convscope.data.dataset import DataSet
from convscope.data.memory.values import Normalisation
from convscope.data.reading import Choices, Reading
from convscope.errors import InputError
from convscope.workspace import Workspace

IN_MEMORY = ("classes", "layout", "mean", "std")


def read_data(path: Data, *, workspace: Workspace | None = None, **choices: Any) -> Reading:
    """Says how a path would be imported, and imports nothing."""
    workspace = workspace or Workspace()
    if isinstance(path, Named):
        return workspace.data.read(workspace.data.path_of(path), Choices.of(choices))
    data = _from_memory(workspace, path, choices)
    totals = dict(zip(data.classes, data.class_counts.sum(0).tolist(), strict=True))
    phrases = (data.report.reading,)
    return Reading(task=data.outline.task, phrases=phrases, classes=totals, splits=data.counts)


def load_data(data: Data, *, workspace: Workspace | None = None, **choices: Any) -> DataSet:
    """Opens a built-in or kept data set by name, or one from a path, which is prepared once.

    It also reads a torch `Dataset`, `(images, labels)`, or a dict of those by split.
    """
    workspace = workspace or Workspace()
    if isinstance(data, Named):
        return workspace.data.load(data, Choices.of(choices))
    return _from_memory(workspace, data, choices)


def keep_data(
    path: Data, name: str = "", *, workspace: Workspace | None = None, **choices: Any
) -> str:
    """Copies a data set into the workspace, and returns the name that it has there."""
    workspace = workspace or Workspace()
    store = workspace.data
    if isinstance(path, Named):
        return store.keep(store.path_of(path), name, choices=Choices.of(choices))
    return store.keep_loaded(_from_memory(workspace, path, choices), name)


def _from_memory(workspace: Workspace, data: Data, choices: dict[str, Any]) -> DataSet:
    if isinstance(data, DataSet) and choices:
        raise InputError(f"`{data.outline.name}` is read already, so it takes no options.")
    for key in choices.keys() - set(IN_MEMORY):
        raise InputError(f"Data in memory takes {', '.join(IN_MEMORY)}, and no `{key}`.")
    normalisation = Normalisation.of(choices.pop("mean", None), choices.pop("std", None))
    return loaded(workspace, opened(data, normalisation=normalisation, **choices))
