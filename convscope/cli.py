"""The `convscope` command. Each module in `commands` adds its own subcommands."""

import argparse
import contextlib
import gc
import importlib
import io
import json
import os
import pkgutil
import sqlite3
import sys
from collections.abc import Sequence
from typing import NoReturn

from convscope import commands
from convscope.commands import Commands, LazyParser
from convscope.errors import InputError, first_line
from convscope.files import default_folder, writing_in
from convscope.quota import Quota
from convscope.startup import collect_rarely
from convscope.terminal import status_line

BAD_INPUT, INTERRUPTED = 2, 130
QUOTAS = {
    "--disk-quota": ("disk_gb", float, "GB", "for runs and uploads"),
    "--run-quota": ("runs", int, "N", "runs in the queue"),
    "--time-quota": ("minutes", float, "MINUTES", "a run's turn on a worker"),
    "--memory-quota": ("memory_gb", float, "GB", "for one run, network or import"),
}


class _Parser(LazyParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="convscope",
        description="A laboratory for convolutional networks. With no command, it starts the app.",
    )
    parser.add_argument("--port", type=int, help="by default the first free one from 8501")
    parser.add_argument(
        "--host", default="127.0.0.1", help="any address but loopback makes the server shared"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--ray", metavar="ADDRESS", help="train on this Ray cluster")
    shared = parser.add_argument_group("a shared server, and each visitor's quota")
    shared.add_argument("--shared", action="store_true", help="share it even on loopback")
    for flag, (name, kind, unit, about) in QUOTAS.items():
        words = f"{about}, by default {getattr(Quota, name)}"
        shared.add_argument(flag, dest=f"quota_{name}", type=kind, metavar=unit, help=words)
    registry = Commands(parser.add_subparsers(dest="command", metavar="COMMAND").add_parser)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(registry)
    return parser


def run(arguments: Sequence[str]) -> int:
    try:
        options = make_parser().parse_args(arguments)
        if options.command is None:
            _serve(options)
            return 0
        if options.needs_worker(options):
            from convscope.jobs.workers import spare

            spare.start_early()
        # What libraries print is not the result.
        with status_line(), contextlib.redirect_stdout(sys.stderr), writing_in(default_folder()):
            result = options.handler(options)
        print(json.dumps(result.value, indent=1) if options.json else result.text, flush=True)
        if result.failure:
            raise InputError(result.failure)
    except BrokenPipeError:  # whoever read the result, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError, sqlite3.Error) as error:
        message = str(error) if isinstance(error, InputError) else first_line(error)
        print(f"convscope: {message}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _serve(options: argparse.Namespace) -> None:
    from convscope.launcher import is_loopback, launch

    limits = {name: getattr(options, f"quota_{name}") for name, *_ in QUOTAS.values()}
    given = {name: limit for name, limit in limits.items() if limit is not None}
    shared = options.shared or not is_loopback(options.host)
    if given and not shared:
        raise InputError("Only a shared server has quotas. Add `--shared`, or `--host 0.0.0.0`.")
    quota = Quota(**given) if shared else None
    launch(options.host, options.port, not options.no_browser, options.ray, quota)


def main() -> NoReturn:
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has × or a user's script
    status = run(sys.argv[1:])
    gc.freeze()  # or Python spends a second on collecting PyTorch's objects before it ends
    sys.exit(status)
