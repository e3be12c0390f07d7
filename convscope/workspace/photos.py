"""The images that a user has brought to look into a network with."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Literal

from PIL import Image

from convscope.data.images import encoded
from convscope.files import write_atomically
from convscope.validation import Frozen
from convscope.workspace.workspace import Workspace

MOST_PHOTOS = 50
LONG_SIDE = 1280  # plenty for a screen


class _Entry(Frozen):
    name: str
    added: int
    format: Literal["png", "tiff"] = "png"


@dataclass(frozen=True)
class Photo:
    key: str  # the same key always means the same pixels
    name: str
    path: Path


def all_photos(workspace: Workspace) -> list[Photo]:
    """Lists the photos, the oldest first."""
    entries = {key: _Entry.model_validate_json(v) for key, v in workspace.photos.all().items()}
    keys = sorted(entries, key=lambda key: entries[key].added)
    return [
        Photo(key, entries[key].name, _path(workspace, key, entries[key].format)) for key in keys
    ]


def add_photo(workspace: Workspace, name: str, image: Image.Image) -> str:
    """Keeps the pixels without the file's metadata, in place of the oldest photo if need be.

    A 16-bit or float image keeps its values, since each model scales them in its own way.
    """
    small = image.convert(image.mode[0] if is_deep(image) else "RGB")
    small.thumbnail((LONG_SIDE, LONG_SIDE))
    small.info.clear()
    format: Literal["png", "tiff"] = "tiff" if is_deep(image) else "png"
    content = _tiff(small) if is_deep(image) else encoded(small)
    key = hashlib.sha256(name.encode(errors="replace") + content).hexdigest()[:32]
    others = [photo for photo in all_photos(workspace) if photo.key != key]
    numbered = (f"{name} ({number})" if number > 1 else name for number in count(1))
    free = next(one for one in numbered if all(one != photo.name for photo in others))
    workspace.require_room(len(content))
    write_atomically(_path(workspace, key, format), content)
    entry = _Entry(name=free, added=time.time_ns(), format=format)
    workspace.photos.put(key, entry.model_dump_json(exclude_defaults=True))
    remove_photos(workspace, [photo.key for photo in others[: 1 - MOST_PHOTOS]])
    return key


def remove_photos(workspace: Workspace, keys: Iterable[str]) -> None:
    for key in keys:
        workspace.photos.delete(key)
        for format in ("png", "tiff"):
            _path(workspace, key, format).unlink(missing_ok=True)


def is_deep(image: Image.Image) -> bool:
    return image.mode[0] in "IF"


def _tiff(image: Image.Image) -> bytes:
    file = BytesIO()
    image.save(file, "TIFF")
    return file.getvalue()


def _path(workspace: Workspace, key: str, format: str) -> Path:
    return workspace.folder / "photos" / f"{key}.{format}"
