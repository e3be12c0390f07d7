"""The networks that the user has saved."""

import itertools

from convscope.architecture import Architecture, gallery, to_yaml
from convscope.workspace.workspace import Workspace


def save(
    workspace: Workspace, network: Architecture, *, replacing: str | None = None
) -> Architecture:
    """Saves a network, and returns it under the name that it got.

    Only the saved network called `replacing` may be overwritten. Where the name belongs to the
    gallery or to other work, a number is added.
    """
    saved = workspace.networks.all()
    for name in itertools.chain(
        [network.name], (f"{network.name[:74]}-{n}" for n in itertools.count(2))
    ):
        named = network.replace(name=name)
        text = to_yaml(named)
        if name not in gallery.names() and (name == replacing or saved.get(name, text) == text):
            break
    workspace.require_room(len(text))
    workspace.networks.put(name, text)
    return named


def is_saved(workspace: Workspace, network: Architecture) -> bool:
    if network.name in gallery.names():
        return gallery.load(network.name) == network
    return workspace.networks.get(network.name) == to_yaml(network)


def keep_if_unsaved(workspace: Workspace, network: Architecture) -> str | None:
    return (
        save(workspace, network).name
        if network.layers and not is_saved(workspace, network)
        else None
    )
