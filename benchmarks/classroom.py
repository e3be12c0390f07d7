"""A class on a shared server: thirty visitors who edit and explain while two runs train.

python -m benchmarks.classroom [--visitors 30] [--seconds 80]

Each visitor acts once in 10 s. One action in five is a Grad-CAM of their own photo on a starter,
followed by that starter on Explore, and the others are edits. Visitors speak Streamlit's protocol,
since thirty browsers would take the cores that are being measured, so a time ends when the page's
last message has arrived.
"""

import argparse
import base64
import random
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from PIL import Image

from benchmarks.targets import Targets, seconds_of
from convscope.architecture import gallery
from convscope.architecture.links import Link
from convscope.sharing.access import Access
from convscope.sharing.visitor import VISITORS
from convscope.workspace import Status, Workspace
from tests.driving import serve
from tests.protocol_client import Client, Tab

PAUSE_SECONDS, ONE_IN = 10, 5
STARTERS = [
    f"tiny-{block}" for block in ("plain", "inception", "residual", "se", "shuffle", "pdconv")
]
BLOCKS = ("conv", "se", "residual", "inception", "separable", "pdconv", "dropout", "ghost")


class Student:
    """Their network's name and their photo's colour are theirs alone, so a mix-up shows."""

    def __init__(self, number: int, url: str, code: str) -> None:
        self.number, self.name, self._random = number, f"pupil-{number:03}", random.Random(number)
        self.edits: list[float] = []
        self.heatmaps: list[float] = []
        self.scenes: list[float] = []
        self.errors: list[str] = []
        self.crossings = 0
        self._colour = np.array([30 + 40 * (number // 6**digit % 6) for digit in range(3)])
        self._starters = self._random.sample(STARTERS, len(STARTERS))
        client, network = Client(url).sign_in(code), gallery.load(self._starters[0])
        self._explain = Tab(client).open(Link(network, "explain").address(url))
        self._check(self._explain.upload("Your own images", f"{self.name}.jpg", self._photo()))
        self._explore = Tab(client).open("/")
        self._build = Tab(client).open(Link(network.replace(name=self.name)).address(url))
        self._layers = [layer.id for layer in network.layers]
        self._check(self._build)

    def attend(self, start: float, end: float) -> None:
        first = start + self._random.uniform(0, PAUSE_SECONDS)
        for count, due in enumerate(np.arange(first, end, PAUSE_SECONDS), self.number):
            time.sleep(max(0, due - time.monotonic()))
            try:
                self._edit() if count % ONE_IN else self._heatmap()
            except Exception as error:
                self.errors.append(repr(error))

    def _edit(self) -> None:
        inner = self._layers[1:-1]
        gesture: list[object]
        if len(inner) > 6 and self._random.random() < 0.5:
            gesture, change = ["delete", self._random.choice(inner)], -1
        else:
            gesture, change = ["add", self._random.choice(BLOCKS), self._random.randint(1, 5)], 1
        self.edits.append(seconds_of(lambda: self._build.gesture(*gesture)))
        layers = [card["id"] for card in self._build.data("canvas")["cards"][1:]]
        own = len(layers) - len(self._layers) == change and len({*layers} ^ {*self._layers}) == 1
        self._layers = layers
        self._check(self._build, own)

    def _heatmap(self) -> None:
        self._starters.append(self._starters.pop(0))  # a new one each time: nothing is remembered
        label = f"{self._starters[0]} · cifar10"
        self.heatmaps.append(
            seconds_of(lambda: self._explain.set("selectbox", "Network", string_value=label))
        )
        assert b"Grad" in self._explain.heard and self._explain.data("viewer")["heat"]
        assert self._explain.find("selectbox", "Network").raw_value == label
        shown = base64.b64decode(self._explain.data("viewer")["photo"].partition(",")[2])
        colour = np.asarray(Image.open(BytesIO(shown))).mean((0, 1))
        self._check(self._explain, bool(np.abs(colour - self._colour).max() < 10))
        self.scenes.append(
            seconds_of(lambda: self._explore.set("selectbox", "Network", string_value=label))
        )
        assert self._explore.data("explore")["maps"]
        self._check(self._explore)

    def _photo(self) -> bytes:
        grain = np.random.default_rng(self.number).integers(-25, 26, (30, 40, 3))
        image, file = Image.fromarray((self._colour + grain).astype(np.uint8)), BytesIO()
        image.resize((800, 600)).save(file, "JPEG")
        return file.getvalue()

    def _check(self, tab: Any, own: bool = True) -> None:
        self.errors += tab.errors
        named = {int(number) for number in re.findall(rb"pupil\\?-(\d{3})", tab.heard)}
        self.crossings += not own or bool(named - {self.number})


class Trainer:
    """A visitor who has pressed Train, and watches the curves."""

    def __init__(self, url: str, code: str) -> None:
        self._tab = Tab(Client(url).sign_in(code)).open("/train")
        self._tab.set("number_input", "Epochs", double_value=500)
        self.errors = self._tab.set("button", "Train", trigger_value=True).errors

    def attend(self, start: float, end: float) -> None:
        while time.monotonic() < end:
            time.sleep(1)
            self.errors += self._tab.redraw().errors


def runs_in(home: Path) -> list[Any]:
    folders = (path for path in (home / VISITORS).iterdir() if path.is_dir())
    return [run for folder in folders for run in Workspace(folder).runs.active()]


def memory_of(server: psutil.Process) -> int:
    """Proportional set sizes, so that the libraries that workers share are counted once."""
    total = 0
    for member in (server, *server.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += member.memory_full_info().pss
    return total


def until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, "the runs did not start"
        time.sleep(0.5)


def main(home: Path, visitors: int, seconds: float) -> None:
    targets = Targets()
    with serve(home, flags=["--shared"], HF_HUB_OFFLINE="1") as server:
        code, process = Access(home).code, psutil.Process(server.pid)
        trainers = [Trainer(server.url, code) for _ in range(2)]
        students = [Student(number, server.url, code) for number in range(visitors)]
        until(lambda: sum(run.progress > 0 for run in runs_in(home)) == len(trainers))
        everyone: list[Student | Trainer] = [*trainers, *students]
        start, before, peak = time.monotonic(), sum(process.cpu_times()[:2]), 0
        with ThreadPoolExecutor(len(everyone)) as pool:
            lessons = [pool.submit(one.attend, start, start + seconds) for one in everyone]
            while not all(lesson.done() for lesson in lessons):
                peak = max(peak, memory_of(process))
                time.sleep(2)
        for lesson in lessons:
            lesson.result()
        load = (sum(process.cpu_times()[:2]) - before) / (time.monotonic() - start)
        running = sum(run.status is Status.RUNNING for run in runs_in(home))
    edits = [taken for student in students for taken in student.edits]
    heatmaps = [taken for student in students for taken in student.heatmaps]
    errors = [error for one in everyone for error in one.errors]
    print(
        f"{visitors} visitors, {len(edits)} edits, {len(heatmaps)} Grad-CAMs", *errors[:5], sep="\n"
    )
    targets.at_least("runs that trained throughout", running, len(trainers), "runs")
    targets.at_most("errors", len(errors), 0, "errors")
    targets.at_most(
        "results that were not the visitor's own", sum(s.crossings for s in students), 0, "results"
    )
    targets.note("an edit, median", statistics.median(edits), "s")
    targets.at_most("an edit, 95th percentile", float(np.percentile(edits, 95)), 1, "s")
    targets.note("a Grad-CAM, 95th percentile", float(np.percentile(heatmaps, 95)), "s")
    scenes = [taken for student in students for taken in student.scenes]
    targets.note("a new network on Explore, 95th percentile", float(np.percentile(scenes, 95)), "s")
    targets.note("the server's process, without its workers", 100 * load, "% of a core")
    targets.at_most("memory of the server and its workers", peak / 1e9, 4, "GB")
    targets.exit()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=80)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), options.visitors, options.seconds)
