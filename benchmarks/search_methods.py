"""POSS-CNN's Table 6: the time and accuracy of four methods of search, on MNIST.

python -m benchmarks.search_methods MNIST [--epochs N] [--trials N]

The paper searches its three branches greedily, and three convolutions with one hidden layer by
grid and at random. Here all four methods get that plain network and one space, so that they
compare, and the greedy one also gets the three branches. Each winner then trains for an epoch on
a new seed, and only that run is scored on the test split.
"""

import argparse
import tempfile

from benchmarks.targets import Targets
from convscope.architecture import Architecture, gallery
from convscope.commands import table
from convscope.jobs.kinds.search.planning import SearchRequest
from convscope.jobs.scheduler.queue import Queue
from convscope.recipe import make_recipe
from convscope.search.networks.settings import MOST_TRIALS
from convscope.studies.searches import TrialRequest, find_search, read_options
from convscope.units import count_text
from convscope.workspace import Workspace

PLAIN = Architecture.from_data(
    {
        "name": "plain",
        "layers": [
            {"block": "conv", "channels": 16},
            "pool",
            {"block": "conv", "channels": 32},
            "pool",
            {"block": "conv", "channels": 32},
            "pool",
            {"block": "linear", "channels": 64},
            "classifier",
        ],
    }
)
MARKS = [*(f"conv{n}.kernel=1,3,5" for n in (1, 2, 3)), "linear1.channels=16,64"]
# Hours and accuracy, quoted from the paper.
QUOTED = {"greedy": (1, 98.7), "grid": (2, 98.67), "random": (1.3, 98.49), "bayesian": (6, 99)}


def main(options: argparse.Namespace, workspace: Workspace) -> None:
    recipe, rows, targets = make_recipe(epochs=1, threads=options.threads), [], Targets()
    budgets = {"greedy": None, "grid": MOST_TRIALS} | dict.fromkeys(
        ("random", "bayesian"), options.trials
    )
    searches = [(PLAIN, method, list[str](), MARKS) for method in QUOTED]
    searches.append((gallery.load("poss-cnn"), "greedy", ["kernels"], []))
    seconds = []
    with Queue(workspace) as queue:
        for net, method, spaces, marks in searches:
            chosen = read_options(
                method=method, trials=budgets[method], epochs=options.epochs, early_stopping=False
            )
            planned = SearchRequest(net, options.data, recipe, chosen, spaces, marks).plan(
                workspace
            )[0]
            (run,) = queue.wait(queue.submit([planned]))
            found = find_search(workspace, run.id)
            (final,) = queue.wait(queue.submit(TrialRequest(found, None, 1).plan(workspace)))
            seconds.append(found.record.seconds)
            print(run.name, found.values(found.trial()), flush=True)
            rows.append(
                (
                    method,
                    net.name,
                    len(found.record.trained),
                    f"{seconds[-1]:.1f} s",
                    count_text(final.macs),
                    f"{100 * (run.val_score or 0):.2f} %",
                    f"{100 * (final.test_score or 0):.2f} %",
                    "{} h, {} %".format(*QUOTED[method]),
                )
            )
    header = ("method", "network", "trials", "time", "MACs", "validation", "test", "the paper's")
    print(table(header, rows))
    targets.at_most("greedy's share of the grid's time", seconds[0] / seconds[1], 0.5, "")
    targets.exit()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--epochs", type=float, default=0.05, help="of each trial")
    parser.add_argument("--trials", type=int, default=16, help="of random and Bayesian search")
    parser.add_argument("--threads", type=int)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Workspace(scratch))
