"""A visitor's quota, and how much of it is used."""

import streamlit as st

from components.common.messages import showing_errors
from components.common.server import workspace
from components.sharing import mode
from components.sharing.sign_in import RECOVER
from convscope.quota import Quota, bytes_in
from convscope.sharing.access import SHORT_ID
from convscope.units import bytes_text


def usage(quota: Quota) -> None:
    own = workspace()
    disk = bytes_in(own.folder)
    runs = len(own.runs.active())
    st.markdown("**Your share of this server**")
    st.progress(
        min(1.0, disk / quota.disk), f"Disk: {bytes_text(disk)} of {bytes_text(quota.disk)}"
    )
    st.progress(min(1.0, runs / quota.runs), f"Runs in the queue: {runs} of {quota.runs}")
    st.caption(
        f"A run has a turn of {quota.turn}, after which it can be resumed. "
        f"A run, network or import may take {bytes_text(quota.memory)} of memory."
    )
    st.caption(
        f"You are visitor `{own.folder.name[:SHORT_ID]}`. A cookie ties your work to this "
        "browser. With your recovery code, any other browser finds it too."
    )
    # Only on request, since this screen may be on a projector.
    if st.button("Show my recovery code", icon=":material/key:"):
        with showing_errors():
            _recovery_code()
    st.html(f'<small><a href="?{RECOVER}" style="color: inherit">Enter a recovery code</a></small>')


def _recovery_code() -> None:
    access = mode.access()
    st.code(access.recovery_code(st.context.cookies.get(access.cookie_name, "")), language=None)
    st.caption("Write it down and keep it private. It opens your work to whoever has it.")
