"""Weighs what folders, file names and tables say of the images' classes, and takes one of them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import NoReturn

from convscope.data.importers import layout
from convscope.data.importers.layout import MOST, Item, natural_order
from convscope.data.importers.tables import columns
from convscope.data.importers.tables.columns import ONE_HOT, SEVERAL, label_rank, same_classes
from convscope.data.importers.tables.formats import Row
from convscope.data.importers.tables.table import Column, Table
from convscope.data.reading import AmbiguousError, Choices, Part, listing
from convscope.errors import InputError, suggestion

SERIAL = re.compile(r"\d+|(^|[ _-])[A-Za-z]$")  # as in `disk3` and `clinic_b`
SAMPLE = re.compile(r"sample|example|template|baseline", re.IGNORECASE)

Labels = dict[PurePosixPath, str]


@dataclass(frozen=True)
class Labelling:
    """One account of the images' classes."""

    key: str  # the value of `Choices.labels` that picks it
    origin: str  # a phrase, such as "folder names"
    labels: Labels
    columns: Mapping[Table, Column] = field(default_factory=dict)
    rivals: Sequence[Column] = ()  # other columns of its first table that are as likely
    completed_by: Sequence[Table] = ()  # tables for the images that are in no class folder
    splits: Labels = field(default_factory=dict)  # where folders give them with the classes
    skipped: Sequence[str] = ()

    @cached_property
    def classes(self) -> list[str]:
        return sorted(set(self.labels.values()) - {SEVERAL}, key=natural_order)

    @property
    def rank(self) -> int:
        return max(map(label_rank, self.columns.values()), default=0)

    @property
    def phrase(self) -> str:
        return f"{self.origin} ({_examples(self.classes)})"


