"""Predictions for the user's images, as a gallery and as files."""

import io
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import PureWindowsPath
from typing import Any

import streamlit as st
from PIL import Image

from components.common.files import file_name
from components.common.messages import message, plain, showing_errors
from components.common.model_picker import Chosen
from components.common.server import workspace
from components.common.working import reserving, work_out
from components.predict.sources import Images, picked_images
from components.review.gallery import cards, heatmap_button, open_on_explain
from convscope.data.drawing import class_colour, draw_boxes
from convscope.data.images import enlarged
from convscope.inference.inputs import ImageFile
from convscope.inference.predicting import predict_files
from convscope.inference.results import WRITERS, ImageResult
from convscope.tasks.detection.decoding import CONFIDENCE
from convscope.tasks.inference import inference_of

SIDE = 360
MOST_ERRORS_SHOWN = 100
THUMBNAILS = "predict-thumbnails"
BYTES_A_ROW = 400


class _Results(list[ImageResult]):
    @cached_property
    def nbytes(self) -> int:
        """Tells the cache of results how much memory they take."""
        return BYTES_A_ROW * sum(1 + len(result.answers) for result in self)


def _has_boxes(chosen: Chosen) -> bool:
    return "box" in inference_of(chosen.model).columns


def _label(result: ImageResult) -> str:
    return result.answers[0].label if result.answers else ""


def _confidence(result: ImageResult) -> float:
    return result.answers[0].probability if result.answers else 0


ORDERS: dict[str, Callable[[ImageResult], Any]] = {
    "Class": lambda result: (not result.answers, _label(result).casefold(), -_confidence(result)),
    "Surest first": lambda result: -_confidence(result),
    "Least sure first": _confidence,
    "File name": lambda result: result.file,
}


def show_predictions(chosen: Chosen) -> None:
    with showing_errors(), picked_images(chosen) as images:
        if images is not None:
            # One photo may take all of a visitor's memory while it is decoded.
            with reserving("Predicting", lambda: int(workspace().memory_limit)):
                _predictions(chosen, images)


def _predictions(chosen: Chosen, images: Images) -> None:
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    confidence = None
    if _has_boxes(chosen):
        confidence = controls.slider("Confidence", 0.05, 0.95, CONFIDENCE, 0.05, width=200)
    memory = workspace().memory_limit
    work = partial(predict_files, chosen.model, images.files, confidence=confidence, memory=memory)
    results = work_out(
        f"Predicting {len(images.files):,} images",
        ("predict", chosen.key, images.key, confidence),
        lambda progress: _Results(work(progress=progress)),
    )
    if results is None:
        return
    with controls:
        shown = _pick_shown(results)
        _downloads(chosen, results)
    _unreadable([result.error for result in results if result.error])
    _gallery(chosen, images, results, shown)


def _pick_shown(results: Sequence[ImageResult]) -> list[int]:
    """The positions of the results to show, in their order."""
    labels = [{answer.label for answer in result.answers} for result in results]
    counts = Counter(label for own in labels for label in own)
    readable = [index for index, result in enumerate(results) if not result.error]
    wanted = st.selectbox(
        "Class",
        [label for label, _ in counts.most_common()],
        index=None,
        placeholder=f"All {len(readable):,} images",
        format_func=lambda label: f"{label} ({counts[label]:,})",
        width=220,
    )
    order = ORDERS[st.selectbox("Sort by", list(ORDERS), width=180)]
    kept = (index for index in readable if wanted is None or wanted in labels[index])
    return sorted(kept, key=lambda index: order(results[index]))


def _downloads(chosen: Chosen, results: Sequence[ImageResult]) -> None:
    def content(suffix: str) -> bytes:
        text = io.StringIO(newline="")
        rows = (row for result in results for row in result.rows())
        WRITERS[suffix](text, rows, inference_of(chosen.model).columns)
        return text.getvalue().encode()

    for suffix in WRITERS:
        st.download_button(
            suffix[1:].upper(),
            partial(content, suffix),
            file_name(f"{chosen.model.blueprint.name} predictions", suffix),
            icon=":material/download:",
            on_click="ignore",
        )


def _unreadable(errors: Sequence[str]) -> None:
    if not errors:
        return
    title = f"{len(errors):,} file{'s' * (len(errors) != 1)} could not be read"
    with st.expander(title, icon=":material/broken_image:"):
        st.markdown("\n".join(f"- {message(error)}" for error in errors[:MOST_ERRORS_SHOWN]))
        if len(errors) > MOST_ERRORS_SHOWN:
            st.caption("The CSV lists them all.")


def _gallery(
    chosen: Chosen, images: Images, results: Sequence[ImageResult], shown: list[int]
) -> None:
    """Only the page's own images are read again, and they are kept until the page is turned."""
    earlier = st.session_state.get(THUMBNAILS, {})
    thumbnails = {}
    page = f"predictions-{hash((chosen.key, images.key, *shown[:100]))}"
    for index in cards(shown, 4 if _has_boxes(chosen) else 8, page, rows=3):
        key = (chosen.key, images.key, index)
        file = images.files[index]
        result = results[index]
        with showing_errors():  # the file may have gone since
            thumbnails[key] = earlier.get(key) or _thumbnail(chosen, file)
            st.image(_marked(chosen, result, *thumbnails[key]), width="stretch")
            name = plain(PureWindowsPath(result.file).name)  # it knows both kinds of slash
            st.markdown(f":small[{_in_words(result)}]  \n:small[:gray[{name}]]")
            if heatmap_button(result.file, index):
                open_on_explain(chosen.name, result.file, _read(chosen, file)[0])
    st.session_state[THUMBNAILS] = thumbnails


def _read(chosen: Chosen, file: ImageFile) -> tuple[Image.Image, tuple[int, int]]:
    return file.read(0, chosen.model.preprocessing.value_range, workspace().memory_limit)


def _thumbnail(chosen: Chosen, file: ImageFile) -> tuple[Image.Image, float]:
    """A small copy of the image, and its scale."""
    image, (width, _) = _read(chosen, file)
    image = enlarged(image)
    image.thumbnail((SIDE, SIDE))
    return image, image.width / width


def _marked(chosen: Chosen, result: ImageResult, image: Image.Image, scale: float) -> Image.Image:
    boxed = [answer for answer in result.answers if answer.box]
    if not boxed:
        return image
    return draw_boxes(
        image,
        [[edge * scale for edge in answer.box or ()] for answer in boxed],
        [f"{answer.label} {answer.probability:.2f}" for answer in boxed],
        [class_colour(chosen.model.labels.index(answer.label)) for answer in boxed],
    )


def _in_words(result: ImageResult) -> str:
    if not result.answers:
        return "No objects"
    if not result.answers[0].box:
        return f"**{plain(_label(result))}**, {100 * _confidence(result):.0f}\u00a0%"
    counts = Counter(answer.label for answer in result.answers)
    return ", ".join(f"{count} **{plain(label)}**" for label, count in counts.most_common())
