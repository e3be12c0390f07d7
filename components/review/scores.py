"""A row of scores, each with its meaning."""

from collections.abc import Mapping

import streamlit as st

from convscope.tasks.classification.review import accuracy_interval

SCORES = {
    "accuracy": (
        "Accuracy",
        "The share of images whose likeliest class is right. The interval is how far another "
        "sample of images could move it.",
    ),
    "top5": ("Top-5", "The share of images whose class is among the five likeliest."),
    "f1": ("Macro F1", "The harmonic mean of precision and recall, averaged over the classes."),
    "auc": (
        "ROC AUC",
        "The chance that an image of a class scores higher for it than an image of another "
        "class does, averaged over the classes.",
    ),
    "average_precision": (
        "PR AUC",
        "Average precision: the area under the precision-recall curve, averaged over the classes.",
    ),
    "map50": (
        "mAP50",
        "Mean average precision, where a box is right if it overlaps its object by 50 %.",
    ),
    "map75": ("mAP75", "The same, for an overlap of 75 %."),
    "map50_95": ("mAP50:95", "The mean over ten thresholds of overlap, from 50 to 95 %."),
    "precision": ("Precision", "Of the boxes surer than 0.5, the share that find an object."),
    "recall": ("Recall", "Of the objects, the share that a box surer than 0.5 finds."),
}


def show_scores(
    scores: Mapping[str, float | None], images: int | None, noun: str = "images"
) -> None:
    with st.container(horizontal=True, gap="large"):
        for key, score in scores.items():
            if score is not None:
                name, meaning = SCORES[key]
                st.metric(name, f"{100 * score:.1f} %", help=meaning, width="content")
    if images:
        st.caption(_basis(scores.get("accuracy"), images, noun))


def _basis(accuracy: float | None, images: int, noun: str) -> str:
    if accuracy is None:
        return f"From {images:,} {noun}."
    low, high = accuracy_interval(accuracy, images)
    interval = f"{100 * low:.1f}–{100 * high:.1f} %"
    return f"From {images:,} {noun}. The accuracy's 95 % interval is {interval}."
