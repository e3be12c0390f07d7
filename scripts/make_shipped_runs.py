"""Remakes the runs that ship: every starter on `fashion-mini` and on CIFAR-10.

python scripts/make_shipped_runs.py [CIFAR10]

CIFAR10 is `cifar10`, or a folder of `.npz` files. The runs go one at a time, each with all the
cores, so that their times compare.
"""

import shutil
import sys
import tempfile

import convscope
from convscope.architecture import gallery
from convscope.workspace import Status, Workspace
from convscope.workspace.runs import SHIPPED


def main(cifar10: str = "cifar10") -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        for name, data in (("fashion-mini", "fashion-mini"), ("cifar10", cifar10)):
            for starter in gallery.names("starters"):
                (run,) = convscope.train(starter, data, workspace=workspace)
                assert run.status is Status.FINISHED, run.note
                public = {"id": f"{starter}@{name}", "shipped": True, "study": f"shipped@{name}"}
                record = run.model_copy(update=public | {"data": name, "data_reference": name})
                shutil.rmtree(SHIPPED / record.id, ignore_errors=True)
                workspace.runs.copy_out(run.id, record, SHIPPED / record.id)
                print(record.id, run.test_accuracy, f"{run.train_seconds:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
