"""Errors that know where in a description they arose."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from convscope.errors import InputError

Place = tuple[str | int, ...]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True)


class FormatError(InputError):
    """`place` is the path of keys and positions that leads to the fault."""

    def __init__(self, message: str, place: Place = ()) -> None:
        super().__init__(message)
        self.place = place


def at_format(data: Any, known: int) -> Any:
    """A file's keys with its `format` as a number, however that was typed. Others are refused."""
    if not isinstance(data, dict):
        return data
    version = data.get("format", known)
    if str(version) not in (str(known), f"{known}.0"):
        message = f"This Convscope reads format {known}, not `{version}`. Upgrade it."
        raise FormatError(message, ("format",))
    return data | {"format": known}


@contextmanager
def located(*place: str | int, prefix: str = "") -> Iterator[None]:
    """Turns a refusal inside the block, ours or pydantic's, into one that is found at `place`."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error")
        name = next((key for key in reversed(fault["loc"]) if isinstance(key, str)), None)
        subject = f"`{name}`" if name else "This"
        if isinstance(cause, InputError):
            message = str(cause)
        elif fault["type"] == "extra_forbidden":
            message = f"{subject} is not a known key."
        elif fault["type"] == "missing":
            message = f"{subject} is missing."
        else:
            reason = fault["msg"].replace("Input should", "it should")
            message = f"{subject} is not valid: {reason}."
        inside = (*fault["loc"], *getattr(cause, "place", ()))
        raise FormatError(prefix + message, (*place, *inside)) from None
    except InputError as error:
        raise FormatError(prefix + str(error), (*place, *getattr(error, "place", ()))) from None
