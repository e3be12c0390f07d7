"""The images whose labels the run disputes, from all splits."""

import streamlit as st
from PIL import Image

from components.common.messages import plain
from components.common.server import workspace
from components.review.gallery import cards
from components.review.revision import label_control
from components.review.working import work_on_images
from convscope.api.reviewing import find_label_errors
from convscope.data.dataset import DataSet
from convscope.data.drawing import draw_boxes, draw_objects
from convscope.data.images import enlarged
from convscope.data.preprocessing import to_image
from convscope.inference.evaluation import LabelErrors
from convscope.inference.selection import image_name
from convscope.palette import SERIES
from convscope.tasks.inference import Suspect
from convscope.workspace import Run
from convscope.workspace.lookup import find_model
from convscope.workspace.reviews import FEWEST_IMAGES, affordable_images

SIDE = 360
DISPUTED = SERIES[5]
PIXELS_UNASKED = 2**24  # more images are searched only at a click


def label_errors(run: Run, data: DataSet) -> None:
    total = sum(data.counts.values())
    whole = f"search-all-{run.id}"
    most = max(FEWEST_IMAGES, PIXELS_UNASKED // (run.input[1] * run.input[2]))
    count = total if st.session_state.get(whole) else affordable_images(run.macs, most)
    found = work_on_images(
        "Looking for label errors",
        ("label errors", run.id, run.created, min(count, total)),
        [find_model(workspace(), run)],
        lambda progress: find_label_errors(
            run, images=count, progress=progress, workspace=workspace()
        ),
    )
    if found is None:
        return
    searched = len(found.searched)
    with st.container(horizontal=True, vertical_alignment="center"):
        if found.suspects:
            st.markdown(
                f"**{len(found.suspects):,} of {searched:,} images may be labelled wrongly**, the "
                "likeliest first. Some are only hard, so judge each by eye.",
                width="content",
            )
        else:
            st.markdown(f"**No likely label error among {searched:,} images.**", width="content")
        if searched < total:
            st.button(
                f"Search all {total:,}", on_click=st.session_state.update, args=({whole: True},)
            )
    columns = 4 if data.has_objects else 8
    for suspect in cards(found.suspects, columns, f"suspects-{run.id}"):
        _card(found, suspect)


def _card(found: LabelErrors, suspect: Suspect) -> None:
    data = found.searched.data
    position = found.searched.positions[suspect.row]
    st.image(_picture(found, suspect), width="stretch", output_format="PNG")
    label_control(data, position, suspect.suggested)
    name = image_name(data, position)
    st.markdown(f":small[{plain(suspect.reason)}]  \n:small[:gray[{plain(name)}]]")


def _picture(found: LabelErrors, suspect: Suspect) -> Image.Image:
    split = found.searched.split
    image = to_image(split.images[suspect.row])
    if split.objects is None or suspect.box is None:
        return enlarged(image)
    labelled = draw_objects(image, split.objects[suspect.row], side=SIDE)
    box = [edge * SIDE / max(image.size) for edge in suspect.box]
    return draw_boxes(labelled, box, ["?"], [DISPUTED])
