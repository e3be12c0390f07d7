"""The networks that are being edited, one for each browser tab."""

import json
from contextlib import suppress
from typing import Any

from pydantic import ValidationError, field_serializer, field_validator

from convscope.architecture import Architecture, from_yaml, gallery
from convscope.validation import Frozen
from convscope.workspace import networks
from convscope.workspace.workspace import Workspace

FIRST = "tiny-residual"
PREFIX = "draft:"
MOST_DRAFTS = 50


class Snapshot(Frozen):
    """One tab's draft, as it is stored."""

    network: Architecture
    settled: Architecture | None = None  # the network as it was last opened, saved or deleted
    typed: str | None = None  # the text on the YAML tab
    edited: float = 0  # seconds since 1970

    @field_serializer("network", "settled")
    def _write(self, network: Architecture | None) -> dict[str, Any] | None:
        """With its Python blocks' code, so that it outlives their files."""
        return network.as_stored() if network else None

    @field_validator("network", "settled", mode="before")
    @classmethod
    def _read(cls, value: Any) -> Any:
        return Architecture.from_stored(value, from_run=False) if isinstance(value, dict) else value


def get(workspace: Workspace, tab: str) -> Snapshot | None:
    """Returns a tab's draft, or None if it has none that can be read."""
    with suppress(ValidationError):
        return Snapshot.model_validate_json(workspace.choices.get(PREFIX + tab) or "")
    return None


def put(workspace: Workspace, tab: str, snapshot: Snapshot) -> None:
    """Stores a tab's draft. A new tab makes room by dropping the oldest draft past the limit."""
    if workspace.choices.get(PREFIX + tab) is None:
        for oldest in tabs(workspace)[MOST_DRAFTS - 1 :]:
            delete(workspace, oldest)
    workspace.choices.put(PREFIX + tab, snapshot.model_dump_json())


def delete(workspace: Workspace, tab: str) -> None:
    workspace.choices.delete(PREFIX + tab)


def tabs(workspace: Workspace) -> list[str]:
    """Lists the tabs that have a draft, the last edited first."""
    edited = {
        key.removeprefix(PREFIX): json.loads(text)["edited"]
        for key, text in workspace.choices.all().items()
        if key.startswith(PREFIX)
    }
    return sorted(edited, key=edited.__getitem__, reverse=True)


def latest(workspace: Workspace) -> Snapshot:
    """Returns the draft that a new tab starts from."""
    snapshots = (get(workspace, tab) for tab in tabs(workspace))
    return next(filter(None, snapshots), None) or _shared_draft(workspace)


def is_unsaved(workspace: Workspace, snapshot: Snapshot) -> bool:
    network = snapshot.network
    settled = snapshot.settled and snapshot.settled.as_data()
    changed = bool(network.layers) and network.as_data() != settled
    return changed and not networks.is_saved(workspace, network)


def rescue(workspace: Workspace, snapshot: Snapshot) -> str | None:
    """Saves a draft that holds unsaved work, and returns the name that it got."""
    if is_unsaved(workspace, snapshot):
        return networks.save(workspace, snapshot.network).name
    return None


def _shared_draft(workspace: Workspace) -> Snapshot:
    """Reads the one draft that release 0.2.0 kept for all tabs, or else starts a new one."""
    data, saved_as = (
        json.loads(workspace.choices.get(key) or "null") for key in ("network", "saved-as")
    )
    saved = saved_as and workspace.networks.get(saved_as)
    return Snapshot(
        network=Architecture.from_data(data) if data else gallery.load(FIRST),
        settled=from_yaml(saved) if saved else None,
    )
