"""The `convscope` command. Each module in `commands` adds its own subcommands."""

import argparse
import contextlib
import importlib
import io
import json
import pkgutil
import sqlite3
import sys
from collections.abc import Sequence
from typing import NoReturn

from convscope import commands
from convscope.commands import Commands
from convscope.errors import InputError, first_line

BAD_INPUT, INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="convscope",
        description="A laboratory for convolutional networks. With no command, it starts the app.",
    )
    parser.add_argument("--port", type=int, help="by default the first free one from 8501")
    parser.add_argument("--host", default="127.0.0.1", help="a loopback address")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--ray", metavar="ADDRESS", help="train on this Ray cluster")
    registry = Commands(parser.add_subparsers(dest="command", metavar="COMMAND").add_parser)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(registry)
    return parser


def run(arguments: Sequence[str]) -> int:
    try:
        options = make_parser().parse_args(arguments)
        if options.command is None:
            from convscope.launcher import launch

            launch(options.host, options.port, not options.no_browser, options.ray)
            return 0
        with contextlib.redirect_stdout(sys.stderr):  # what libraries print is not the result
            result = options.handler(options)
        print(json.dumps(result.value, indent=1) if options.json else result.text)
        if result.failure:
            raise InputError(result.failure)
    except (InputError, OSError, sqlite3.Error) as error:
        message = str(error) if isinstance(error, InputError) else first_line(error)
        print(f"convscope: {message}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has × or a user's script
    sys.exit(run(sys.argv[1:]))
