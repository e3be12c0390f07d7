"""Where the images to predict come from: examples, uploads, or a path on this machine."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from components.common.model_picker import Chosen
from components.common.server import workspace
from convscope.data.builtin.photos import sample_photos
from convscope.data.preprocessing import to_image
from convscope.inference.inputs import ImageFile, listed, uploaded
from convscope.inference.selection import Selection

EXAMPLES = "Examples"
FILES = "Files or ZIP"
FOLDER = "Folder"
PATH = "Path"
EXAMPLE_IMAGES = 48
LATEST_UPLOADS = "predict-uploads"


class Images(NamedTuple):
    key: Hashable  # changes when the images do
    files: list[ImageFile]


@contextmanager
def picked_images(chosen: Chosen) -> Iterator[Images | None]:
    """Yields None while there are none. Archives stay open within the block."""
    ways = [EXAMPLES, FILES, FOLDER, *[PATH] * workspace().takes_paths]
    way = st.segmented_control(
        "Images",
        ways,
        default=EXAMPLES,
        required=True,
        label_visibility="collapsed",
        key="predict-source",
        persist_state="session",
    )
    if way == EXAMPLES:
        yield Images(EXAMPLES, _examples(chosen))
    elif way == PATH:
        yield from _at_path()
    else:
        yield from _uploads(way)


def _examples(chosen: Chosen) -> list[ImageFile]:
    if not chosen.data:
        return [ImageFile(path.name, str(path)) for path in sample_photos().values()]
    split = Selection.of(chosen.data, "test").sample(EXAMPLE_IMAGES).split
    pairs = zip(split.arrays["names"], split.images[:], strict=True)
    return [ImageFile(str(name), to_image(pixels)) for name, pixels in pairs]


def _uploads(way: str) -> Iterator[Images | None]:
    """The latest uploads are kept, since the uploader forgets them when it is out of sight."""
    key = f"predict-{way}"
    kept = st.session_state.setdefault(LATEST_UPLOADS, {})
    listed_now = st.file_uploader(
        "A folder of images" if way == FOLDER else "Images, or ZIPs of them",
        accept_multiple_files="directory" if way == FOLDER else True,
        key=key,
        on_change=lambda: kept.update({way: st.session_state[key]}),
        label_visibility="collapsed",
    )
    uploads = kept.get(way)
    if uploads and not listed_now:
        st.caption("These are your latest uploads. New ones replace them.")
    if not uploads:
        yield None
        return
    contents: dict[str, bytes] = {}
    for number, upload in enumerate(uploads, 1):
        name = f"{number}/{upload.name}" if upload.name in contents else upload.name
        contents[name] = upload.getvalue()
    with uploaded(contents, workspace().data.limits) as files:
        yield Images(hash(tuple(upload.file_id for upload in uploads)), files)


def _at_path() -> Iterator[Images | None]:
    text = st.text_input(
        "Path of a folder, a ZIP or an image",
        placeholder="~/Pictures/unsorted",
        help="The quickest way for many images, since nothing is uploaded.",
        key="predict-path",
        persist_state="session",
    )
    path = text.strip().strip('"')
    if not path:
        yield None
        return
    with listed([path]) as files:
        paths = [path, *(file.source for file in files if isinstance(file.source, str))]
        yield Images(hash(tuple(map(_state, paths))), files)


def _state(path: str) -> Hashable:
    with suppress(OSError):
        return path, Path(path).expanduser().stat().st_mtime_ns
    return path
