"""What is stored: networks, data sets and runs. Importing this does not import PyTorch."""

from convscope.workspace.run import Run, Status
from convscope.workspace.workspace import Workspace

__all__ = ["Run", "Status", "Workspace"]
