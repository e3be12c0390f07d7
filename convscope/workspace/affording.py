"""The former names of two of `Workspace`'s hooks."""

from convscope.model import Blueprint
from convscope.workspace.workspace import Workspace


def require_affordable(workspace: Workspace, blueprint: Blueprint) -> None:
    workspace.require_loadable(blueprint)


def allow_download(workspace: Workspace, name: str) -> None:
    workspace.require_download(name)
