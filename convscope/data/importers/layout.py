"""Each image's class and split, from the folders that it lies in."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

SPELLINGS = {
    "train": "train(ing)?",
    "val": "val|valid|validate|validation|dev",
    "test": "test(ing)?|eval|evaluation|holdout",
}
# As in `Training set`, `seg_train`, `test_images` and `train2017`.
_AROUND = r"([a-z0-9]+[ _-])*({})([ _-]?(set|data|dataset|images|imgs|split|labels|\d+))?"


@dataclass(frozen=True)
class Item:
    path: PurePosixPath
    label: str
    split: str = "train"


def split_named(name: str) -> str | None:
    text = name.strip().lower()
    return next((s for s in SPELLINGS if re.fullmatch(_AROUND.format(SPELLINGS[s]), text)), None)


def natural_order(label: str) -> tuple[str, str]:
    """Sorts `2` before `10`, and ignores case."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), label.casefold()), label


def items_in_folders(images: Sequence[PurePosixPath]) -> list[Item]:
    """Images that are in no class folder are left out."""
    places = _unwrapped({path: path.parts[:-1] for path in images})
    tops = {place[0] for place in places.values()}
    splits = {top: split_named(top) for top in tops}
    in_train = {path: place[1:] for path, place in places.items() if splits[place[0]] == "train"}
    classes = {place[0] for place in _unwrapped(in_train).values()}
    # A folder called `train` may hold pictures of trains, beside those of buses.
    if classes and len(set(splits.values()) - {None}) > 1:
        return _in_splits(places, splits, classes)
    if all(splits.values()) and len(set(splits.values())) > 1:  # splits, but no classes in them
        return []
    if all(len(place) > 1 and split_named(place[1]) for place in places.values()):
        return [Item(path, place[0], str(split_named(place[1]))) for path, place in places.items()]
    if len(classes) > 1 and len(tops) == 2:  # beside a folder of images to predict
        return _in_splits(places, splits, classes)
    return [Item(path, place[0]) for path, place in places.items()]


def _unwrapped(
    places: dict[PurePosixPath, tuple[str, ...]],
) -> dict[PurePosixPath, tuple[str, ...]]:
    """Goes down through folders that only wrap another, and leaves loose images behind."""
    places = {path: place for path, place in places.items() if place}
    while len({place[0] for place in places.values()}) == 1:
        deeper = {path: place[1:] for path, place in places.items() if place[1:]}
        if not deeper:
            break
        places = deeper
    return places


def _in_splits(
    places: dict[PurePosixPath, tuple[str, ...]],
    splits: dict[str, str | None],
    classes: Collection[str],
) -> list[Item]:
    spelled = {name.casefold(): name for name in classes} | {name: name for name in classes}
    items = []
    for path, (top, *below) in places.items():
        known = (spelled.get(part) or spelled.get(part.casefold()) for part in below)
        if (split := splits[top]) and (label := next(filter(None, known), None)):
            items.append(Item(path, label, split))
    return items
