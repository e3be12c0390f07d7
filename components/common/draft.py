"""The network that is being built, with its undo history."""

from dataclasses import dataclass, field

import streamlit as st

from components.common.choices import LIBRARY, remember, remembered
from components.common.server import workspace
from convscope.architecture import Architecture, gallery
from convscope.workspace.networks import keep_if_unsaved

FIRST = "tiny-residual"
MOST_UNDOS = 200


@dataclass
class Draft:
    network: Architecture
    past: list[Architecture] = field(default_factory=list)
    future: list[Architecture] = field(default_factory=list)
    before: Architecture | None = None  # what the last step changed, for showing its effect

    def edit(self, network: Architecture) -> None:
        if network != self.network:
            self.past = [*self.past[-MOST_UNDOS:], self.network]
            self.future.clear()
            self._show(network)

    def open(self, network: Architecture) -> str | None:
        """Replaces the network. Unsaved work is saved first, under the name that is returned."""
        kept = keep_if_unsaved(workspace(), self.network) if network != self.network else None
        self.edit(network)
        self.before = None
        return kept

    def undo(self) -> None:
        if self.past:
            self.future.append(self.network)
            self._show(self.past.pop())

    def redo(self) -> None:
        if self.future:
            self.past.append(self.network)
            self._show(self.future.pop())

    def _show(self, network: Architecture) -> None:
        self.before, self.network = self.network, network
        remember("network", network.as_data())
        remember(LIBRARY, None)


def draft() -> Draft:
    if "draft" not in st.session_state:
        kept = remembered("network")
        st.session_state.draft = Draft(
            Architecture.from_data(kept) if kept else gallery.load(FIRST)
        )
    return st.session_state.draft
