"""The images that a user has brought to look into a network with."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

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


@dataclass(frozen=True)
class Photo:
    key: str  # the same key always means the same pixels
    name: str
    path: Path


def all_photos(workspace: Workspace) -> list[Photo]:
    """Lists the photos, the oldest first."""
    entries = {key: _Entry.model_validate_json(v) for key, v in workspace.photos.all().items()}
    keys = sorted(entries, key=lambda key: entries[key].added)
    return [Photo(key, entries[key].name, _path(workspace, key)) for key in keys]


def add_photo(workspace: Workspace, name: str, image: Image.Image) -> str:
    """Keeps the pixels without the file's metadata, in place of the oldest photo if need be."""
    small = image.convert("RGB")
    small.thumbnail((LONG_SIDE, LONG_SIDE))
    small.info.clear()
    content = encoded(small)
    key = hashlib.sha256(name.encode(errors="replace") + content).hexdigest()[:32]
    others = [photo for photo in all_photos(workspace) if photo.key != key]
    numbered = (f"{name} ({number})" if number > 1 else name for number in count(1))
    free = next(one for one in numbered if all(one != photo.name for photo in others))
    workspace.require_room(len(content))
    write_atomically(_path(workspace, key), content)
    workspace.photos.put(key, _Entry(name=free, added=time.time_ns()).model_dump_json())
    remove_photos(workspace, [photo.key for photo in others[: 1 - MOST_PHOTOS]])
    return key


def remove_photos(workspace: Workspace, keys: Iterable[str]) -> None:
    for key in keys:
        workspace.photos.delete(key)
        _path(workspace, key).unlink(missing_ok=True)


def _path(workspace: Workspace, key: str) -> Path:
    return workspace.folder / "photos" / f"{key}.png"
