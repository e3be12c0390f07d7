"""How long the tiny CondenseNeXt trains, and how long a policy search takes, with their defaults.

python -m benchmarks.condensenet DATA
"""

import sys
import tempfile

import convscope
from benchmarks.targets import Targets
from convscope.studies.policy_verdict import controller_verdict
from convscope.workspace import Workspace


def main(data: str, workspace: Workspace) -> None:
    targets = Targets()
    (run,) = convscope.train("tiny-condensenext", data, workspace=workspace)
    assert run.test_accuracy and run.train_seconds, run.note
    targets.at_most("tiny-condensenext: training", run.train_seconds, 60, "s")
    targets.note("tiny-condensenext: test accuracy", 100 * run.test_accuracy, "%")
    search = convscope.search_policy(data, workspace=workspace)
    assert search.train_seconds, search.note
    targets.at_most("policy search", search.train_seconds, 300, "s")
    print(controller_verdict(convscope.policy_search_record(search, workspace=workspace)))
    targets.exit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Workspace(scratch))
