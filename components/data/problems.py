"""The files that need a look: copies of each other, those that were skipped, and bad boxes."""

import streamlit as st

from components.common.messages import message, plain
from components.data.boxes import with_boxes
from components.data.distributions import SPLIT_NAMES
from components.data.paging import paged
from convscope.data.dataset import DataSet
from convscope.data.images import enlarged
from convscope.data.preprocessing import to_image
from convscope.data.quality.report import Duplicate

GROUPS_A_PAGE = 4
MOST_COPIES = 6
FAULTS_A_PAGE = 4
BOXED_PIXELS = 280


def duplicates(data: DataSet) -> None:
    groups = data.report.duplicates
    if not groups:
        searched = "No duplicates were found." if data.report.searched else ""
        st.caption(searched or "Built-in data sets are not searched for duplicates.")
    for group in paged(groups, GROUPS_A_PAGE, "duplicates"):
        with st.container(border=True, horizontal=True):
            for copy in group[:MOST_COPIES]:
                _copy(data, copy)
            if len(group) > MOST_COPIES:
                st.caption("and more")


def _copy(data: DataSet, copy: Duplicate) -> None:
    place = SPLIT_NAMES[copy.split]
    with st.container(width=BOXED_PIXELS if data.has_objects else 160, gap="xxsmall"):
        if data.has_objects:
            st.image(with_boxes(data, copy.split, copy.position, 2 * BOXED_PIXELS, named=False))
        else:
            picture = enlarged(to_image(data.splits[copy.split].images[copy.position]))
            place = f"{data.classes[copy.label]}, {place}"
            st.image(picture, width=110, output_format="PNG")
        st.caption(f"**{plain(place)}**  \n{plain(copy.name)}")


def box_problems(data: DataSet) -> None:
    if not data.skipped:
        st.caption("Every file and every box was used.")
        return
    skipped(data)
    faults = data.report.faults
    for start in paged(range(0, len(faults), FAULTS_A_PAGE), 1, "faults"):
        for column, fault in zip(st.columns(FAULTS_A_PAGE), faults[start:], strict=False):
            column.image(with_boxes(data, fault.split, fault.position, 2 * BOXED_PIXELS))
            column.caption(message(fault.text))


def skipped(data: DataSet) -> None:
    if reasons := [reason.replace("`", "") for reason in data.outline.skipped]:
        st.dataframe({"File and reason": reasons}, hide_index=True)
    else:
        st.caption("Every file was used.")
