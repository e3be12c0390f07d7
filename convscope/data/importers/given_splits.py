"""The splits and groups that a source gives its images: by columns, lists and folders."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from convscope.data.dataset import SPLITS
from convscope.data.importers.labelling import Labelling, no_such_column
from convscope.data.importers.layout import natural_order, split_among, wrapper_depth
from convscope.data.importers.listing import Files
from convscope.data.importers.tables.columns import split_column
from convscope.data.importers.tables.formats import MAX_BYTES
from convscope.data.importers.tables.table import Table
from convscope.data.reading import AmbiguousError, Choices, Part, listing
from convscope.errors import InputError

LISTED_SHARE = 0.4  # lists that name fewer of the images are not meant to name them all
FLAGS_BY_ID = "train_test_split.txt"  # as Caltech's birds have it, beside `images.txt`

Splits = dict[PurePosixPath, str]


@dataclass(frozen=True)
class Statement:
    """What one part of a source says of the splits."""

    origin: str  # a phrase
    splits: Splits  # a value that is none of `SPLITS` leaves the image out
    used: Sequence[PurePosixPath] = ()  # the files that say it
    column: str = ""


@dataclass(frozen=True)
class GivenSplits:
    splits: Splits  # of the images that are used
    statements: Sequence[Statement] = ()  # those that count
    options: Mapping[str, str] = field(default_factory=dict)  # for `Choices.splits`
    left_out: Mapping[PurePosixPath, str] = field(default_factory=dict)  # each with its reason


def given_splits(
    files: Files,
    labelling: Labelling,
    placed: Labelling | None,
    tables: Sequence[Table],
    choices: Choices,
) -> GivenSplits:
    """Gives each image its split. It is held out if a column, a list or a folder says so."""
    labels = labelling.labels
    by_column = _by_column(tables, choices.split_column)
    by_list = _by_list(files, tables)
    by_folder = _by_folder(labels, placed)
    offered = {"tables": [by_column, by_list], "folders": [by_folder]}
    offered = {key: [own for own in offered[key] if own.splits] for key in offered}
    options = {key: listing(own.origin for own in offered[key]) for key in offered if offered[key]}
    if choices.split_column:
        statements = [by_column]
    elif choices.splits:
        statements = offered.get(choices.splits, [])
        if not statements and choices.splits != "none":
            raise InputError(f"The data has no splits in its {choices.splits}.")
    else:
        _require_agreement(by_column, by_folder, options)
        statements = offered["tables"] + offered["folders"]
    splits = {}
    left_out = {}
    for image in labels:
        said = (own.splits.get(image, "train") for own in statements)
        splits[image] = next((split for split in said if split != "train"), "train")
        if splits[image] not in SPLITS:
            left_out[image] = f"is in the split `{splits[image]}`, which is not train, val or test"
    if len(left_out) > len(labels) / 2:
        raise InputError(
            f"Most images are in a split that is not train, val or test, by {by_column.origin}: "
            f"`{splits[min(left_out)]}`. Rename it, or choose `--splits none`."
        )
    if by_list in statements and _is_complete(by_list, labelling):
        unlisted = labels.keys() - by_list.splits.keys()
        reason = "is in none of the lists of splits"
        left_out |= {image: reason for image in unlisted if splits[image] == "train"}
    splits = with_training_split({i: split for i, split in splits.items() if i not in left_out})
    if len(set(splits.values())) < 2:
        statements = []
    telling = [own for own in statements if set(own.splits.values()) != {"train"}]
    return GivenSplits(splits, telling, options, left_out)


def with_training_split(splits: Splits) -> Splits:
    """Trains on the first split, as where one folder is given for training and validation."""
    first = min(splits.values(), key=SPLITS.index, default="train")
    return {image: "train" if split == first else split for image, split in splits.items()}


def given_groups(tables: Sequence[Table], name: str) -> dict[PurePosixPath, str]:
    groups: dict[PurePosixPath, str] = {}
    for table in tables if name else ():
        if column := table.column(name):
            groups |= table.by_image(column)
    if name and not groups:
        raise no_such_column(name, [own.name for table in tables for own in table.columns])
    return groups


def _by_column(tables: Sequence[Table], name: str) -> Statement:
    pairs = ((table, split_column(table, name)) for table in tables)
    found = {table: column for table, column in pairs if column}
    if name and not found:
        raise no_such_column(name, [own.name for table in tables for own in table.columns])
    if not found:
        return Statement("", {})
    splits = {i: s for table, own in found.items() for i, s in table.by_image(own).items()}
    name = next(iter(found.values())).name
    return Statement(f"column `{name}`", splits, [table.path for table in found], name)


def _by_list(files: Files, tables: Sequence[Table]) -> Statement:
    """Reads tables that are named as splits. Of several numbered sets, the first counts."""

    def number(table: Table) -> tuple[str, str]:
        return natural_order(re.sub(r"\D", "", table.path.stem))

    splits: Splits = {}
    used: list[Table] = []
    for table in sorted((own for own in tables if own.split), key=number):
        images = set(filter(None, table.images))
        is_another_fold = any(
            number(own) != number(table) and own.split == table.split for own in used
        )
        if not (is_another_fold and images & splits.keys()):
            used.append(table)
            for image in images:
                splits[image] = max(str(table.split), splits.get(image, "train"), key=SPLITS.index)
    paths = [table.path for table in used]
    for table in tables:
        path = table.path.with_name(FLAGS_BY_ID)
        if path in files and table.path.stem == "images":
            splits |= _by_id(files.text(path, MAX_BYTES), table)
            paths += [path, table.path]
    return Statement(listing((f"`{path.name}`" for path in paths), most=3), splits, paths)


def _by_id(text: str, table: Table) -> Iterator[tuple[PurePosixPath, str]]:
    flags = dict(re.findall(r"^(\d+)\s+([01])\s*$", text, re.MULTILINE))
    for row, image in zip(table.rows, table.images, strict=True):
        if image and row.cell(0) in flags:
            yield image, "train" if flags[row.cell(0)] == "1" else "test"


def _by_folder(images: Collection[PurePosixPath], placed: Labelling | None) -> Statement:
    """Reads folders' names. `placed` has the splits of class folders, which may sound like any."""
    known = placed.splits if placed else {}
    wrappers = wrapper_depth(images)
    found = {image: known.get(image) or split_among(image.parts[wrappers:-1]) for image in images}
    splits = {image: split for image, split in found.items() if split}
    return Statement("folders", splits if set(splits.values()) - {"train"} else {})


def _require_agreement(by_column: Statement, by_folder: Statement, options: dict[str, str]) -> None:
    """A column may divide the training folder further, but not move held-out images."""
    held_out = (pair for pair in by_folder.splits.items() if pair[1] != "train")
    moved = [image for image, split in held_out if by_column.splits.get(image, split) == "train"]
    if moved:
        raise AmbiguousError(
            f"The folders hold `{moved[0]}` out, but {by_column.origin} trains on it.",
            Part(choice="splits", options={k: f"the splits of {options[k]}" for k in options}),
        )


def _is_complete(by_list: Statement, labelling: Labelling) -> bool:
    """Whether bare lists are meant to name every image that is used."""
    are_bare = not {table.path for table in labelling.columns} & set(by_list.used)
    has_both = {"train"} < set(by_list.splits.values())
    return are_bare and has_both and len(by_list.splits) >= LISTED_SHARE * len(labelling.labels)
