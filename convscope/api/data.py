from pathlib import Path

from convscope.data.dataset import DataSet
from convscope.workspace import Workspace


def load_data(data: str | Path, *, workspace: Workspace | None = None) -> DataSet:
    """A built-in or kept data set by name, or one from a path, which is prepared once."""
    return (workspace or Workspace()).data.load(data)


def keep_data(path: str | Path, name: str = "", *, workspace: Workspace | None = None) -> str:
    """Copies a data set into the workspace, and returns the name that it has there."""
    store = (workspace or Workspace()).data
    return store.keep(store.path_of(path), name)
