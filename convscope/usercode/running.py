"""Reports what goes wrong in users' code with its file and line."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from convscope.errors import InputError, first_line
from convscope.usercode.importing import PACKAGE_PREFIX

PACKAGE = re.compile(rf"{PACKAGE_PREFIX}[0-9a-f]+[/.]")


@contextmanager
def reporting_errors(doing: str) -> Iterator[None]:
    """Turns any error into an `InputError`. `doing` begins it, as in "`Net` cannot be built"."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # argparse exits, where a script calls it
        raise InputError(f"{doing}: {describe(error)}.") from error


def describe(error: BaseException) -> str:
    """The error, and the last line of carried code that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"`{f.filename}`, line {f.lineno}: " for f in frames if PACKAGE.match(f.filename)]
    text = f"{''.join(places[-1:])}{type(error).__name__}: {first_line(error)[:300].rstrip('.')}"
    return PACKAGE.sub("", text)
