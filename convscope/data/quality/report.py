"""What was noticed while a data set was imported."""

from convscope.validation import Frozen

MOST_LISTED = 200


class Duplicate(Frozen):
    name: str
    label: int
    split: str
    position: int  # in its split


class Fault(Frozen):
    """An image with a box that was left out or mended."""

    split: str
    position: int
    text: str


class Report(Frozen):
    origin: str = ""  # where the classes come from
    reading: str = ""  # how the source was understood, in words
    made_splits: tuple[str, ...] = ()  # those that the source did not have
    sizes: tuple[tuple[int, int, int], ...] = ()  # width, height and number of the originals
    searched: bool = False  # for duplicates
    duplicates: tuple[tuple[Duplicate, ...], ...] = ()  # the most harmful groups
    copies: int = 0  # images beyond the first of each group
    across_splits: int = 0  # groups
    across_classes: int = 0
    # Rows of the test split with a copy in another split. Version 0.2.0 did not store them.
    test_copies: tuple[int, ...] | None = None
    revises: str = ""  # the data set that this is a corrected version of
    # The rest is about boxes.
    faults: tuple[Fault, ...] = ()  # the first ones
    nameless: bool = False  # whether the classes came as numbers alone
    unused_classes: tuple[str, ...] = ()  # declared, but without objects
    unlabelled: int = 0  # images that have no label file, and are kept as empty
    turned: int = 0  # images with an EXIF orientation
    turned_boxes: int = 0  # those of them that were labelled as their pixels are stored
