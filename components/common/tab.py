"""Tells the server which browser tab a page is in, so that a refresh finds the tab's own draft."""

from pathlib import Path

import streamlit as st

from components.common.draft import draft
from components.common.messages import collecting_errors, message
from components.common.server import workspace
from convscope.architecture.links import PARAMETER
from convscope.workspace import drafts

KEY = "tab"
RESTORED = "draft-restored"
FOLLOWED = "followed-link"  # the link that is open, but still in the address bar
_component = st.components.v2.component(
    KEY, js=Path(__file__).with_suffix(".js").read_text("utf-8")
)


@st.fragment
def identify_tab() -> None:
    """Asks the browser for the tab's id. It answers once a visit, and once after each link."""
    if st.session_state.pop(RESTORED, False):
        st.rerun()
    has_link = st.session_state.get(FOLLOWED) is not None
    request = {"tab": draft().tab, "link": has_link, "parameter": PARAMETER}
    _component(key=KEY, data=request, on_answer_change=_on_answer)


def _on_answer() -> None:
    answer = st.session_state[KEY]["answer"]
    if answer["link"]:
        st.query_params.pop(PARAMETER, None)
        st.session_state[FOLLOWED] = None
    shown = draft().snapshot()
    with collecting_errors(lambda text: st.toast(message(text))):
        _adopt(str(answer["tab"])[:32], went_back=answer["wentBack"])
    st.session_state[RESTORED] = draft().snapshot() != shown


def _adopt(tab: str, *, went_back: bool) -> None:
    current = draft()
    if tab != current.tab:
        drafts.delete(workspace(), current.tab)
        current.tab = tab
        own = drafts.get(workspace(), tab)
        if own and current.past and not went_back:  # a link has replaced the tab's network
            if kept := drafts.rescue(workspace(), own):
                st.toast(message(f"This tab's unsaved network was kept as `{kept}`."))
        elif own:
            current.restore(own)
    current.store(as_edit=False)
