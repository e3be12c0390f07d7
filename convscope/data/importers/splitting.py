"""Makes the splits that a source lacks: stratified, and with all copies of an image on one side."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from convscope.data.dataset import MAX_VAL, SPLITS, VAL_SHARE, Split
from convscope.data.quality.duplicates import digests, find_copies, joined
from convscope.data.quality.report import MOST_LISTED, Duplicate, Report
from convscope.data.reading import UntrainableError

SHARES = {"test": (0.2, 10_000), "val": (VAL_SHARE, MAX_VAL)}  # of each class, and at most in all


def divide(
    whole: Split,
    given: Sequence[str],
    keep_order: bool = False,
    regions: np.ndarray | None = None,
    together: Sequence[str] = (),
) -> tuple[dict[str, np.ndarray], Report]:
    """Each split's rows, from the split that the source puts each image in.

    Images are ranked by a hash of their pixels, so neither their order nor their names matter.
    Those with the same name in `together`, such as a patient's, are set aside as copies are.
    """
    hashes = digests(whole.images)
    likeness = find_copies(whole.images, hashes, regions, whole.objects)
    order = np.lexsort((whole.labels, hashes))
    splits = np.array(given, dtype="U5")
    is_test = splits == "test"
    if likeness.has_copy_among(splits == "train")[is_test].all():  # so it is no test at all
        splits[is_test] = "train"
    made = tuple(name for name in SHARES if name not in splits)
    total = int((splits == "train").sum())
    free = defaultdict(list)
    for rows in _members(_merged(likeness.groups, together), order):
        if (splits[rows] == "train").all():
            free[whole.labels[rows[0]]].append(rows)
    for candidates in free.values():
        size = sum(map(len, candidates))
        for name in made:
            share, most = SHARES[name]
            wanted = max(1, round(size * min(share, most / total)))
            splits[_set_aside(candidates, wanted)] = name
    if any(name not in splits for name in SPLITS):
        raise UntrainableError(
            "There are too few different training images to set some aside for validation and "
            "testing. Give each class at least three."
        )
    members = _members(likeness.groups, order)
    if keep_order:
        order = np.arange(len(whole))
    parts = {name: order[splits[order] == name] for name in SPLITS}
    copies = [rows for rows in members if len(rows) > 1]
    seen = likeness.has_copy_among(splits != "test")[parts["test"]]
    found = {"made_splits": made, "test_copies": tuple(np.flatnonzero(seen).tolist())}
    return parts, _report(whole, splits, parts, copies).model_copy(update=found)


def undivided(given: Sequence[str]) -> tuple[dict[str, np.ndarray], Report]:
    """The rows for scoring alone: the source's test split, or else every image."""
    has_test = "test" in given
    splits = np.array(given if has_test else ["test"] * len(given))
    rows = {name: np.flatnonzero(splits == name) for name in SPLITS}
    return rows, Report(made_splits=() if has_test else ("test",))


def _members(groups: np.ndarray, order: np.ndarray) -> list[list[int]]:
    members = defaultdict(list)
    for row in order:
        members[groups[row]].append(row)
    return list(members.values())


def _merged(groups: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Joins the groups whose images share a name."""
    first: dict[str, int] = {}
    links = [(row, first.setdefault(name, row)) for row, name in enumerate(names) if name]
    return joined(groups, np.array(links).T) if links else groups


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
