"""Parquet files, also as Hugging Face writes them: with the images inside, and numbered classes."""

import json
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, Any

from convscope.data.importers.listing import Limits, require_few, require_small

SUFFIX = ".parquet"
ROWS_A_BATCH = 64
IMAGE_HEADINGS = ("image", "img")  # a second column of images holds masks or the like

Record = dict[str, Any]


def embedded_images(
    file: IO[bytes], path: PurePosixPath, limits: Limits
) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Each image that is stored in the table, named by its row as `records` names it."""
    table = _open(file, path, limits)
    for heading in _image_headings(table)[:1]:
        for row, record in enumerate(_rows(table, [heading], path, limits.unpacked_bytes), 1):
            value = record[heading]
            if content := value.get("bytes") if isinstance(value, dict) else value:
                suffix = "png" if content.startswith(b"\x89PNG") else "jpg"
                yield path / f"{row}.{suffix}", content


def records(file: IO[bytes], path: PurePosixPath, limits: Limits) -> Iterator[Record]:
    """Each row, with the names of its classes, and with its image's name in place of its bytes."""
    table = _open(file, path, limits)
    images = _image_headings(table)
    others = [heading for heading in table.schema_arrow.names if heading not in images]
    metadata = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    features = metadata.get("info", {}).get("features", {})
    stored = _rows(table, images[:1], path, limits.unpacked_bytes)
    for row, record in enumerate(_rows(table, others, path, limits.text_bytes), 1):
        for heading, value in next(stored).items():
            is_elsewhere = isinstance(value, dict) and not value.get("bytes")
            record[heading] = value.get("path") if is_elsewhere else f"{path}/{row}"
        yield _with_class_names(record, features)


def _open(file: IO[bytes], path: PurePosixPath, limits: Limits) -> Any:
    from pyarrow import parquet

    table = parquet.ParquetFile(file)
    groups = map(table.metadata.row_group, range(table.num_row_groups))
    require_few(table.metadata.num_rows, path.name)
    require_small(sum(group.total_byte_size for group in groups), limits.unpacked_bytes, path.name)
    return table


def _rows(table: Any, headings: list[str], path: PurePosixPath, limit: int) -> Iterator[Record]:
    size = 0
    for batch in table.iter_batches(ROWS_A_BATCH, columns=headings):
        size += batch.nbytes  # a value that is stored once may fill every row
        require_small(size, limit, path.name)
        yield from batch.to_pylist()


def _image_headings(table: Any) -> list[str]:
    from pyarrow import types

    def holds_bytes(kind: Any) -> bool:
        if types.is_struct(kind):
            return any(part.name == "bytes" and holds_bytes(part.type) for part in kind)
        return bool(types.is_binary(kind) or types.is_large_binary(kind))

    headings = [column.name for column in table.schema_arrow if holds_bytes(column.type)]
    return sorted(headings, key=lambda heading: heading.lower() not in IMAGE_HEADINGS)


def _with_class_names(value: Any, feature: Any) -> Any:
    """Follows Hugging Face's description of a value. Its class -1 means "unlabelled"."""
    if isinstance(feature, list) and feature:
        feature = feature[0]
    if not isinstance(feature, dict):
        return value
    feature = feature.get("feature", feature)
    if isinstance(value, list):
        return [_with_class_names(item, feature) for item in value]
    if isinstance(value, dict):
        return {key: _with_class_names(item, feature.get(key)) for key, item in value.items()}
    names = feature.get("names")
    if isinstance(value, int) and isinstance(names, list):
        return names[value] if 0 <= value < len(names) else None
    return value
