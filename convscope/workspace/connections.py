"""The connections that a run of a condensing network has learned."""

from convscope.training.connections import NAME, Connections
from convscope.validation import located
from convscope.workspace.run import Run
from convscope.workspace.workspace import Workspace


def connections_of(workspace: Workspace, run: Run) -> Connections | None:
    """Reads a run's connections. Returns None if it has not begun or has no learned groups."""
    content = workspace.runs.read(run.id, f"{NAME}.json")
    if content is None:
        return None
    with located(prefix=f"The connections of `{run.id}` are damaged. "):
        return Connections.model_validate_json(content)
