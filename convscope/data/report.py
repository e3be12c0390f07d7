"""What was noticed while a data set was imported."""

from convscope.validation import Frozen


class Duplicate(Frozen):
    name: str
    label: int
    split: str
    position: int  # in its split


class Report(Frozen):
    origin: str = ""  # where the classes come from
    made_splits: tuple[str, ...] = ()  # those that the source did not have
    sizes: tuple[tuple[int, int, int], ...] = ()  # width, height and number of the originals
    searched: bool = False  # for duplicates
    duplicates: tuple[tuple[Duplicate, ...], ...] = ()  # the most harmful groups
    copies: int = 0  # images beyond the first of each group
    across_splits: int = 0  # groups
    across_classes: int = 0
