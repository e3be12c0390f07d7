"""Finds the image that a table's cell names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from functools import cached_property
from pathlib import PurePosixPath

from convscope.data.images import SUFFIXES
from convscope.data.importers.layout import as_uploaded

SCIENTIFIC = re.compile(r"(\d)(?:[.,](\d+))?e\+?(\d{1,3})")
GROUPED = re.compile(r"\d{1,3}([,. '\u2019]\d{3})+")
WHOLE = re.compile(r"""(?:'|=")?(\d+)(?:[.,]0{1,2}|")?""")

Paths = list[PurePosixPath]


class ImageIndex:
    """Finds an image by its path or any end of it, with or without the suffix, in any case."""

    def __init__(self, images: Sequence[PurePosixPath]) -> None:
        self._images = images
        self._rounded: dict[int, dict[Decimal, Paths]] = {}

    def find(self, text: str) -> Paths:
        return self._by_end(text) or self._by_other_name(text.casefold())

    def score(self, text: str) -> int:
        """How surely a cell names an image. A row counter could also match numbered files."""
        if self._by_end(text):
            return 2 + ("." in text) + (_key(text) in self._ends)
        return bool(self._by_other_name(text.casefold()))

    @cached_property
    def _ends(self) -> dict[str, Paths]:
        paths = defaultdict(list)
        for path in self._images:
            name = str(path).casefold()
            for form in (name, name.rpartition(".")[0]):
                for end in _ends_of(form):
                    paths[end].append(path)
        return paths

    def _by_end(self, text: str) -> Paths:
        return next((self._ends[end] for end in _ends_of(_key(text)) if end in self._ends), [])

    def _by_other_name(self, text: str) -> Paths:
        """Finds it by its name before a conversion or an upload, or by a changed number."""
        for form in (text, *as_uploaded(text)) if "/" in text else (text,):
            stem, _, suffix = form.rpartition(".")
            found = suffix in SUFFIXES and (self._by_end(form) or self._by_end(stem))
            if found:
                return found
        return self._by_number(text)

    def _by_number(self, text: str) -> Paths:
        """Spreadsheets drop leading zeros, group digits, and round long numbers to `1.2E+11`."""
        if GROUPED.fullmatch(text):
            text = re.sub(r"\D", "", text)
        if whole := WHOLE.fullmatch(text):
            return self._by_end(whole[1]) or self._numbered(0).get(Decimal(whole[1]), [])
        if parts := SCIENTIFIC.fullmatch(text):
            digits = max(len(parts[2] or "") + 1, 3)
            value = Decimal(text.replace(",", "."))
            # Excel shows six digits and drops the zeros at their end, or else shows three.
            return self._numbered(max(digits, 6)).get(value) or self._numbered(digits).get(
                value, []
            )
        return []

    def _numbered(self, digits: int) -> dict[Decimal, Paths]:
        """The images whose names are numbers, by their values to so many digits, or in full."""
        if digits not in self._rounded:
            rounding = Context(digits or MAX_PREC, ROUND_HALF_UP)
            self._rounded[digits] = defaultdict(list)
            for path in self._images:
                if re.fullmatch(r"[0-9]+([eE][0-9]{1,3})?", path.stem):
                    self._rounded[digits][rounding.create_decimal(path.stem)].append(path)
        return self._rounded[digits]


def _key(text: str) -> str:
    return re.sub(r"[\\/]+(\./)*", "/", text.casefold())


def _ends_of(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
