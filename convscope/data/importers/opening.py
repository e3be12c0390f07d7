"""Opens what a user points at, a path or uploads, and plans its import."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from convscope.data.importers import idx
from convscope.data.importers.listing import Limits, files_among, files_at, plain_path, walk
from convscope.data.importers.planning import Plan, plan_import
from convscope.data.importers.unpacking import ARCHIVE, unpacked
from convscope.data.reading import Choices

TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".ndjson")
INDEXES = (".json", ".yaml", ".yml", ".xml")  # mostly of boxes

Origin = Path | Mapping[str, bytes]  # or uploaded files, by their relative paths


@contextmanager
def planned(origin: Origin, name: str, choices: Choices, limits: Limits) -> Iterator[Plan]:
    """The plan can be carried out for as long as the block lasts."""
    if isinstance(origin, Path):
        opened = files_at(_root(origin), zip_encoding=choices.zip_encoding)
    else:
        opened = files_among(origin, zip_encoding=choices.zip_encoding, limits=limits)
    with opened as listed, unpacked(listed, choices.zip_encoding) as found:
        files = replace(found, encoding=choices.encoding)
        asked = None
        if isinstance(origin, Path) and origin != _root(origin):
            own = plain_path(str(origin.relative_to(_root(origin))))
            suffix = own.suffix.lower()
            if suffix in INDEXES:
                files = files.without(set(files.with_suffix(suffix)) - {own})
            asked = own if suffix in TABLES else None
        yield plan_import(files, name, choices, asked)


def name_of(origin: Origin) -> str:
    if isinstance(origin, Path):
        root = _root(origin)
        return root.name if root.is_dir() else _stem(root.name)
    tops = {plain_path(name).parts[0] for name in origin}
    return _stem(tops.pop()) if len(tops) == 1 else ""


def state_of(path: Path) -> list[tuple[str, int, int]]:
    """Each file that an import of `path` could read, with its size and the time of its change."""
    root = _root(path)
    stats = ((own, own.stat()) for own in (walk(root) if root.is_dir() else [root]))
    return [(str(own), stat.st_size, stat.st_mtime_ns) for own, stat in stats]


def _root(path: Path) -> Path:
    """What a path stands for: a file of labels is of no use without the files beside it."""
    suffix = path.suffix.lower()
    is_part = suffix in (*TABLES, *INDEXES) or idx.NAME.fullmatch(path.name)
    if not (is_part and path.is_file()):
        return path
    is_cocos = suffix in INDEXES and path.parent.name.lower() == "annotations"
    return path.parent.parent if is_cocos else path.parent


def _stem(name: str) -> str:
    return ARCHIVE.sub("", name) if ARCHIVE.search(name) else Path(name).stem
