"""POSS-CNN's seven models on MNIST, from the default command.

python -m benchmarks.poss_cnn MNIST
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.targets import Targets, command


def main(data: str, home: str) -> None:
    runs, seconds, _ = command(Path(home), "train", "poss-cnn", "--data", data)
    targets = Targets()
    targets.at_most("from the command to seven models", seconds, 300, "s")
    targets.at_least("models", len(runs), 7, "")
    whole, *parts = (100 * run["test_accuracy"] for run in runs)
    for run, accuracy in zip(runs[1:], parts, strict=True):
        targets.note(run["name"], accuracy, "%")
    targets.at_least("the whole", whole, 99, "%")
    targets.at_least("the weakest branch", min(parts), 95, "%")
    targets.exit()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().data, scratch)
