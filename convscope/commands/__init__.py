"""The subcommands. They import the engine inside their handlers, so that `--help` is instant."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

MODEL_HELP = "a gallery or saved name, a YAML file, a link, timm:NAME, torchvision:NAME or a run"


@dataclass(frozen=True)
class Result:
    value: Any  # printed with --json
    text: str
    failure: str = ""  # set where only part of the work could be done


class LazyParser(ArgumentParser):
    """A parser that can put off adding the flags that only the engine knows, until it is used."""

    add_late_flags: Callable[[ArgumentParser, Sequence[str]], None] | None = None

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self.add_late_flags:
            self.add_late_flags(self, args)
            self.add_late_flags = None
        return super().parse_known_args(args, namespace)


@dataclass(frozen=True)
class Commands:
    add_parser: Callable[..., Any]

    def add(self, name: str, handler: Callable[[Namespace], Result]) -> LazyParser:
        """The handler's docstring is the command's help."""
        parser = self.add_parser(name, help=handler.__doc__, description=handler.__doc__)
        parser.add_argument("--json", action="store_true", help="print one JSON value")
        parser.set_defaults(handler=handler, needs_worker=lambda options: False)
        return parser


def printable(text: str) -> str:
    """Control characters in users' text never reach the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns."""
    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
