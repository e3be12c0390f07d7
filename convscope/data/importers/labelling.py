"""Decides which images a source holds, and whether folders or tables give their classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from convscope.data import images
from convscope.data.importers import label_table
from convscope.data.importers.label_table import ImageIndex, LabelTable, with_one_spelling
from convscope.data.importers.layout import Item, items_in_folders
from convscope.data.importers.listing import Files, read_whole
from convscope.errors import InputError


@dataclass(frozen=True)
class Labelled:
    items: Sequence[Item]
    origin: str  # where the classes come from, as a phrase
    skipped: Sequence[str] = ()


def label_images(files: Files, name: str, table: PurePosixPath | None = None) -> Labelled:
    """A table wins over folders if it is the one asked for, or has a column headed as labels."""
    pictures = [path for path in files if path.suffix[1:].lower() in images.SUFFIXES]
    if not pictures:
        raise InputError(
            f"`{name}` comes with no images. Give a folder or ZIP with one folder of images a "
            "class, images with a CSV of labels, images with their boxes, `.npz` files or idx "
            "files."
        )
    items = [] if table else items_in_folders(pictures)
    has_folders = len({item.label for item in items}) > 1
    paths = [table] if table else [p for p in files if p.suffix.lower() in label_table.SUFFIXES]
    tables = _tables(files, paths, pictures, has_folders)
    skipped: list[str] = []
    if tables:
        listed = {item.path: item for table in tables for item in table.items(skipped)}
        items = with_one_spelling(list(listed.values()))
        origin = ", ".join(f"`{table.path}`" for table in tables)
        unlabelled = f"has no label in {origin}"
    elif paths and not has_folders:
        raise InputError(
            f"`{paths[0]}` names none of the images, such as `{pictures[0]}`. It needs a column "
            "of file names and a column of labels."
        )
    else:
        origin, unlabelled = "folder names", "is in no folder of a training class"
    used, known = {*(item.path for item in items), *(t.path for t in tables)}, set(pictures)
    for path in (path for path in files if path not in used):
        skipped.append(f"`{path}` {unlabelled if path in known else 'is not an image'}.")
    return Labelled(items, origin, skipped)


def _tables(
    files: Files, paths: list[PurePosixPath], pictures: list[PurePosixPath], has_folders: bool
) -> list[LabelTable]:
    index = ImageIndex(pictures if paths else [])
    # A competition's sample submission has labels, but they are placeholders.
    real = [path for path in paths if len(paths) == 1 or "submission" not in path.name.lower()]
    read = (LabelTable.read(p, read_whole(files, p, label_table.MAX_BYTES), index) for p in real)
    tables = [table for table in read if table]
    named = [table for table in tables if table.names_its_labels]
    return named if named or has_folders else tables
