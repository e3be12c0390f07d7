"""The networks that the user has saved."""

import itertools
from functools import lru_cache

from convscope.architecture import Architecture, from_yaml, gallery, to_yaml
from convscope.architecture.definitions import Definition
from convscope.architecture.own_blocks import merged
from convscope.errors import InputError
from convscope.workspace.added import find_added
from convscope.workspace.workspace import Workspace


def save(
    workspace: Workspace, network: Architecture, *, replacing: str | None = None
) -> Architecture:
    """Saves a network, and returns it under the name that it got.

    Only the saved network called `replacing` may be overwritten. Where the name belongs to the
    gallery, to an added model or to other work, a number is added.
    """
    saved = workspace.networks.all()
    for name in itertools.chain(
        [network.name], (f"{network.name[:74]}-{n}" for n in itertools.count(2))
    ):
        named = network.replace(name=name)
        text = to_yaml(named)
        is_taken = name in gallery.names() or find_added(workspace, name)
        if not is_taken and (name == replacing or saved.get(name, text) == text):
            break
    workspace.require_room(len(text))
    workspace.networks.put(name, text)
    return named


def is_saved(workspace: Workspace, network: Architecture) -> bool:
    if network.name in gallery.names():
        return gallery.load(network.name) == network
    return workspace.networks.get(network.name) == to_yaml(network)


def own_blocks(workspace: Workspace, network: Architecture) -> dict[str, Definition]:
    """Returns the user's own blocks: those of `network`, and those of every saved network."""
    blocks = network.blocks
    for text in workspace.networks.all().values():
        blocks = merged(blocks, _blocks_in(text))
    return blocks


@lru_cache(maxsize=256)
def _blocks_in(text: str) -> dict[str, Definition]:
    try:
        return from_yaml(text).blocks if "\nblocks:" in text else {}
    except InputError:  # it says why when it is opened
        return {}
