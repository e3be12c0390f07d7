"""`tiny-pdnet` trained and compressed by default, and PDConv against standard convolution.

python -m benchmarks.detection BCCD.zip [--only shapes bccd pdconv distil]
"""

import os
from pathlib import Path

import convscope
from benchmarks.targets import Targets, command, run_parts
from convscope.commands import table
from convscope.studies.comparison import verdict
from convscope.studies.costs import COSTS
from convscope.studies.tables import rows_of
from convscope.workspace import Run

SEEDS, EPOCHS = 3, 20


def shapes(targets: Targets, folder: Path, _bccd: Path) -> None:
    (run,), seconds, _ = command(folder, "train", "tiny-pdnet", "--data", "shapes")
    targets.at_least("shapes: test mAP50", run["test_map50"], 0.9, "")
    targets.at_most("shapes: the whole command", seconds, 120, "s")


def bccd(targets: Targets, folder: Path, data: Path) -> None:
    (run,), seconds, memory = command(folder, "train", "tiny-pdnet", "--data", data)
    targets.at_least("BCCD: test mAP50", run["test_map50"], 0.8, "")
    targets.at_most("BCCD: the whole command, with the import", seconds, 600, "s")
    targets.at_most("BCCD: memory of the command and its worker", memory / 1e9, 3, "GB")
    found, seconds, _ = command(folder, "compress", run["id"])
    targets.note("BCCD: the default compression", seconds, "s")
    for key in ("test_map50", "test_map50_95", "macs", "file_bytes", "latency_ms"):
        targets.note(f"BCCD: {key}, from {found['parent'][key]:.4g}", found["run"][key], "")


def pdconv(_: Targets, folder: Path, data: Path) -> None:
    """The paper's central comparison. It has no target: it is reported as it comes out."""
    os.environ["CONVSCOPE_HOME"] = str(folder)
    runs = convscope.train(["tiny-yolo", "tiny-pdnet"], data, seeds=SEEDS, epochs=EPOCHS)
    print(f"{runs[0].budget} at {runs[0].input}:", [round(run.test_map50 or 0, 4) for run in runs])
    _print_verdicts(runs)
    rows = rows_of(convscope.compare(runs, cost="onnx"), COSTS["flops"])
    print(table(("", "", ""), [(key, *(row[key] for row in rows)) for key in rows[0]]))


def distil(_: Targets, folder: Path, data: Path) -> None:
    """A student of the default `tiny-yolo`, against the same recipe without a teacher."""
    os.environ["CONVSCOPE_HOME"] = str(folder)
    (teacher,) = convscope.train("tiny-yolo", data)
    taught = [
        convscope.compress_run(teacher, student="tiny-pdnet", epochs=EPOCHS, seed=seed)
        for seed in range(SEEDS)
    ]
    alone = convscope.train("tiny-pdnet", data, seeds=SEEDS, recipe=taught[0].recipe)
    print(f"The teacher: {teacher.test_map50:.3f} mAP50, {teacher.test_map50_95:.3f} mAP50:95.")
    print("Seconds:", [round(run.train_seconds or 0) for run in (*alone, *taught)])
    _print_verdicts([*alone, *taught])


def _print_verdicts(runs: list[Run]) -> None:
    for kind in ("map50", "map75", "map50_95"):
        entries = convscope.compare(runs, map_kind=kind)
        print(*(f"{one.name} {one.accuracy_text}." for one in entries), verdict(*entries[:2]).text)


if __name__ == "__main__":
    parts = {"shapes": shapes, "bccd": bccd, "pdconv": pdconv, "distil": distil}
    run_parts(parts, "a ZIP of BCCD in Pascal VOC's layout")
