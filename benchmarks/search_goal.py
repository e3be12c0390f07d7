"""In ten minutes, a network as accurate as the best starter at half its MACs.

python -m benchmarks.search_goal CIFAR10 [--seconds N] [--seeds N] [--seed N]

The best starter is the one whose shipped CIFAR-10 run has the best validation accuracy. The search
begins at the plain starter, and every candidate is scaled to the limit, so that only shapes
compete. Trials get the full training budget, since short ones favour what learns first, and poor
ones are stopped early. Then the winner and the starter train alike on seeds that the search did
not see, and only those runs are scored on the test split.
"""

import argparse
import tempfile
from datetime import UTC, datetime
from statistics import fmean

import convscope
from benchmarks.targets import Targets
from convscope.architecture import gallery
from convscope.jobs.kinds.train.planning import plan_study
from convscope.jobs.scheduler.queue import Queue
from convscope.studies.statistics import difference
from convscope.workspace import Workspace

MARKS = (
    "stem.channels=16,32,48",
    "block1+block3+block5.shrink=stride,max-pool",
    "block1+block2.block=conv,inception",
    "block3+block4+block5.block=conv,residual,inception",
    "block2.repeat=0,1",
    "block4.repeat=0,1",
    "block5.repeat=1,2",
    "conv.activation=relu,silu",
)
STARTING_SECONDS = 15  # of the budget, for starting the worker and reading the data


def main(options: argparse.Namespace, workspace: Workspace) -> None:
    targets = Targets()
    shipped = (workspace.runs.get(f"{name}@cifar10") for name in gallery.names("starters"))
    starter = max(shipped, key=lambda run: run.val_score or 0)
    found = convscope.search_networks(
        "tiny-plain",
        options.data,
        marks=MARKS,
        max_macs=starter.macs // 2,
        fill=True,
        epochs=starter.recipe.epochs,
        seconds=options.seconds - STARTING_SECONDS,
        seed=options.seed,
        workspace=workspace,
    )
    took = (datetime.now(UTC) - found.run.created).total_seconds()
    for trial in found.record.trained:
        outcome = f"{100 * trial.accuracy:.1f} %" if trial.accuracy else trial.state
        print(trial.number, *found.values(trial).values(), outcome, f"{trial.seconds:.0f} s")
    print(f"{found.tally}. The best:\n{convscope.to_yaml(found.network())}")
    targets.at_most("the search", took, options.seconds, "s")

    seeds = range(options.seed + 1, options.seed + 1 + options.seeds)
    networks = [found.network(), gallery.load(starter.name)]
    planned = plan_study(workspace, networks, options.data, found.settings.full_recipe, seeds)
    with Queue(workspace) as queue:
        runs = queue.wait(queue.submit(planned))
    ours, theirs = ([100 * (run.test_score or 0) for run in runs[i::2]] for i in range(2))
    print(f"Test accuracy after {runs[0].budget}: found {ours}, {starter.name} {theirs}")
    targets.at_most("share of the starter's MACs", runs[0].macs / runs[1].macs, 0.5, "")
    targets.at_least("mean test accuracy", fmean(ours), round(fmean(theirs), 2), "%")
    if margin := difference(ours, theirs)[1]:
        targets.note("half the 95 % interval of the difference", margin, "points")
    targets.exit()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seeds", type=int, default=3, help="for the confirmation")
    parser.add_argument("--seed", type=int, default=0, help="the search's")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Workspace(scratch))
