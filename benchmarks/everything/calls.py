"""Each feature as a command in a terminal, and as a function in a process that has started."""

import os
import pty
import subprocess
import sys
import termios
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import convscope as c
from benchmarks.everything.inputs import COPIED, Inputs, Timing
from benchmarks.targets import seconds_of
from convscope.workspace import Workspace

QUICK = ("help", "runs")
Feature = tuple[str, Sequence[object], Callable[[], object] | None]


def features(inputs: Inputs, workspace: Workspace) -> Iterator[Feature]:
    """Each is done before the next is asked for, since later ones use the runs of earlier ones."""
    net, data, photo, out = inputs.network, inputs.classes, inputs.photo, workspace.folder
    yield "help", ["--help"], None
    yield "runs", ["runs"], c.list_runs
    yield "summary", ["summary", net], lambda: c.summarise(net)
    yield "Winograd", ["summary", net, "--winograd"], lambda: c.count_winograd(net)
    yield "PSNC", ["psnc", "alexnet"], lambda: c.apply_psnc("alexnet")
    yield "link", ["link", net], lambda: c.make_link(net)
    yield "import classes", ["data", data], lambda: c.load_data(data)
    yield "import boxes", ["data", inputs.boxes], lambda: c.load_data(inputs.boxes)
    brief = ["--data", data, "--epochs", 0.5]
    yield "train", ["train", net, *brief], lambda: c.train(net, data, epochs=0.5)
    run = workspace.runs.all()[0].id
    yield "review", ["review", run], lambda: c.review_run(run)
    yield "explain", ["explain", run, photo], lambda: c.explain_image(run, photo)
    yield "redundancy", ["redundancy", run], lambda: c.measure_redundancy(run)
    for format in ("python", "onnx", "run"):
        file = out / f"exported.{format}"
        arguments = ["export", run, "--format", format, "--out", file]
        yield f"export {format}", arguments, lambda: c.export_model(run, format, file)  # noqa: B023
    yield "import a run", ["import", file], lambda: c.import_run(file)
    yield "compress", ["compress", run, "--epochs", 0], lambda: c.compress_run(run, epochs=0)
    many = [other.id for other in workspace.runs.all() if other.id.startswith("copy")]
    table = out / "table.tex"
    yield "compare", ["compare", *many, "--out", table], lambda: c.compare(many, out=table)
    yield "best", ["best", *many, "--macs", "9M"], lambda: c.best_model(many, macs="9M")
    yield (
        "search",
        ["search", net, *brief, "--trials", 2],
        lambda: c.search_networks(net, data, epochs=0.5, trials=2),
    )
    yield (
        "policy search",
        ["policy", "search", "--data", data, "--children", 8, "--images", 100, "--epochs", 1],
        lambda: c.search_policy(data, children=8, images=100, epochs=1),
    )
    detector, boxes = inputs.size.detector, inputs.boxes
    yield (
        "train a detector",
        ["train", detector, "--data", boxes, "--epochs", 0.3],
        lambda: c.train(detector, boxes, epochs=0.3),
    )
    found = workspace.runs.all()[0].id
    yield "explain a detector", ["explain", found, photo], lambda: c.explain_image(found, photo)
    yield "lesson", ["learn", "seeds", "--show"], lambda: c.open_lesson("seeds")
    yield "studies", ["study"], c.list_studies


def commands(inputs: Inputs) -> Iterator[Timing]:
    workspace = inputs.workspace("command")
    for what, arguments, _ in features(inputs, workspace):
        moments = _moments_of_output(arguments, workspace.folder)
        yield Timing(what, moments[-1] - moments[0], max(b - a for a, b in pairwise(moments)))


def functions(inputs: Inputs) -> Iterator[Timing]:
    workspace = inputs.workspace("python")
    os.environ["CONVSCOPE_HOME"] = str(workspace.folder)
    c.summarise(COPIED)
    for what, _, call in features(inputs, workspace):
        if call:
            yield Timing(what, seconds_of(call))


def _moments_of_output(arguments: Sequence[object], home: Path) -> list[float]:
    """From the command's start to its end."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (40, 120))
    command, moments, shown = [sys.executable, "-m", "convscope"], [time.perf_counter()], b""
    with subprocess.Popen(
        [*command, *map(str, arguments)],
        stdout=terminal,
        stderr=terminal,
        env=os.environ | {"CONVSCOPE_HOME": str(home)},
    ) as process:
        os.close(terminal)
        with suppress(OSError):  # which is how Linux says that the terminal has closed
            while text := os.read(screen, 2**16):
                moments.append(time.perf_counter())
                shown += text
    os.close(screen)
    assert process.returncode == 0, shown[-500:].decode(errors="replace")
    return [*moments, time.perf_counter()]
