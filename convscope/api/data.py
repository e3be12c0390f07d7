from pathlib import Path

from convscope.data.dataset import DataSet
from convscope.workspace import Workspace


def load_data(data: str | Path, *, workspace: Workspace | None = None) -> DataSet:
    """A built-in data set by name, or one from a path. It is prepared once and then cached."""
    return (workspace or Workspace()).data.load(data)
