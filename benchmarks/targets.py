"""Measures calls and commands, and prints the figures beside their targets."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil


@dataclass
class Targets:
    missed: int = 0

    def at_most(self, what: str, value: float, limit: float, unit: str) -> None:
        self._check(what, value, unit, f"at most {limit:g}", value <= limit)

    def at_least(self, what: str, value: float, limit: float, unit: str) -> None:
        self._check(what, value, unit, f"at least {limit:g}", value >= limit)

    def note(self, what: str, value: float, unit: str) -> None:
        print(f"       {what}: {value:.4g} {unit}", flush=True)

    def exit(self) -> None:
        raise SystemExit(1 if self.missed else 0)

    def _check(self, what: str, value: float, unit: str, target: str, met: bool) -> None:
        self.missed += not met
        print(f"{'met   ' if met else 'MISSED'} {what}: {value:.4g} {unit} ({target})", flush=True)


def run_parts(parts: Mapping[str, Callable[[Targets, Path, Path], None]], data: str) -> None:
    """Gives each part an empty folder, and the file that `data` describes."""
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path, help=data)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    options, targets = parser.parse_args(), Targets()
    for name in options.only:
        with TemporaryDirectory() as folder:
            parts[name](targets, Path(folder), options.data)
    targets.exit()


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_seconds(call: Callable[[], object], times: int = 5) -> float:
    return statistics.median(seconds_of(call) for _ in range(times))


def command(folder: Path, *arguments: str | Path) -> tuple[Any, float, int]:
    """A command's result, its seconds, and its peak memory apart from mapped files."""
    line = [sys.executable, "-m", "convscope", *map(str, arguments), "--json"]
    environment = os.environ | {"CONVSCOPE_HOME": str(folder / "home")}
    start, peak = time.perf_counter(), 0
    with (folder / "result.json").open("wb") as output:
        process = psutil.Popen(line, env=environment, stdout=output)
        while process.poll() is None:
            peak = max(peak, private_bytes(process))
            time.sleep(0.1)
    seconds = time.perf_counter() - start
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, line)
    return json.loads((folder / "result.json").read_bytes()), seconds, peak


def private_bytes(process: psutil.Process) -> int:
    try:
        usage = [member.memory_info() for member in (process, *process.children())]
    except psutil.NoSuchProcess:
        return 0
    return sum(memory.rss - getattr(memory, "shared", 0) for memory in usage)
