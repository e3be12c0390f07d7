from convscope.api.inputs import run_id_of
from convscope.errors import InputError
from convscope.training.connections import Connections
from convscope.workspace import Run, Workspace
from convscope.workspace.connections import connections_of


def learned_connections(run: str | Run, *, workspace: Workspace | None = None) -> Connections:
    """Which inputs the learned groups of a run read, whether it has finished or still trains."""
    workspace = workspace or Workspace()
    found = workspace.runs.get(run_id_of(run))
    if connections := connections_of(workspace, found):
        return connections
    raise InputError(
        f"`{found.id}` has learned no connections. Only a network with learned groups does, such "
        "as `tiny-condensenext`, once it has begun to train."
    )
