"""Gathers the evidence in a source's files, and makes one reading of them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

import numpy as np

from convscope.data.dataset import SPLITS
from convscope.data.images import is_deep, opened_image
from convscope.data.importers import layout
from convscope.data.importers.annotations import box_table, finding
from convscope.data.importers.annotations.importing import import_annotated
from convscope.data.importers.annotations.pictures import Pictures
from convscope.data.importers.annotations.records import Annotations
from convscope.data.importers.given_splits import GivenSplits, given_groups, given_splits
from convscope.data.importers.idx import idx_arrays
from convscope.data.importers.importing import (
    Labelled,
    import_arrays,
    import_images,
    require_classes,
)
from convscope.data.importers.labelling import Evidence, Labelling, no_such_column
from convscope.data.importers.layout import Item, natural_order
from convscope.data.importers.listing import UNREADABLE, Files, is_image
from convscope.data.importers.masks import find_masks
from convscope.data.importers.npz import Arrays, classes_of, npz_arrays
from convscope.data.importers.pixel_table import pixel_arrays
from convscope.data.importers.tables import columns, formats
from convscope.data.importers.tables.index import ImageIndex
from convscope.data.importers.tables.table import Table, read_table
from convscope.data.importers.target import Target
from convscope.data.reading import AmbiguousError, Choices, Part, Reading, flag_for, listing
from convscope.errors import InputError

BOXES = "boxes"  # as a value of `Choices.labels`
STRAY_SHARE = 0.25  # with boxes for fewer of its images, a source that has classes keeps them
SIDECARS = (".txt", ".json", ".xml")  # which are tables unless they belong to one image
SUBMISSION = re.compile(r"submission|sample.?sub", re.IGNORECASE)
UNREAD = {
    "Convert them to PNG or TIFF": (".dcm", ".nii", ".svs", ".cr2", ".nef", ".dng", ".svg", ".pdf"),
    "Save their labels as CSV, and any images as PNG or `.npz`": (
        *(".mat", ".h5", ".hdf5", ".npy", ".pkl", ".pt", ".tfrecord", ".tfrec", ".arrow"),
    ),
    "Save them as CSV or `.xlsx`": (".xls", ".ods", ".numbers"),
    "Unpack them, or pack them as ZIP": (".rar", ".7z"),
    "Save their frames as images": (".mp4", ".mov", ".avi"),
}


class UnrelatedError(InputError):
    """A table names none of the images."""


@dataclass(frozen=True)
class Plan:
    """A reading, and the import that follows from it."""

    reading: Reading
    write: Callable[[Target], None]


def plan_import(
    files: Files, name: str, choices: Choices, asked: PurePosixPath | None = None
) -> Plan:
    """Reads a source and plans its import. `asked` is a table that was itself given as the data."""
    if not asked:
        if arrays := npz_arrays(files, name):
            return _plan_arrays(arrays, choices, "`.npz` arrays", "test" in arrays)
        if arrays := idx_arrays(files):
            return _plan_arrays(arrays, choices, "idx files", as_given=False)
    if not files.images():
        others = set(files) - {asked} if asked else ()
        if arrays := pixel_arrays(files.without(others)):
            return _plan_arrays(arrays, choices, "rows of pixels", "test" in arrays)
        for found in finding.read_box_files(files, Pictures(files)):
            finding.require_images(found, name)
        _refuse_unread(files, f"`{name}` comes with no images")
        raise InputError(
            f"`{name}` comes with no images. Give a folder or ZIP with one folder of images a "
            "class, images with a table of labels, images with their boxes, Parquet files, `.npz` "
            "files or idx files."
        )
    masks = find_masks(files)
    left_out = {} if choices.masks else masks
    skipped = [f"`{path}` is another image's {kind}." for path, kind in left_out.items()]
    plan = _Source(files.without(left_out), name, choices, asked).plan(skipped)
    phrases = list(plan.reading.phrases)
    parts = list(plan.reading.parts)
    if masks:
        kinds = listing(_count(count, kind) for kind, count in Counter(masks.values()).items())
        phrases.append(f"{kinds} {'left out' if left_out else 'used as images'}")
        options = {"": "Leave them out", "keep": "Use them as images"}
        parts.append(Part(choice="masks", options=options, value=choices.masks))
    if _has_deep_images(files.without(left_out)):
        given = ",".join(f"{value:g}" for value in choices.value_range or ())
        phrases.append(f"16-bit or float values scaled by {given or 'one range for all images'}")
        parts.append(Part(choice="value_range", options={}, value=given))
    reading = plan.reading.model_copy(update={"phrases": tuple(phrases), "parts": tuple(parts)})
    return replace(plan, reading=reading)


def _plan_arrays(arrays: Arrays, choices: Choices, kind: str, as_given: bool) -> Plan:
    general = {"encoding", "zip_encoding", "value_range"}
    if unfit := sorted(choices.model_dump(exclude_defaults=True, exclude=general)):
        raise InputError(f"`{flag_for(unfit[0])}` is for image files, and these are {kind}.")
    classes, labels = classes_of(arrays)
    totals = np.bincount(np.concatenate(list(labels.values())), minlength=len(classes))
    splits = {split: len(labels[split]) for split in SPLITS if split in labels}
    reading = Reading(
        phrases=(f"images and classes from {kind}", _about_splits(splits, "their names")),
        classes=dict(zip(classes, totals.tolist(), strict=True)),
        splits=splits,
    )
    return Plan(reading, partial(import_arrays, arrays, as_given))


class _Source:
    """A source of image files, with its tables and its files of boxes read."""

    def __init__(
        self, files: Files, name: str, choices: Choices, asked: PurePosixPath | None
    ) -> None:
        self.files = files
        self.name = name
        self.choices = choices
        self.asked = asked
        self.images = files.images()
        self.pictures = Pictures(files)
        self.annotations = [] if asked else finding.read_box_files(files, self.pictures)
        self.faults: dict[PurePosixPath, InputError] = {}  # why a table is of no use
        self.tables = list(self._read_tables())
        self.box_tables = list(filter(None, map(box_table.box_columns, self.tables)))
        self.evidence = Evidence(self.images, self.tables, choices)

    def plan(self, skipped: list[str]) -> Plan:
        if self.choices.file_column and not self.tables:
            raise no_such_column(self.choices.file_column, [])
        boxes = self._boxes()
        if self.choices.labels == BOXES and not boxes:
            raise InputError(f"`{self.name}` has no boxes in a format that can be read.")
        if boxes and (self.choices.labels == BOXES or self._prefers(boxes)):
            return self._plan_boxes(boxes, skipped)
        return self._plan_classes(self._labelling(), boxes, skipped)

    def _read_tables(self) -> Iterator[Table]:
        index = ImageIndex(self.images)
        taken = {path for own in self.annotations if own.images for path in own.handled}
        for path in [self.asked] if self.asked else self.files.with_suffix(*formats.SUFFIXES):
            is_asked = self.asked or self.choices.labels in (str(path), path.name)
            is_sidecar = path.suffix.lower() in SIDECARS and self.pictures.has_namesake(path)
            # A competition's sample submission has labels, but they are placeholders.
            if not is_asked and (path in taken or is_sidecar or SUBMISSION.search(path.name)):
                continue
            try:
                if table := read_table(self.files, path, index, self.choices.file_column):
                    yield table
                elif is_asked or path.suffix.lower() not in (*SIDECARS, ".mat"):
                    raise UnrelatedError(
                        f"`{path}` names none of the images, such as `{self.images[0]}`. It needs "
                        "a column of file names and a column of labels."
                    )
            except InputError as error:
                if is_asked:
                    raise
                self.faults[path] = error

    def _boxes(self) -> Annotations | None:
        if self.choices.labels not in ("", BOXES):
            return None
        if tabled := box_table.read(self.files, self.box_tables, self.choices):
            self.annotations.append(tabled)
        return max(self.annotations, key=lambda own: len(own.images), default=None)

    def _prefers(self, boxes: Annotations) -> bool:
        """Whether a source that has boxes is one for a detector."""
        evidence = self.evidence
        of_boxes = set(map(str, boxes.handled))
        tabled = [own for own in evidence.tabled if own.key not in of_boxes]
        boxed = sum(bool(labels.boxes or labels.faults) for labels in boxes.images.values())
        folders = evidence.class_folders or evidence.options.get("subfolders")
        if self.choices.label_column and not boxes.parts:
            return False
        if boxed < STRAY_SHARE * len(self.pictures.paths):
            return not (folders or tabled or evidence.confirmed_names)
        rival = None if self.asked else evidence.confirmed_names
        if boxes.parts and not self.asked:  # a table's boxes may only mark the subject
            has_classes = len({b.label for own in boxes.images.values() for b in own.boxes}) > 1
            named = [own for own in tabled if own.rank or not has_classes]
            rival = evidence.class_folders or next(iter(named), None)
        if rival and len(rival.labels) >= boxed:
            options = {BOXES: f"boxes from {boxes.origin}", rival.key: rival.phrase}
            raise AmbiguousError(
                f"`{self.name}` has both boxes, for a detector, and one class an image.",
                Part(choice="labels", options=options),
            )
        return True

    def _labelling(self) -> Labelling:
        """Picks the classes. A table that cannot be read matters only if they seem to be in it."""
        labelling = self.evidence.choose(self.asked)
        if self.choices.labels:
            return labelling
        is_weak = not labelling.classes[1:] or layout.are_parts(labelling.labels.values())
        for path, fault in self.faults.items():
            is_about_images = not isinstance(fault, UnrelatedError)
            if labelling.columns:
                matters = is_about_images and layout.split_in_words(path.stem) == "train"
            else:
                matters = is_weak or (is_about_images and labelling.key == "names")
            if matters:
                raise fault
        if is_weak and not labelling.columns:
            _refuse_unread(self.files, f"The labels of `{self.name}` were not found")
            if self.tables and not labelling.classes[1:]:
                raise InputError(
                    f"`{self.tables[0].path}` names the images, but no column seems to hold their "
                    "classes. Head one `label`, or choose it with `--label-column`."
                )
        return labelling

    def _labels_part(self, boxes: Annotations | None, value: str) -> Part:
        options = {key: own.phrase for key, own in self.evidence.options.items()}
        if self.box_tables or any(own.images for own in self.annotations):
            options[BOXES] = f"boxes from {boxes.origin}" if boxes else "boxes"
        return Part(choice="labels", options=options, value=value)

    def _plan_boxes(self, found: Annotations, skipped: list[str]) -> Plan:
        finding.settle(found, self.annotations, self.files, self.pictures, self.name)
        found.skipped += skipped
        given = {labels.split for labels in found.images.values()}
        groups = given_groups(self.tables, self.choices.group_column)
        for image, labels in found.images.items():
            labels.split = "train" if self.choices.splits == "none" else labels.split
            labels.group = groups.get(image, "")
        splits = _counted(str(labels.split) for labels in found.images.values())
        phrases = [f"boxes from {found.origin}", _about_splits(splits, "the data")]
        if faults := sum(len(labels.faults) for labels in found.images.values()):
            phrases.append(f"{_count(faults, 'faulty label')} left out")
        if unused := len(set(self.images) - found.images.keys()):
            phrases.append(f"{_count(unused, 'image')} without labels left out")
        parts = [self._labels_part(found, BOXES), *found.parts]
        if len(given) > 1:
            options = {"": "as the data has them", "none": "made anew"}
            parts.append(Part(choice="splits", options=options, value=self.choices.splits))
        reading = Reading(
            task="detection",
            phrases=tuple(phrases),
            classes=_counted(box.label for own in found.images.values() for box in own.boxes),
            splits=splits,
            parts=tuple(parts),
        )
        return Plan(reading, partial(import_annotated, self.files, found))

    def _plan_classes(
        self, labelling: Labelling, boxes: Annotations | None, skipped: list[str]
    ) -> Plan:
        require_classes(labelling.classes, self.name, for_scoring=True)
        placed = labelling if labelling.splits else self.evidence.class_folders
        given = given_splits(self.files, labelling, placed, self.tables, self.choices)
        groups = given_groups(self.tables, self.choices.group_column)
        items = [
            Item(image, labelling.labels[image], split, groups.get(image, ""))
            for image, split in given.splits.items()
        ]
        used = {table.path for table in (*labelling.columns, *labelling.completed_by)}
        used |= {path for statement in given.statements for path in statement.used}
        skipped = [*labelling.skipped, *skipped, *self._unused(labelling, given, used)]
        splits = _counted(given.splits.values())
        reading = Reading(
            phrases=tuple(self._phrases(labelling, given, splits, used)),
            classes=_counted(item.label for item in items),
            splits=splits,
            parts=(self._labels_part(boxes, labelling.key), *self._parts(labelling, given)),
        )
        labelled = Labelled(items, labelling.origin, skipped)
        return Plan(reading, partial(import_images, self.files, labelled))

    def _unused(
        self, labelling: Labelling, given: GivenSplits, used: Collection[PurePosixPath]
    ) -> Iterator[str]:
        tables = listing((f"`{table.path}`" for table in labelling.columns), most=3)
        if labelling.columns:
            unlabelled = f"has no label in {tables}"
        elif labelling.key == "names":
            unlabelled = "has no class in its name"
        else:
            unlabelled = "is in no folder of a training class"
        named = {table.path for table in self.tables}
        for path in self.files:
            if path in given.splits or path in used:
                continue
            if is_image(path):
                yield f"`{path}` {given.left_out.get(path, unlabelled)}."
            elif path in named or SUBMISSION.search(path.name):
                yield f"`{path}` is a table that is not used."
            else:
                fault = self.faults.get(path)
                is_plain = not fault or isinstance(fault, UnrelatedError)
                yield f"`{path}` is not an image." if is_plain else str(fault)

    def _phrases(
        self,
        labelling: Labelling,
        given: GivenSplits,
        splits: dict[str, int],
        used: Collection[PurePosixPath],
    ) -> Iterator[str]:
        yield f"classes from {labelling.origin}"
        yield _about_splits(splits, listing(statement.origin for statement in given.statements))
        if self.choices.group_column:
            yield f"images of one `{self.choices.group_column}` stay together"
        if unlabelled := set(self.images) - labelling.labels.keys():
            yield f"{_count(len(unlabelled), 'image')} without a class left out"
        if given.left_out:
            yield f"{_count(len(given.left_out), 'image')} in no split left out"
        tables = [own.path for own in self.tables if own.path not in used]
        tables += [path for path in self.files if SUBMISSION.search(path.name) and path not in used]
        if tables:
            yield f"{listing((f'`{path}`' for path in dict.fromkeys(tables)), most=2)} not used"

    def _parts(self, labelling: Labelling, given: GivenSplits) -> Iterator[Part]:
        table = next(iter([*labelling.columns, *self.tables]), None)
        if table and labelling.columns:
            options = {name: name for name in columns.label_options(table)}
            yield Part(choice="label_column", options=options, value=labelling.columns[table].name)
            options = {column.name: column.name for column in table.all_columns}
            yield Part(choice="file_column", options=options, value=table.file_column.name)
        if given.options:
            options = {"": "as the data has them", **given.options, "none": "made anew"}
            yield Part(choice="splits", options=options, value=self.choices.splits)
        if table and table.columns[1:]:
            options = {"": "none", **{column.name: column.name for column in table.columns}}
            column = next(filter(None, (own.column for own in given.statements)), "")
            yield Part(choice="split_column", options=options | {"": "automatic"}, value=column)
            yield Part(choice="group_column", options=options, value=self.choices.group_column)


def _refuse_unread(files: Files, problem: str) -> None:
    """Names the cause, where it is a format that is not read."""
    for way_out, suffixes in UNREAD.items():
        if paths := files.with_suffix(*suffixes):
            raise InputError(f"{problem}: files such as `{paths[0]}` are not read. {way_out}.")


def _has_deep_images(files: Files) -> bool:
    for path in files.images()[:1]:
        with suppress(*UNREADABLE), files[path]() as file, opened_image(file, "") as image:
            return is_deep(image)
    return False


def _about_splits(given: Collection[str], origin: str) -> str:
    names = {"val": "validation", "test": "test"}
    made = listing(names[split] for split in names if split not in given)
    if len(given) < 2:
        return f"{made} images set aside"
    return f"splits from {origin}" + ("" if len(given) == 3 else f", with {made} images set aside")


def _counted(names: Iterable[str]) -> dict[str, int]:
    counts = Counter(names)
    order = SPLITS if counts.keys() <= set(SPLITS) else sorted(counts, key=natural_order)
    return {name: counts[name] for name in order if name in counts}


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
