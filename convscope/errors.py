"""The one kind of error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave us cannot be used. The message says what to do about it."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the choice nearest to a misspelt word, if there are any choices."""
    nearest = get_close_matches(word.lower(), list(choices), n=1, cutoff=0)
    return f" Did you mean `{nearest[0]}`?" if nearest else ""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, to quote in a message of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
