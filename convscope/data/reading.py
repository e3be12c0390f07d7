"""How a source of images is understood, and how the user changes that."""

from collections.abc import Iterable, Mapping
from typing import Literal, Self

import webencodings
from pydantic import Field, field_validator, model_validator

from convscope.errors import InputError, suggestion
from convscope.validation import Frozen, located

MOST_NAMED = 8


class Choices(Frozen):
    """What the user says about a source. Whatever is left empty is told from the files."""

    labels: str = Field(
        default="",
        description="where the labels are: folders, subfolders, names, boxes, or a table's path",
    )
    file_column: str = Field(default="", description="the table's column that names the images")
    label_column: str = Field(
        default="", description="the table's column of classes, by heading or number, or one-hot"
    )
    splits: Literal["", "folders", "tables", "none"] = Field(
        default="",
        description="take the splits only from folders or tables, or with none make them anew",
    )
    split_column: str = Field(default="", description="the table's column of splits")
    group_column: str = Field(
        default="", description="a column, such as the patient, whose images stay in one split"
    )
    masks: Literal["", "keep"] = Field(
        default="", description="keep: use the images that look like segmentation masks"
    )
    box_format: Literal["", "xyxy", "xywh", "cxcywh"] = Field(
        default="", description="what a box's four numbers in a table are: xyxy, xywh or cxcywh"
    )
    encoding: str = Field(
        default="", description="of text files, such as windows-1252; by default UTF-8"
    )
    zip_encoding: str = Field(
        default="", description="of the file names in a ZIP, such as cp866 or gbk"
    )
    value_range: tuple[float, float] | None = Field(
        default=None,
        description="the values of black and white in 16-bit and float images, as in 0,4095",
    )

    @classmethod
    def of(cls, given: Mapping[str, object]) -> "Choices":
        with located():
            return cls.model_validate(given)

    @field_validator("file_column", "label_column", "split_column", "group_column", mode="before")
    @classmethod
    def _number_as_text(cls, value: object) -> object:
        return str(value) if isinstance(value, int) else value

    @field_validator("value_range", mode="before")
    @classmethod
    def _split_range(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        if value and value.count(",") != 1:
            raise InputError(f"`{value}` is not a range of values. Write it as in `0,4095`.")
        return value.split(",") if value else None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.encoding and not webencodings.lookup(self.encoding):
            nearest = suggestion(self.encoding, webencodings.LABELS)
            raise InputError(f"There is no encoding `{self.encoding}`.{nearest}")
        try:
            b"a".decode(self.zip_encoding or "utf-8", "surrogateescape")
        except (LookupError, ValueError):
            raise InputError(f"A ZIP's names cannot be in `{self.zip_encoding}`.") from None
        if self.value_range and not 0 < self.value_range[1] - self.value_range[0] < float("inf"):
            raise InputError("In a range of values, white must be above black, as in `0,4095`.")
        return self


AUTOMATIC = Choices()


class Part(Frozen):
    """One decision in a reading, with the values that it could have."""

    choice: str  # the field of `Choices` that changes it
    options: dict[str, str]  # each value, with a phrase for it
    value: str = ""


class Reading(Frozen):
    """What a source is taken to hold. It is known before any image is decoded."""

    task: Literal["classification", "detection"] = "classification"
    phrases: tuple[str, ...]  # such as "classes from column `dx` of `metadata.csv`"
    classes: dict[str, int]  # the images, or boxes, of each
    splits: dict[str, int]  # the images in each split that the source gives
    parts: tuple[Part, ...] = ()

    @property
    def summary(self) -> str:
        return "; ".join(self.phrases)


class AmbiguousError(InputError):
    """A source can be read in several ways, and the user must say which is meant."""

    def __init__(self, question: str, part: Part) -> None:
        ways = (
            f"`{flag_for(part.choice)} {_quoted(value)}` for {phrase}"
            for value, phrase in part.options.items()
        )
        super().__init__(
            f"{question} Choose on the Data page, or run `convscope data PATH --keep NAME` with "
            f"{listing(ways, 'or')}."
        )
        self.question = question
        self.part = part

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.question, self.part)


class UntrainableError(InputError):
    """A source has too few classes or images to train on, though a model can be scored on it."""


def flag_for(choice: str) -> str:
    return f"--{choice.replace('_', '-')}"


def listing(phrases: Iterable[str], last: str = "and", most: int = MOST_NAMED) -> str:
    """Joins phrases as in "a, b and 3 more"."""
    *first, final = list(phrases) or ["nothing"]
    if len(first) >= most:
        return f"{', '.join(first[:most])} {last} {len(first) - most + 1:,} more"
    return f"{', '.join(first)} {last} {final}" if first else final


def _quoted(value: str) -> str:
    return f'"{value}"' if " " in value else value
