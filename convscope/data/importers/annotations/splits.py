"""The split that a source puts each image in: by lists, by `data.yaml`, or by names."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from convscope.data.dataset import SPLITS
from convscope.data.importers.annotations.pictures import Pictures
from convscope.data.importers.annotations.records import Annotations
from convscope.data.importers.annotations.yolo_settings import read_settings
from convscope.data.importers.given_splits import with_training_split
from convscope.data.importers.layout import SPELLINGS, split_named
from convscope.data.importers.listing import Files, plain_path
from convscope.data.importers.tables.formats import MAX_BYTES
from convscope.data.importers.text import LabelError

# Stricter than a folder's name, since Pascal VOC has a `cat_train.txt` for each class.
LIST_NAME = re.compile(rf"(trainval|{'|'.join(SPELLINGS.values())})[ _-]?\d*")

Places = list[tuple[str, PurePosixPath]]  # splits, each with a folder or a list


def splits_of(files: Files, pictures: Pictures, found: Annotations) -> dict[PurePosixPath, str]:
    """Gives each image its split. One that is in several is held out."""
    places = list(_declared(files, pictures)) if found.layout == "YOLO" else []
    lists = [(split, path) for split, path in places if path in files] or _lists(files, found)
    listed = _listed(files, pictures, lists, found)
    folders = {path: split for split, path in places if path not in files}
    is_complete = "train" in listed.values()
    splits = {}
    for image, labels in found.images.items():
        split = (
            labels.split
            or listed.get(image)
            or next((folders[parent] for parent in image.parents if parent in folders), None)
            or pictures.split_of(image)
            or pictures.split_of(labels.source)
        )
        if split or not is_complete:
            splits[image] = split or "train"
        else:
            found.skipped.append(f"`{image}` is in none of the lists of splits.")
    return with_training_split(splits)


def _lists(files: Files, found: Annotations) -> Places:
    paths = [p for p in files.with_suffix(".txt") if p not in found.handled]
    if main := [path for path in paths if path.parent.name.lower() == "main"]:
        found.handled |= {p for p in paths if "imagesets" in map(str.lower, p.parts)}
    named = (path for path in main or paths if LIST_NAME.fullmatch(path.stem.lower()))
    return [(split_named(path.stem) or "train", path) for path in named]


def _listed(
    files: Files, pictures: Pictures, lists: Places, found: Annotations
) -> dict[PurePosixPath, str]:
    listed: dict[PurePosixPath, str] = {}
    for split, path in sorted(lists, key=lambda entry: SPLITS.index(entry[0])):
        images = []
        missing = []
        for position, line in enumerate(files.text(path, MAX_BYTES).splitlines(), 1):
            try:
                images += [_image(line.strip(), path, split, pictures)] if line.strip() else []
            except LabelError as error:
                missing.append(f"`{path}`, line {position}: {error}.")
        if images or not missing:  # or else it is some other text
            found.handled.add(path)
            found.skipped += missing
            listed |= dict.fromkeys(images, split)
    return listed


def _image(line: str, path: PurePosixPath, split: str, pictures: Pictures) -> PurePosixPath:
    """Finds the image of a line, which may name its label file after it."""
    try:
        return pictures.find(line.strip('"'), path, split)
    except LabelError:
        if not line.lower().endswith(".xml"):
            raise
        return pictures.find(line.split()[0].removesuffix(".xml"), path, split)


def _declared(files: Files, pictures: Pictures) -> Iterator[tuple[str, PurePosixPath]]:
    """Finds the splits of `data.yaml`, by the longest end of each path that exists here."""
    known = {*files, *(folder for image in pictures.paths for folder in image.parents)}
    for settings in read_settings(files):
        for split, places in settings.places.items():
            for place in places:
                parts = [part for part in plain_path(place).parts if part not in ("/", "..")]
                # Without the name of its split, `test/images` would be any `images`.
                named = [at for at, part in enumerate(parts) if split_named(part)]
                starts = range(named[-1] + 1 if named else len(parts))
                ends = (settings.path.parent.joinpath(*parts[start:]) for start in starts)
                if path := next((end for end in ends if end in known), None):
                    yield split, path
