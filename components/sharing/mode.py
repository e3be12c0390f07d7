"""Whether the server is shared, and what changes in Streamlit when it is."""

from functools import cache

import streamlit as st

from components.common.streamlit_internals import set_server_option
from components.sharing.gate import VISITOR_HEADER
from convscope.files import default_folder
from convscope.launcher import hosts_for_others, is_loopback, shared_quota
from convscope.quota import Quota
from convscope.sharing.access import Access
from convscope.units import bytes_text
from convscope.workspace.workspace import Workspace

VISITOR = "visitor"
FAILED = "Something went wrong. Reload the page, or tell the server's owner."


@cache
def quota() -> Quota | None:
    """Returns each visitor's quota, or None on a server that is not shared."""
    return shared_quota(st.get_option("server.address"))


def access() -> Access:
    return Access(default_folder())


def visitor_id() -> str:
    known = st.user.get(VISITOR)
    if not known:
        raise RuntimeError("No visitor is known here. Ask for the workspace on a page's thread.")
    return str(known)


def faces_the_network() -> bool:
    return quota() is not None and not is_loopback(st.get_option("server.address") or "")


def addresses() -> list[str]:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    rest = f"{st.get_option('server.port')}/{st.get_option('server.baseUrlPath').strip('/')}"
    hosts = hosts_for_others(st.get_option("server.address") or "0.0.0.0")
    return [f"{scheme}://{host}:{rest}".rstrip("/") for host in hosts]


def open_to_visitors(each: Quota) -> None:
    """Sets the options of a shared server, so that they hold however it was started."""
    Workspace.has_default = False
    largest = min(each.disk, each.memory // 2) // 2**20
    set_server_option("server.trustedUserHeaders", {VISITOR_HEADER: VISITOR})
    set_server_option("server.maxUploadSize", max(1, largest))
    set_server_option("client.showErrorDetails", "none")  # a traceback goes to the log alone
    print(_banner(each), flush=True)


def hide_failure(_: Exception) -> bool:
    """Shows a visitor a plain error, since Streamlit's own words are about its cloud."""
    if quota():
        st.exception(RuntimeError(FAILED))
    return quota() is not None


def _banner(each: Quota) -> str:
    lines = [
        "Convscope is shared. Each browser that enters the code gets a workspace of its own.",
        "",
        *(f"Address:      {address}" for address in addresses()),
        f"Access code:  {access().code}",
        "",
        f"Each visitor has {bytes_text(each.disk)} of disk, {each.runs} runs in the queue, "
        f"{each.turn} a turn and {bytes_text(each.memory)} of memory.",
        "`convscope code --new` replaces the code.",
    ]
    if faces_the_network() and not st.get_option("server.sslCertFile"):
        lines.append("The traffic is not encrypted. Outside a trusted network, use an HTTPS proxy.")
    return "".join(f"\n  {line}".rstrip(" ") for line in lines) + "\n"
