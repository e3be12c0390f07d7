"""The network that one browser tab is building, with its undo history."""

import secrets
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass, field

import streamlit as st

from components.common.choices import LIBRARY, remember
from components.common.server import workspace
from convscope.architecture import Architecture, from_yaml
from convscope.errors import InputError
from convscope.workspace import drafts, networks
from convscope.workspace.drafts import Snapshot

MOST_UNDOS = 200


@dataclass
class Draft:
    tab: str
    network: Architecture
    edited: float = 0
    past: list[Architecture] = field(default_factory=list)
    future: list[Architecture] = field(default_factory=list)
    before: Architecture | None = None  # what the last step changed, for showing its effect
    # By name, each network as this tab last opened, saved or deleted it.
    settled: dict[str, Architecture] = field(default_factory=dict)
    # What the YAML tab shows for a network, if that was typed. It may hold an error.
    typed: dict[Architecture, str] = field(default_factory=dict)
    outdated: str | None = None  # why the network cannot use the user's blocks as they are now

    def follow_blocks(self) -> None:
        """Takes up any change to the user's Python blocks. That is no edit, and is not undone."""
        self.outdated = None
        self._apply_waiting_text()
        try:
            network = self.network.with_current_blocks()
        except InputError as error:
            self.outdated = str(error)
            return
        old = self.network
        self.network = network
        if network != old:
            if old in self.typed:
                self.typed[network] = self.typed.pop(old)
            self.store(as_edit=False)

    def edit(self, network: Architecture) -> None:
        if network != self.network:
            self.past = [*self.past[-MOST_UNDOS:], self.network]
            self.future.clear()
            self._show(network)

    def open(self, network: Architecture) -> str | None:
        """Replaces the network. Unsaved work is saved first, under the name that is returned."""
        kept = drafts.rescue(workspace(), self.snapshot()) if network != self.network else None
        if networks.is_saved(workspace(), network):
            self.settled[network.name] = network
        self.edit(network)
        self.before = None
        return kept

    def save(self) -> None:
        """Saves the network. It overwrites only the version that this tab started from."""
        last = self.settled.get(self.network.name)
        replacing = last.name if last and networks.is_saved(workspace(), last) else None
        saved = networks.save(workspace(), self.network, replacing=replacing)
        self.settled[saved.name] = saved
        self.edit(saved)
        self.store()

    def delete_saved(self) -> None:
        """Deletes the saved copy. Only a further edit makes the network unsaved work again."""
        workspace().networks.delete(self.network.name)
        self.settled[self.network.name] = self.network
        self.store()

    def undo(self) -> None:
        if self.past:
            self.future.append(self.network)
            self._show(self.past.pop())

    def redo(self) -> None:
        if self.future:
            self.past.append(self.network)
            self._show(self.future.pop())

    def snapshot(self) -> Snapshot:
        return Snapshot(
            network=self.network,
            settled=self.settled.get(self.network.name),
            typed=self.typed.get(self.network),
            edited=self.edited,
        )

    def restore(self, snapshot: Snapshot) -> None:
        self.network = snapshot.network
        self.edited = snapshot.edited
        if snapshot.settled:
            self.settled[snapshot.settled.name] = snapshot.settled
        if snapshot.typed is not None:
            self.typed[snapshot.network] = snapshot.typed

    def store(self, *, as_edit: bool = True) -> None:
        if as_edit:
            self.edited = time.time()
        with suppress(sqlite3.OperationalError):  # on a full disk it lasts for this visit
            drafts.put(workspace(), self.tab, self.snapshot())

    def _apply_waiting_text(self) -> None:
        """Reads a saved network that was opened as text, once its missing block is back."""
        text = self.typed.get(self.network)
        if text and not self.network.layers and text == workspace().networks.get(self.network.name):
            with suppress(InputError):
                network = from_yaml(text)
                del self.typed[self.network]
                self.network = self.settled[network.name] = network

    def _show(self, network: Architecture) -> None:
        self.before = self.network
        self.network = network
        self.store()
        remember(LIBRARY, None)


def draft() -> Draft:
    """Returns this tab's draft. It is the latest of any tab, until `tab.py` finds an own one."""
    if "draft" not in st.session_state:
        latest = drafts.latest(workspace())
        st.session_state.draft = Draft(secrets.token_hex(8), latest.network)
        st.session_state.draft.restore(latest)
    st.session_state.draft.follow_blocks()
    return st.session_state.draft
