from convscope.display import Results
from convscope.workspace import Run, Workspace


def list_runs(*, workspace: Workspace | None = None) -> Results[Run]:
    """The user's runs, newest first, and then those that ship."""
    workspace = workspace or Workspace()
    return Results(workspace.runs.all(), workspace=workspace)
