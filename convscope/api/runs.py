from convscope.workspace import Run, Workspace


def list_runs(*, workspace: Workspace | None = None) -> list[Run]:
    """The user's runs, newest first, and then those that ship."""
    return (workspace or Workspace()).runs.all()
