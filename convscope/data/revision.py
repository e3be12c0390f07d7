"""A new version of a data set, with some images relabelled or left out."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from convscope.data.dataset import SPLITS, DataSet, write_data
from convscope.data.quality.report import Report
from convscope.errors import InputError, suggestion

Position = tuple[str, int]  # a split, and a row of it


def write_revision(
    data: DataSet,
    relabelled: Mapping[Position, int | str],
    left_out: Collection[Position],
    name: str,
    folder: Path,
) -> None:
    """Fills `folder`. Every image stays in its split, and every class keeps its number."""
    _require_valid(data, relabelled, left_out)
    labels = {split: np.array(data.splits[split].labels) for split in SPLITS}
    for (split, row), label in relabelled.items():
        labels[split][row] = _class_number(data, label)
    rows = {}
    for split in SPLITS:
        dropped = [row for own, row in left_out if own == split]
        rows[split] = np.delete(np.arange(data.counts[split]), dropped)
        if not len(rows[split]):
            raise InputError(f"That would leave the {split} split empty. Keep some of its images.")
    splits = {s: (replace(data.splits[s], labels=labels[s]), rows[s]) for s in SPLITS}
    outline = data.outline.model_copy(update={"name": name})
    write_data(folder, outline, _revised_report(data, labels, rows), splits)


def _require_valid(
    data: DataSet, relabelled: Collection[Position], left_out: Collection[Position]
) -> None:
    name = data.outline.name
    if not relabelled and not left_out:
        raise InputError(f"Nothing in `{name}` is changed. Relabel an image, or leave one out.")
    if relabelled and data.has_objects:
        raise InputError(f"`{name}` has boxes, so its images can be left out but not relabelled.")
    for split, row in (*relabelled, *left_out):
        if not 0 <= row < data.counts.get(split, 0):
            raise InputError(f"`{name}` has no image {row} in a split called `{split}`.")


def _class_number(data: DataSet, label: int | str) -> int:
    if isinstance(label, str) and label in data.classes:
        return data.classes.index(label)
    if not isinstance(label, str) and 0 <= label < len(data.classes):
        return label
    nearest = suggestion(str(label), data.classes)
    raise InputError(f"`{data.outline.name}` has no class `{label}`.{nearest}")


def _revised_report(
    data: DataSet, labels: Mapping[str, np.ndarray], rows: Mapping[str, np.ndarray]
) -> Report:
    """The report, with each image that it names at its new position."""
    report = data.report
    moved = {split: {old: new for new, old in enumerate(rows[split].tolist())} for split in SPLITS}
    groups = []
    counts = report.model_dump(include={"copies", "across_splits", "across_classes"})
    for before in report.duplicates:
        after = tuple(
            copy.model_copy(
                update={
                    "position": moved[copy.split][copy.position],
                    "label": int(labels[copy.split][copy.position]),
                }
            )
            for copy in before
            if copy.position in moved[copy.split]
        )
        for sign, group in ((-1, before), (1, after)):
            counts["copies"] += sign * len(group[1:])
            counts["across_splits"] += sign * (len({copy.split for copy in group}) > 1)
            if not data.has_objects:
                counts["across_classes"] += sign * (len({copy.label for copy in group}) > 1)
        if len(after) > 1:
            groups.append(after)
    faults = tuple(
        fault.model_copy(update={"position": moved[fault.split][fault.position]})
        for fault in report.faults
        if fault.position in moved[fault.split]
    )
    # A test image is scored again once all its copies are gone.
    cleared = _test_rows(report) - {
        int(rows["test"][copy.position])
        for group in groups
        for copy in group
        if copy.split == "test" and any(other.split != "test" for other in group)
    }
    copies = (moved["test"].get(row) for row in data.test_copies if row not in cleared)
    changes = {
        "duplicates": tuple(groups),
        "faults": faults,
        "test_copies": tuple(row for row in copies if row is not None),
        "revises": data.outline.name,
    }
    return report.model_copy(update=counts | changes)


def _test_rows(report: Report) -> set[int]:
    return {c.position for group in report.duplicates for c in group if c.split == "test"}
