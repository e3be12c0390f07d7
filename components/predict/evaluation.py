"""A model's scores on a labelled data set."""

import json

import streamlit as st

from components.common.data_picker import pick_data
from components.common.files import file_name
from components.common.messages import message
from components.common.model_picker import Chosen
from components.common.server import workspace
from components.review.scores import show_scores
from components.review.views import show_evaluation
from components.review.working import work_on_images
from convscope.api.evaluating import evaluate, load_labelled
from convscope.data.builtin.catalogue import BUILT_IN
from convscope.data.dataset import DataSet
from convscope.tasks import task_infos

SPLITS = {
    "Automatic": None,
    "Test split": "test",
    "Validation split": "val",
    "Training split": "train",
    "All images": "all",
}
SPLIT_HELP = "Automatic is the test split if the data came with one, and otherwise all images."
NOUNS = {"test": "test images", "val": "validation images", "train": "training images"}


def pick_labelled(chosen: Chosen) -> str:
    """Each model remembers its data set, which at first is its own."""
    default = task_infos()[chosen.model.blueprint.task].usual_data
    if run := chosen.run:
        at_hand = workspace().data.find(run.fingerprint, chosen.model.labels, run.data_reference)
        default = at_hand or (run.data_reference if run.data_reference in BUILT_IN else default)
    with st.container(width=380):
        return pick_data(f"evaluate-{chosen.name}", default)


def load_for(chosen: Chosen, reference: str) -> DataSet | None:
    """Returns None until the user has asked for a download that it needs."""
    if workspace().data.needs_download(reference) and not st.button("Download the data set"):
        return None
    with st.spinner("Preparing the data set…"):
        return load_labelled(workspace(), reference, chosen.model)


def show_evaluate(chosen: Chosen) -> None:
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        reference = pick_labelled(chosen)
        split = SPLITS[st.selectbox("Images", list(SPLITS), help=SPLIT_HELP, width=180)]
    data = load_for(chosen, reference)
    if data is None:
        return
    key = ("evaluate", chosen.key, data.fingerprint, data.outline, split)
    evaluation = work_on_images(
        "Evaluating",
        key,
        [chosen.model],
        lambda progress: evaluate(
            chosen.name, reference, split=split, progress=progress, workspace=workspace()
        ),
    )
    if evaluation is None:
        return
    controls.download_button(
        "JSON",
        lambda: json.dumps(evaluation.as_data(curves=True)),
        file_name(f"{chosen.model.blueprint.name} on {data.outline.name}", ".json"),
        icon=":material/download:",
        on_click="ignore",
    )
    noun = NOUNS.get(evaluation.split_name, "images")
    show_scores(evaluation.review.scores, evaluation.images, noun)
    if evaluation.notes:
        st.warning("  \n".join(map(message, evaluation.notes)), icon=":material/rule:")
    show_evaluation(evaluation, chosen.name, f"evaluate-{hash(key)}")
