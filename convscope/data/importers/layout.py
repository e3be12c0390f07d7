"""Each image's class and split, from the folders that it lies in or from its name."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import unquote

SPELLINGS = {
    "train": "train(ing)?",
    "val": "val|valid|validate|validation|dev",
    "test": "test(ing)?|eval|evaluation|holdout",
}
# As in `Training set`, `seg_train`, `test_images` and `train2017`.
_AROUND = r"([a-z0-9]+[ _-])*({})([ _-]?(set|data|dataset|images|imgs|split|labels|\d+))?"
# Folders that hold a part of the images, or all of them, and say nothing of their class.
CONTAINER = re.compile(r"(jpeg|png|all|raw)?[ _-]?(images?|imgs?)|data(set)?|raw|jpe?g|png")
PART = re.compile(
    r"(.*[\W_])?(part|batch|chunk|fold|shard|images?|imgs?|photos|dis[ck]|vol|set|day|session"
    r"|patient|subject|site|cam(era)?|archive|upload|folder|dir|run)[ _-]?(\d+|(?<=[ _-])[a-z])"
    r"|(19|20)\d\d([-_.]?\d\d){0,2}|\d{3}(apple|canon|nikon|_pana|msdcf)|.*\.parquet"
)
TO_PREDICT = re.compile(r"test\d?|unlabell?ed|unsorted|(to[ _-]?)?predict(ion)?s?")
NUMBERED_NAME = re.compile(r"(.*?[^\W\d_])[ ._-]*\(?\d+\)?")
CAMERA_WORDS = re.compile(r"im[ga]?|image|dsc.?|pxl|photo|pic|frame|scan|screenshot|file|.")
UPLOAD_CODE = re.compile(r"(^|/)[0-9a-f]{8}(-|__)(?=[^/]*$)")
MOST = 0.9  # the share of the images that makes a rule

Places = dict[PurePosixPath, tuple[str, ...]]  # the folders that each image lies in


@dataclass(frozen=True)
class Item:
    path: PurePosixPath
    label: str
    split: str = "train"
    group: str = ""  # images of one group stay on one side of a split that is made


@lru_cache(maxsize=4096)
def split_named(name: str) -> str | None:
    text = unicodedata.normalize("NFKC", name).strip(" .").lower()
    return next((s for s in SPELLINGS if re.fullmatch(_AROUND.format(SPELLINGS[s]), text)), None)


@lru_cache(maxsize=4096)
def split_in_words(name: str) -> str | None:
    """The one split that a longer name mentions, as `ISIC2018_Training_Input` does."""
    words = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name.replace("trainval", "train"))
    mentioned = set(filter(None, map(split_named, words)))
    return mentioned.pop() if len(mentioned) == 1 else None


def split_among(names: Sequence[str]) -> str | None:
    """The split that the last of a path's names mentions."""
    return next(filter(None, map(split_in_words, reversed(names))), None)


def natural_order(label: str) -> tuple[str, str]:
    """Sorts `2` before `10`, and ignores case."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), label.casefold()), label


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """`Cat` and `cat` are one class, as are `1` and `1.0`. Single letters keep their case."""

    def key(label: str) -> str:
        return re.sub(r"^(\d+)[.,]0+$", r"\1", label.casefold()) if len(label) > 1 else label

    counts = Counter(labels)
    usual: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        usual.setdefault(key(label), label)
    return {label: usual[key(label)] for label in counts}


def as_uploaded(address: str) -> tuple[str, str]:
    """The paths that Label Studio's address of an image may stand for: it adds a code to each."""
    path = unquote(address.split("?d=")[-1].split("?")[0]).replace("\\", "/")
    return path, UPLOAD_CODE.sub(r"\1", path)


def wrapper_depth(paths: Iterable[PurePosixPath]) -> int:
    """The number of folders that hold all of the paths. Their names say nothing about any one."""
    folders = {path.parent for path in paths}
    return len(PurePosixPath(posixpath.commonpath(folders or [""])).parts)


