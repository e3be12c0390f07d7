from convscope.api.networks import load_architecture
from convscope.architecture.links import FIRST_PAGE, LOCAL_SERVER, Link
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name


def make_link(
    model: Name,
    *,
    page: str = FIRST_PAGE,
    server: str = LOCAL_SERVER,
    workspace: Workspace | None = None,
) -> str:
    """An address that opens a copy of the network, without its weights, on a page of the app."""
    return Link(load_architecture(model, workspace=workspace), page.lower()).address(server)
