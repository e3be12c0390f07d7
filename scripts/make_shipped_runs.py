"""Remakes the runs that ship: the starters on `fashion-mini` and CIFAR-10, and two detectors.

python scripts/make_shipped_runs.py [CIFAR10 [DATA...]]

CIFAR10 is `cifar10`, or a folder of `.npz` files. DATA names the data sets whose runs are remade,
by default all. The runs go one at a time, each with all the cores, so that their times compare.
"""

import shutil
import sys
import tempfile
from typing import Any

import convscope
from convscope.architecture import gallery
from convscope.explore import snapshots
from convscope.workspace import Status, Workspace
from convscope.workspace.runs import SHIPPED

WITH_SNAPSHOTS = "tiny-plain@cifar10"  # Explore opens on it; they take 1 MB
AS_IT_COMES: dict[str, Any] = {}
# At the scenes' own 128 px the SPPF has 4×4 cells, and the finest scale finds every object.
ENLARGED: dict[str, Any] = {"size": 256, "epochs": 4}


def main(cifar10: str = "cifar10", *only: str) -> None:
    starters = gallery.names("starters")
    sets = (
        ("fashion-mini", "fashion-mini", starters, AS_IT_COMES),
        ("cifar10", cifar10, starters, AS_IT_COMES),
        ("shapes-boxes", "shapes-boxes", ["tiny-pdnet", "tiny-yolo"], ENLARGED),
    )
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        for name, data, networks, options in sets:
            for starter in networks if name in (only or [name]) else ():
                (run,) = convscope.train(starter, data, workspace=workspace, **options)
                assert run.status is Status.FINISHED, run.note
                public = {"id": f"{starter}@{name}", "shipped": True, "study": f"shipped@{name}"}
                record = run.model_copy(update=public | {"data": name, "data_reference": name})
                shutil.rmtree(SHIPPED / record.id, ignore_errors=True)
                workspace.runs.copy_out(run.id, record, SHIPPED / record.id)
                if record.id != WITH_SNAPSHOTS:
                    (SHIPPED / record.id / snapshots.FILE).unlink(missing_ok=True)
                print(record.id, run.test_score, f"{run.train_seconds:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