class Evidence:
    """All the labellings that a source offers."""

    def __init__(
        self, images: Sequence[PurePosixPath], tables: Sequence[Table], choices: Choices
    ) -> None:
        self.choices = choices
        self.tables = tables
        outer = layout.items_in_folders(images)
        inner = layout.items_in_subfolders(outer)
        self.folders = _of_items("folders", "folder names", outer)
        self.subfolders = _of_items("subfolders", "the inner folders' names", inner)
        self.names = _of_items("names", "file names", layout.items_by_name(images))
        found = {table: self._columns_of(table) for table in tables}
        self.tabled = _joined(_of_tables(found))

    @property
    def options(self) -> dict[str, Labelling]:
        placed = (own for own in (self.folders, self.subfolders, self.names) if own.classes[1:])
        return {own.key: own for own in (*placed, *self.tabled)}

    @property
    def class_folders(self) -> Labelling | None:
        """The classes by the outer folders, unless those only hold or divide the images."""
        are_classes = self.folders.classes[1:] and not layout.are_parts(
            self.folders.labels.values()
        )
        return self.folders if are_classes else None

    @property
    def confirmed_names(self) -> Labelling | None:
        """The classes in the file names, if a table has the same ones."""
        is_confirmed = any(_agreeing(table, self.names) for table in self.tables)
        return self.names if is_confirmed else None

    def choose(self, asked: PurePosixPath | None = None) -> Labelling:
        """Picks one, by the choices or else the evidence. `asked` is a table given as the data."""
        if self.choices.label_column and not self.tabled:
            names = [name for table in self.tables for name in columns.label_options(table)]
            raise no_such_column(self.choices.label_column, names)
        if key := self.choices.labels or (str(asked) if asked and self.tabled else ""):
            return self._settled(self._picked(key))
        if self.choices.label_column:
            return self._settled(self._best_table())
        placed = self._placed()
        if not self.tabled:
            return placed or self.options.get("names") or self.folders
        if placed and not self._only_hold_images(placed):
            return self._settled(self._weighed(placed))
        if not self.tabled[0].rank and self.confirmed_names:
            return self.names
        return self._settled(self._best_table())

    def _picked(self, key: str) -> Labelling:
        for own in self.options.values():
            paths = [table.path for table in own.columns]
            if key == own.key or any(key in (str(path), path.name) for path in paths):
                return own
        choices = listing((f"`{key}`" for key in self.options), "or")
        raise InputError(f"No labels can be read from `{key}`. They can be read from {choices}.")

    def _placed(self) -> Labelling | None:
        """The classes by folders, at the depth where they seem to be."""
        outer = self.folders
        inner = self.subfolders
        if not outer.classes[1:]:
            return None
        if not inner.classes[1:] or len(inner.labels) < MOST * len(outer.labels):
            return outer
        if layout.are_parts(outer.labels.values()):
            return inner
        if not layout.recur(inner.labels, outer.labels):
            return outer
        for own in (outer, inner):
            if any(_agreeing(table, own) for table in self.tables):
                return own
        if all(re.search(r"\d{4}", name) for name in outer.classes):  # such as patients' numbers
            return inner
        if self.tabled and self.tabled[0].rank:
            return outer
        raise _doubt("The classes could be the outer or the inner folders.", outer, inner)

    def _only_hold_images(self, placed: Labelling) -> bool:
        """Whether all the folders are mere parts, or those that a table of classes is about."""
        table = self.tabled[0]
        listed = [name for path, name in placed.labels.items() if path in table.labels]
        is_about_parts = table.rank and listed and all(map(layout.is_part, listed))
        return bool(is_about_parts) or layout.are_parts(placed.labels.values())

    def _weighed(self, placed: Labelling) -> Labelling:
        """Decides between class folders and tables."""
        table = self.tabled[0]
        shared = table.labels.keys() & placed.labels.keys()
        is_whole = len(shared) >= MOST * len(placed.labels)
        if same_classes(table.labels, placed.labels):
            covers_all = len(shared) == len(placed.labels)
            if covers_all and table.rank == 2 and not _only_counts(table, placed):
                return table
        elif is_whole:
            same_names = _folded(table.classes) <= _folded(placed.classes)
            are_numbered = len({SERIAL.sub("", name) for name in placed.classes}) == 1
            if table.rank == 2 and not same_names:
                return self._best_table()
            if table.rank or are_numbered:
                raise _doubt("A table and the folders give different classes.", table, placed)
        elif len(table.labels) - len(shared) > len(placed.labels) and table.rank:
            is_other = not _folded(table.classes) & _folded(placed.classes)
            if is_other:  # the folders hold a few pictures that are no samples
                return self._best_table()
        return self._completed(placed)

    def _completed(self, placed: Labelling) -> Labelling:
        """Adds the images that lie in no class folder, where a table gives one of the classes."""
        names = {_fold(name): name for name in placed.classes}
        for own in self.tabled:
            if same_classes(own.labels, placed.labels):
                shared = own.labels.keys() & placed.labels.keys()
                names |= {_fold(own.labels[path]): placed.labels[path] for path in shared}
        labels = dict(placed.labels)
        used = {}
        for table, column in (pair for own in self.tabled for pair in own.columns.items()):
            extra = {
                p: _fold(cell) for p, cell in table.by_image(column).items() if p not in labels
            }
            known = {path: names[label] for path, label in extra.items() if label in names}
            if known and len(known) >= MOST * len(extra):
                labels |= known
                used[table] = column
        origin = f"{placed.origin}, and {_origin(used)}" if used else placed.origin
        return replace(placed, origin=origin, labels=labels, completed_by=list(used))

    def _best_table(self) -> Labelling:
        best, *others = self.tabled
        rivals = [
            own
            for own in others
            if bool(own.rank) == bool(best.rank)
            and len(own.labels) >= MOST * len(best.labels)
            and not same_classes(own.labels, best.labels)
        ]
        if rivals:
            raise _doubt("The tables give different classes.", best, *rivals)
        return best

    def _columns_of(self, table: Table) -> list[Column]:
        """The columns that could hold a table's classes."""
        if self.choices.label_column:
            chosen = columns.label_column(table, self.choices.label_column)
            return [chosen] if chosen else []
        found = columns.label_columns(table)
        agreeing = None if any(map(label_rank, found)) else _agreeing(table, self.folders)
        return [agreeing] if agreeing else found

    def _settled(self, own: Labelling) -> Labelling:
        """Checks every row of the tables that a labelling is taken from."""
        if not own.columns:
            return own
        if own.rivals:
            table, column = next(iter(own.columns.items()))
            ask_for_column(table, [column, *own.rivals])
        skipped: list[str] = []
        labels: Labels = {}
        for table, column in own.columns.items():
            labels |= dict(_checked(table, column, skipped))
        usual = layout.usual_spellings(labels.values())
        return replace(own, labels={p: usual[labels[p]] for p in labels}, skipped=skipped)


def ask_for_column(table: Table, candidates: Sequence[Column]) -> NoReturn:
    options = {column.name: f"the classes {_examples(column.values)}" for column in candidates}
    raise AmbiguousError(
        f"`{table.path}` has {len(candidates)} columns that could hold the classes, and only one "
        "can be learned.",
        Part(choice="label_column", options=options),
    )


def no_such_column(name: str, names: Sequence[str]) -> InputError:
    return InputError(
        f"No table that names the images has a column `{name}`.{suggestion(name, names)}"
    )


def _checked(
    table: Table, column: Column, skipped: list[str]
) -> Iterator[tuple[PurePosixPath, str]]:
    if column.cells.count(SEVERAL) > (1 - MOST) * len(column.cells):
        raise InputError(
            f"`{table.path}` gives many images several classes, and a classifier takes one class "
            "an image. Give each image one."
        )
    seen: dict[PurePosixPath, tuple[Row, str]] = {}
    for row, image, label in table.checked(column, skipped):
        if label == SEVERAL:
            skipped.append(f"{table.place(row)} gives `{image}` several classes.")
        elif label:
            earlier, first = seen.setdefault(image, (row, label))
            if first != label:
                raise InputError(
                    f"{table.place(row)} calls `{row.cell(table.file_position)}` `{label}`, but "
                    f"line {earlier.line} calls it `{first}`. Give each image one label."
                )
            yield image, label