def items_in_folders(images: Sequence[PurePosixPath]) -> list[Item]:
    """Takes the outermost folders that differ for the classes. Other images are left out."""
    places = _without_copy(_unwrapped({path: path.parts[:-1] for path in images}))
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
    aside = {top for top in tops if TO_PREDICT.fullmatch(top.lower())}
    if len(tops - aside) < 2:
        aside = set()
    items = [Item(path, place[0]) for path, place in places.items() if place[0] not in aside]
    return items + _in_splits(places, {top: splits[top] for top in aside}, tops - aside)


def items_in_subfolders(items: Sequence[Item]) -> list[Item]:
    """Takes the folders inside those of `items` for the classes."""
    inner = []
    for item in items:
        folders = [folder.casefold() for folder in item.path.parts[:-1]]
        below = item.path.parts[folders.index(item.label.casefold()) + 1 : -1]
        names = (n for n in below if n != item.label and not split_named(n) and not is_part(n))
        if label := next(names, None):
            split = split_among((item.label, *below[: below.index(label)]))
            inner.append(Item(item.path, label, split or item.split))
    return inner


def items_by_name(images: Sequence[PurePosixPath]) -> list[Item]:
    """Takes `cat` from names such as `cat.12.jpg` and `cat_12.jpg`."""
    named = ((path, NUMBERED_NAME.fullmatch(path.stem)) for path in images)
    items = [
        Item(path, match[1], split="")
        for path, match in named
        if match and not CAMERA_WORDS.fullmatch(match[1].lower()) and not split_named(match[1])
    ]
    to_label = sum(split_among(path.parts[:-1]) != "test" for path in images)
    are_classes = len(items) >= 3 * len({item.label for item in items})
    return items if are_classes and len(items) >= MOST * to_label else []


@lru_cache(maxsize=4096)
def is_part(folder: str) -> bool:
    return bool(CONTAINER.fullmatch(folder.lower()) or PART.fullmatch(folder.lower()))


def are_parts(labels: Collection[str]) -> bool:
    """Whether the folders that these images lie in only divide or hold them."""
    counts = Counter(labels)
    parts = sum(count for name, count in counts.items() if is_part(name) or split_in_words(name))
    return parts >= MOST * len(labels)


def recur(inner: Mapping[PurePosixPath, str], outer: Mapping[PurePosixPath, str]) -> bool:
    """Whether the same inner folders are found in most of the outer ones."""
    homes = defaultdict(set)
    for path, label in inner.items():
        homes[label].add(outer[path])
    enough = max(2, len(set(outer.values())) / 2)
    return sum(len(homes[label]) >= enough for label in inner.values()) >= MOST * len(outer)


def _unwrapped(places: Places) -> Places:
    """Goes down through folders that only wrap another, and leaves loose images behind."""
    places = {path: place for path, place in places.items() if place}
    while len({place[0] for place in places.values()}) == 1:
        deeper = {path: place[1:] for path, place in places.items() if place[1:]}
        if not deeper:
            break
        places = deeper
    return places


def _without_copy(places: Places) -> Places:
    """Some downloads hold all their class folders again, in a folder beside them."""
    inside = defaultdict(set)
    for top, *below in places.values():
        inside[top].update(below[:1])
    copies = {
        top
        for top, folders in inside.items()
        if len(folders) > 1 and folders == inside.keys() - {top} and not split_named(top)
    }
    return {path: place for path, place in places.items() if place[0] not in copies}


def _in_splits(
    places: Places, splits: Mapping[str, str | None], classes: Collection[str]
) -> list[Item]:
    spelled = {name.casefold(): name for name in classes} | {name: name for name in classes}
    items = []
    for path, (top, *below) in places.items():
        known = (spelled.get(part) or spelled.get(part.casefold()) for part in below)
        split = splits.get(top)
        label = next(filter(None, known), None)
        if split and label:
            items.append(Item(path, label, split))
    return items
