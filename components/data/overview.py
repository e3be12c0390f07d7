"""A data set at a glance."""

import numpy as np
import streamlit as st

from components.common.messages import message, plain
from components.data.paging import paged
from components.data.strips import A_ROW, strip
from convscope.data.dataset import DataSet
from convscope.data.quality.advice import warnings_about

CLASSES_A_PAGE = 10


def facts(data: DataSet) -> None:
    counts = data.counts
    channels, height, width = data.outline.shape
    figures = {
        "Images": f"{sum(counts.values()):,}",
        **({"Objects": f"{data.class_counts.sum():,}"} if data.has_objects else {}),
        "Classes": f"{len(data.outline.classes):,}",
        "Stored at": f"{width} × {height} px, {'grey' if channels == 1 else 'colour'}",
        "Training / validation / test images": " / ".join(f"{n:,}" for n in counts.values()),
    }
    with st.container(horizontal=True, gap="medium"):
        for label, value in figures.items():
            st.metric(label, value, width="content")
    if data.report.reading:
        st.caption(message(f"Read with {data.report.reading}."))
    warnings = warnings_about(data)
    skipped = len(data.skipped)
    if skipped and data.has_objects:
        subject = "box or file was" if skipped == 1 else "boxes or files were"
        warnings.append(f"{skipped:,} {subject} left out or mended. See the Problems tab.")
    elif skipped:
        warnings.append(f"{skipped:,} {'file was' if skipped == 1 else 'files were'} skipped.")
    if warnings:
        lines = (f"{'- ' * (len(warnings) > 1)}{message(warning)}" for warning in warnings)
        st.warning("\n".join(lines), icon=":material/warning:")


def samples(data: DataSet) -> None:
    train = data.splits["train"]
    totals = data.class_counts.sum(0)
    for label in paged(range(len(totals)), CLASSES_A_PAGE, "samples"):
        images = train.images[np.flatnonzero(train.labels == label)[:A_ROW]]
        name = plain(data.outline.classes[label])
        strip(f"**{name}**  \n:gray[:small[{totals[label]:,} images]]", images)
