"""Reading, loading and keeping data sets.

Each function takes the fields of `convscope.data.reading.Choices` as keywords, such as
`label_column="dx"`, to change how a path is read.
"""

from pathlib import Path

from convscope.data.dataset import DataSet
from convscope.data.reading import Choices, Reading
from convscope.workspace import Workspace


def read_data(
    path: str | Path, *, workspace: Workspace | None = None, **choices: object
) -> Reading:
    """Says how a path would be imported, and imports nothing."""
    store = (workspace or Workspace()).data
    return store.read(store.path_of(path), Choices.of(choices))


def load_data(
    data: str | Path, *, workspace: Workspace | None = None, **choices: object
) -> DataSet:
    """Opens a built-in or kept data set by name, or one from a path, which is prepared once."""
    return (workspace or Workspace()).data.load(data, Choices.of(choices))


def keep_data(
    path: str | Path, name: str = "", *, workspace: Workspace | None = None, **choices: object
) -> str:
    """Copies a data set into the workspace, and returns the name that it has there."""
    store = (workspace or Workspace()).data
    return store.keep(store.path_of(path), name, choices=Choices.of(choices))
