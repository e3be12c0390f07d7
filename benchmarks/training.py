"""Time to the baseline's accuracy, on the same network and the same images.

python -m benchmarks.training BASELINE.py DATA [--networks …] [--seeds N] [--plain]

BASELINE.py is run as `BASELINE.py MODEL.py TRAIN.npz TEST.npz --recipe tuned --epochs 8`, and
prints JSON with `accuracy` and `seconds`. Both sides take turns, seed by seed, with all cores.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np

import convscope
from benchmarks.targets import Targets
from convscope.architecture import gallery
from convscope.jobs.kinds.train.planning import plan_study
from convscope.jobs.scheduler.queue import Queue
from convscope.recipe import make_recipe
from convscope.workspace import Workspace

Figures = tuple[float, float]  # accuracy in percent, seconds


def baseline(script: str, folder: Path, recipe: str, seed: int, flips: bool) -> Figures:
    files = [folder / name for name in ("model.py", "train.npz", "test.npz")]
    options = ["--recipe", recipe, "--epochs", "8", "--seed", str(seed), "--flip", str(flips / 2)]
    output = subprocess.check_output([sys.executable, script, *files, *options])
    result = json.loads(output.splitlines()[-1])
    return 100 * result["accuracy"], result["seconds"]


def means(results: list[Figures]) -> Figures:
    return fmean(accuracy for accuracy, _ in results), fmean(seconds for _, seconds in results)


def main(options: argparse.Namespace, folder: Path) -> None:
    workspace, targets, ratios = Workspace(folder / "home"), Targets(), []
    data = workspace.data.load(options.data)
    for name in ("train", "test"):
        split = data.splits[name]
        np.savez(folder / f"{name}.npz", images=split.images, labels=split.labels)
    recipe = make_recipe(**({"epochs": options.epochs} if options.epochs else {}))
    with Queue(workspace) as queue:
        for name in options.networks:
            ours, tuned, network = [], [], gallery.load(name)
            for seed in range(options.seeds):
                planned = plan_study(workspace, [network], options.data, recipe, [seed])
                (run,) = queue.wait(queue.submit(planned))
                assert run.test_score and run.train_seconds, run.note
                ours.append((100 * run.test_score, run.train_seconds))
                shaped = network.replace(input=run.input, classes=len(data.outline.classes))
                convscope.export_model(shaped, "python", folder / "model.py", workspace=workspace)
                tuned.append(baseline(options.baseline, folder, "tuned", seed, data.outline.flips))
            (accuracy, seconds), (goal, their_seconds) = means(ours), means(tuned)
            print(f"{name}, {run.budget}: ours {np.round(ours, 2).tolist()}, tuned {tuned}")
            targets.at_least(f"{name}: mean accuracy", accuracy, round(goal, 2), "%")
            targets.at_least(f"{name}: sooner than tuned", their_seconds / seconds, 2, "×")
            ratios.append(their_seconds / seconds)
            if options.plain:
                plain = baseline(options.baseline, folder, "plain", 0, data.outline.flips)
                targets.note(f"{name}: sooner than plain {plain}", plain[1] / seconds, "×")
    targets.note("geometric mean against tuned (the goal is 3)", geometric_mean(ratios), "×")
    targets.exit()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline")
    parser.add_argument("data")
    parser.add_argument("--networks", nargs="+", default=gallery.names("starters"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=float, help="ours; by default the recipe's")
    parser.add_argument("--plain", action="store_true", help="also one run of the plain baseline")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
