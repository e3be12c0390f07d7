"""The files that need a look: copies of each other, and those that were skipped."""

import streamlit as st

from components.common.messages import plain
from components.data.distributions import SPLIT_NAMES
from components.data.paging import paged
from convscope.data.dataset import DataSet
from convscope.data.images import enlarged
from convscope.data.preprocessing import to_image

GROUPS_A_PAGE, MOST_COPIES = 4, 6


def duplicates(data: DataSet) -> None:
    groups = data.report.duplicates
    if not groups:
        searched = "No duplicates were found." if data.report.searched else ""
        st.caption(searched or "Built-in data sets are not searched for duplicates.")
    for group in paged(groups, GROUPS_A_PAGE, "duplicates"):
        with st.container(border=True, horizontal=True):
            for copy in group[:MOST_COPIES]:
                picture = enlarged(to_image(data.splits[copy.split].images[copy.position]))
                place = f"{data.outline.classes[copy.label]}, {SPLIT_NAMES[copy.split]}"
                with st.container(width=160, gap="xxsmall"):
                    st.image(picture, width=110, output_format="PNG")
                    st.caption(f"**{plain(place)}**  \n{plain(copy.name)}")
            if len(group) > MOST_COPIES:
                st.caption("and more")


def skipped(data: DataSet) -> None:
    if reasons := [reason.replace("`", "") for reason in data.outline.skipped]:
        st.dataframe({"File and reason": reasons}, hide_index=True)
    else:
        st.caption("Every file was used.")
