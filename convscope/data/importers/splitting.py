"""Makes the splits that a source lacks: stratified, and with all copies of an image on one side."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from convscope.data.dataset import MAX_VAL, SPLITS, VAL_SHARE, Split
from convscope.data.quality.duplicates import digests, duplicate_groups
from convscope.data.quality.report import MOST_LISTED, Duplicate, Report
from convscope.errors import InputError

SHARES = {"test": (0.2, 10_000), "val": (VAL_SHARE, MAX_VAL)}  # of each class, and at most in all


def divide(
    whole: Split, given: Sequence[str], keep_order: bool = False, regions: np.ndarray | None = None
) -> tuple[dict[str, np.ndarray], Report]:
    """Each split's rows, from the split that the source puts each image in.

    Images are ranked by a hash of their pixels, so neither their order nor their names matter.
    """
    hashes = digests(whole.images)
    groups = duplicate_groups(whole.images, hashes, regions, whole.objects)
    order = np.lexsort((whole.labels, hashes))
    members = defaultdict(list)
    for row in order:
        members[groups[row]].append(row)
    splits = np.array(given, dtype="U5")
    made = tuple(name for name in SHARES if name not in given)
    total = int((splits == "train").sum())
    free = defaultdict(list)
    for rows in members.values():
        if all(given[row] == "train" for row in rows):
            free[whole.labels[rows[0]]].append(rows)
    for candidates in free.values():
        size = sum(map(len, candidates))
        for name in made:
            share, most = SHARES[name]
            wanted = max(1, round(size * min(share, most / total)))
            splits[_set_aside(candidates, wanted)] = name
    if any(name not in splits for name in SPLITS):
        raise InputError(
            "There are too few different training images to set some aside for validation and "
            "testing. Give each class at least three."
        )
    if keep_order:
        order = np.arange(len(whole))
    parts = {name: order[splits[order] == name] for name in SPLITS}
    copies = [rows for rows in members.values() if len(rows) > 1]
    seen = np.isin(groups[parts["test"]], groups[splits != "test"])
    found = {"made_splits": made, "test_copies": tuple(np.flatnonzero(seen).tolist())}
    return parts, _report(whole, splits, parts, copies).model_copy(update=found)


def _set_aside(candidates: list[list[int]], wanted: int) -> list[int]:
    """Takes groups out of `candidates`, but always leaves one to train on."""
    taken: list[int] = []
    left: list[list[int]] = []
    for position, rows in enumerate(candidates, 1):
        if len(taken) + len(rows) <= wanted and (left or position < len(candidates)):
            taken += rows
        else:
            left.append(rows)
    if not taken and len(left) > 1:  # every group is larger than the share
        taken = left.pop(left.index(min(left, key=len)))
    candidates[:] = left
    return taken


def _report(
    whole: Split, splits: np.ndarray, parts: dict[str, np.ndarray], copies: list[list[int]]
) -> Report:
    positions = np.empty(len(whole), int)
    for part in parts.values():
        positions[part] = np.arange(len(part))

    def spans(values: np.ndarray, rows: list[int]) -> bool:
        return len(set(values[rows])) > 1

    def describe(row: int) -> Duplicate:
        name = f"image {row + 1}" if whole.names is None else whole.names[row]
        return Duplicate(
            name=name, label=whole.labels[row], split=splits[row], position=positions[row]
        )

    worst = sorted(
        copies, key=lambda rows: (not spans(splits, rows), not spans(whole.labels, rows))
    )
    return Report(
        searched=True,
        duplicates=tuple(tuple(map(describe, rows[:MOST_LISTED])) for rows in worst[:MOST_LISTED]),
        copies=sum(len(rows) - 1 for rows in copies),
        across_splits=sum(spans(splits, rows) for rows in copies),
        across_classes=sum(spans(whole.labels, rows) for rows in copies if whole.objects is None),
    )
