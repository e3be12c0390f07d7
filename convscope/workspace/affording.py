"""Whether a network is within a visitor's quota. Nothing is refused where there is no quota."""

from convscope.analysis.memory import training_bytes
from convscope.analysis.summary import BYTES_A_VALUE, summarise
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.units import bytes_text
from convscope.workspace.workspace import Workspace


def require_affordable(workspace: Workspace, blueprint: Blueprint) -> None:
    """Heatmaps and feature maps run in the server's process, and need as much as a step of one."""
    if workspace.quota:
        needed = training_bytes(blueprint, 1)
        way_out = "Use a smaller network or input."
        workspace.quota.require_memory(f"`{blueprint.name}`", needed, way_out)


def allow_download(workspace: Workspace, name: str) -> None:
    """Library weights are kept once for all, so each visitor may ask for a quota's worth."""
    if not workspace.quota or workspace.libraries.get(name):
        return
    blueprint = Blueprint.of(name)
    require_affordable(workspace, blueprint)
    size, used = BYTES_A_VALUE * summarise(blueprint).params, workspace.libraries.all()
    if size + sum(map(int, used.values())) > workspace.quota.disk:
        raise InputError(
            f"`{name}` has {bytes_text(size)} of weights, which would pass your quota of "
            f"{bytes_text(workspace.quota.disk)} for library networks. Use a smaller one, or one "
            "that you have used already."
        )
    workspace.libraries.put(name, str(size))
