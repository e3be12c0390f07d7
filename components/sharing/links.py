"""Making a link to what is on screen, and opening one."""

from contextlib import suppress
from urllib.parse import urlsplit

import streamlit as st

from components.common.choices import LIBRARY, NETWORKS, RUN, remember, remembered
from components.common.draft import draft
from components.common.messages import message, showing_errors
from components.common.model_picker import follow_run
from components.common.networks import DRAFT, FROM_RUN, source_of
from components.common.server import workspace
from components.common.tab import FOLLOWED
from components.sharing import mode
from convscope.architecture import Architecture
from convscope.architecture.links import LOCAL_SERVER, PARAMETER, Link, pack, read_link, unpack
from convscope.errors import InputError
from convscope.launcher import is_loopback
from convscope.workspace.lookup import blueprint_of
from convscope.workspace.run import Kind

ABOUT_A_RUN = ("explore", "compare", "features", "explain", "compress")
POPOVER = "share"
PASTED = "pasted-link"


def follow_link(page: str) -> None:
    """Opens the link in the address bar, once.

    The browser then removes it, so that neither a refresh nor Back undoes the visitor's edits.
    """
    payload = st.query_params.get(PARAMETER)
    if payload is None or payload == st.session_state.get(FOLLOWED):
        return
    st.session_state[FOLLOWED] = payload
    st.session_state[POPOVER] = False
    st.session_state[PASTED] = ""
    try:
        st.toast(message(_open(unpack(payload), page)), icon=":material/link:", duration="long")
    except InputError as error:
        text = message(f"{error} Nothing was changed.")
        st.toast(text, icon=":material/link_off:", duration="infinite")


def share(page: str) -> None:
    network = _on_screen(page)
    with showing_errors():
        address = Link(network, page).address(_server(page))
        st.markdown(message(f"This link opens a copy of `{network.name}` on {page.title()}."))
        with st.container(key="link"):
            st.code(address, None)
        who = (
            "Whoever follows it also needs the access code."
            if mode.quota()
            else "This server answers only you, so others paste it below in their own Convscope."
        )
        st.caption(f"It holds the architecture, and no weights, data or runs. {who}")
    pasted = st.text_input("Open a link from any Convscope", key=PASTED, placeholder="Paste it")
    if pasted:
        with showing_errors():
            link = read_link(pasted)
            st.switch_page(f"pages/{link.page}.py", query_params={PARAMETER: pack(link.network)})


def _open(network: Architecture, page: str) -> str:
    """Makes the network the one that every page shows, and says what happened."""
    kept = draft().open(network)
    remember(LIBRARY, None)
    remember(NETWORKS, [DRAFT])
    outcome = f"Opened your own copy of `{network.name}`."
    if kept:
        outcome += f" Your unsaved network was kept as `{kept}`."
    if page not in ABOUT_A_RUN:
        return outcome
    if trained := _run_of(network):
        remember(RUN, trained)
        follow_run(page)
        return outcome
    for untrained in ("explore", "features"):
        remember(f"{untrained}-model", [DRAFT, remembered(RUN)])
    return f"{outcome} A link holds no weights, so train it to see its results here."


def _run_of(network: Architecture) -> str | None:
    own = workspace()
    namesakes = (run for run in own.runs.finished() if run.model == network.name)
    plain = (run for run in namesakes if run.kind is Kind.TRAIN)
    return next((run.id for run in plain if blueprint_of(own, run).architecture == network), None)


def _on_screen(page: str) -> Architecture:
    """The network from Build stands in for a library's, which is not made of our blocks."""
    names = {
        "inspect": remembered(LIBRARY),
        "train": next(iter(remembered(NETWORKS, [])), "").removeprefix(FROM_RUN),
    } | dict.fromkeys(ABOUT_A_RUN, st.session_state.get(f"{page}-model") or remembered(RUN))
    with suppress(InputError):
        if network := source_of(names.get(page) or DRAFT).architecture:
            return network
    return draft().network


def _server(page: str) -> str:
    """The address in the browser, unless that is the teacher's `localhost`."""
    server = (st.context.url or LOCAL_SERVER).rstrip("/").removesuffix(f"/{page}")
    unreachable = is_loopback(urlsplit(server).hostname or "")
    return mode.addresses()[0] if unreachable and mode.faces_the_network() else server
