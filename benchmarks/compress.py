"""What the default compression makes of the shipped `tiny-residual`.

python -m benchmarks.compress [FOLDER]

FOLDER holds the CIFAR-10 images that the shipped run learned from. Without it, only the run on
fashion-mini is compressed.
"""

import sys
import time
from math import nan
from tempfile import TemporaryDirectory

import convscope
from benchmarks.targets import Targets


def main() -> None:
    targets = Targets()
    cases = [("fashion-mini", None), *(("cifar10", folder) for folder in sys.argv[1:2])]
    with TemporaryDirectory() as home:
        workspace = convscope.Workspace(home)
        for name, data in cases:
            shipped = f"tiny-residual@{name}"
            start = time.perf_counter()
            run = convscope.compress_run(shipped, data=data, workspace=workspace)
            assert run.status == "finished", run.note
            parent, child = convscope.compression_results(shipped, workspace=workspace)
            targets.note(f"{name}: compressing and timing", time.perf_counter() - start, "s")
            for found, who in ((parent, "parent"), (child, "result")):
                targets.note(f"{name}: the {who}'s accuracy", found.accuracy, "%")
                targets.note(f"{name}: the {who}'s latency", found.milliseconds or nan, "ms")
            targets.at_least(f"{name}: smaller", child.smaller_than(parent) or 0, 3, "×")
            targets.at_least(
                f"{name}: faster in ONNX Runtime", child.faster_than(parent) or 0, 2, "×"
            )
            targets.at_most(f"{name}: accuracy lost", parent.accuracy - child.accuracy, 1, "points")
    targets.exit()


if __name__ == "__main__":
    main()
