"""A visitor's quota, and how much of it is used."""

import streamlit as st

from components.common.server import workspace
from convscope.quota import Quota, bytes_in
from convscope.sharing.access import SHORT_ID
from convscope.units import bytes_text


def usage(quota: Quota) -> None:
    own = workspace()
    disk, runs = bytes_in(own.folder), len(own.runs.active())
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
        f"You are visitor `{own.folder.name[:SHORT_ID]}`. Your work is tied to this browser "
        "by a cookie: export what you want to keep before you clear it."
    )