def _of_items(key: str, origin: str, items: Sequence[Item]) -> Labelling:
    labels = {item.path: item.label for item in items}
    splits = {item.path: item.split for item in items if item.split}
    return Labelling(key, origin, labels, splits=splits)


def _of_tables(found: Mapping[Table, list[Column]]) -> Iterator[Labelling]:
    """A table that is too short to tell its own column of classes follows one of its shape."""
    usual = {table.shape: own[0].name for table, own in found.items() if own and table.split}
    for table, candidates in found.items():
        name = usual.get(table.shape) if table.split else None
        borrowed = columns.label_column(table, name) if name else None
        column = candidates[0] if candidates else borrowed
        if column and not _is_placeholder(table, column):
            used = {table: column}
            labels = table.by_image(column)
            yield Labelling(str(table.path), _origin(used), labels, used, candidates[1:])


def _joined(tabled: Iterable[Labelling]) -> list[Labelling]:
    """Joins tables that complete each other, such as one for each split. The likeliest is first."""

    def weight(own: Labelling) -> tuple[bool, int, int]:
        return bool(own.rank), len(own.labels), own.rank

    groups: list[Labelling] = []
    for own in sorted(tabled, key=weight, reverse=True):
        at = next((at for at, group in enumerate(groups) if _completes(own, group)), None)
        if at is None:
            groups.append(own)
        else:
            used = {**groups[at].columns, **own.columns}
            labels = groups[at].labels | own.labels
            groups[at] = replace(groups[at], origin=_origin(used), labels=labels, columns=used)
    return sorted(groups, key=weight, reverse=True)


def _completes(own: Labelling, group: Labelling) -> bool:
    if any(group.labels.get(path, label) != label for path, label in own.labels.items()):
        return False
    keys = {column.key for column in group.columns.values() if not column.name.isdigit()}
    is_headed_alike = any(column.key in keys for column in own.columns.values())
    return is_headed_alike or not set(group.labels.values()).isdisjoint(own.labels.values())


def _doubt(question: str, *candidates: Labelling) -> AmbiguousError:
    options = {own.key: own.phrase for own in candidates}
    return AmbiguousError(question, Part(choice="labels", options=options))


def _origin(used: Mapping[Table, Column]) -> str:
    name = next(iter(used.values())).name
    where = "the one-hot columns" if name == ONE_HOT else f"column `{name}`"
    return f"{where} of {listing((f'`{table.path}`' for table in used), most=3)}"


def _examples(classes: Iterable[str]) -> str:
    names = sorted(set(classes) - {SEVERAL}, key=natural_order)
    return listing((f"`{name}`" for name in names), most=3)


def _fold(label: str) -> str:
    """A label as it is compared with folders' names, which may be padded with zeros."""
    return re.sub(r"^0+(?=\d)", "", label.casefold())


def _folded(labels: Iterable[str]) -> set[str]:
    return set(map(_fold, labels))


def _only_counts(table: Labelling, placed: Labelling) -> bool:
    """Whether a table's classes are just the numbers of folders that have names."""
    numbers = {name: table.labels.get(path, "") for path, name in placed.labels.items()}
    in_order = [numbers[name] for name in placed.classes] == table.classes
    return in_order and "".join(table.classes).isdigit() and not "".join(placed.classes).isdigit()


def _agreeing(table: Table, placed: Labelling) -> Column | None:
    """A column with the classes that folders or names give, under those names or others."""
    if not placed.classes[1:] or layout.are_parts(placed.classes):
        return None
    for column in table.columns:
        if len(column.values) > 1 and same_classes(table.by_image(column), placed.labels):
            return column
    classes = _folded(placed.classes)
    named = (own for own in table.columns if _folded(own.values) <= classes)
    return next((own for own in named if not own.values <= {"0", "1"}), None)


def _is_placeholder(table: Table, column: Column) -> bool:
    """Whether a table of test images is named as a sample, or gives them all one class."""
    images = list(filter(None, table.images))
    on_test = all(layout.split_among(image.parts[:-1]) == "test" for image in images)
    in_class_folder = all(
        image.parent.name.casefold() in _folded(column.values) for image in images
    )
    is_about_a_class = _fold(table.path.stem) in _folded(column.values) or in_class_folder
    is_constant = len(column.values) == 1 < len(images) and not is_about_a_class
    return on_test and (is_constant or bool(SAMPLE.search(table.path.stem)))
