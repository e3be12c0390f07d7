"""Re-analysis after an edit against torchinfo, and the memory that analysis takes.

python -m benchmarks.analysis
"""

import itertools
import subprocess
import sys
from contextlib import suppress

import torchinfo

from benchmarks.targets import Targets, median_seconds, seconds_of
from convscope.architecture import build, edits, fit, from_yaml, gallery
from convscope.errors import InputError

PEAK = (
    "import convscope, resource, sys; convscope.summarise(sys.argv[1]);"
    "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
)
NESTED = "".join(f"  b{n + 1}: {{layers: [{{block: b{n}, repeat: 99}}]}}\n" for n in range(7))
HOSTILE = {
    "an alias bomb": "a0: &a0 [x]\n"
    + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
    "nested blocks": f"blocks:\n  b0: {{layers: [conv]}}\n{NESTED}layers: [b7]",
    "12,000 layers": "layers:\n" + "  - conv\n" * 12_000,
    "deep brackets": "[" * 100_000,
}


def peak_megabytes(name: str) -> float:
    return int(subprocess.check_output([sys.executable, "-c", PEAK, name])) / 1000


def refuse(text: str) -> None:
    with suppress(InputError):
        from_yaml(text)
        raise AssertionError("it was accepted")


def main() -> None:
    targets = Targets()
    more = peak_megabytes("vgg16") - peak_megabytes("tiny-plain")
    targets.at_most("memory of analysing vgg16 beyond a starter", more, 5, "MB")

    resnet = gallery.load("resnet50")
    module = build(resnet).eval()
    theirs = median_seconds(lambda: torchinfo.summary(module, (1, *resnet.input), verbose=0))
    targets.note("torchinfo.summary on resnet50", 1000 * theirs, "ms")
    # A width that was never seen before, so that the edited stage and the next miss the cache.
    widths = itertools.count(256, 32)
    for step in (step for step in fit(resnet).steps if step.entry.name == "bottleneck"):
        ours = median_seconds(
            lambda name=step.id: fit(edits.update(resnet, name, {"channels": next(widths)})).macs  # type: ignore[misc]
        )
        targets.at_least(
            f"re-analysis after a new width in {step.id}, faster by", theirs / ours, 10, "×"
        )

    for name, text in HOSTILE.items():
        targets.at_most(f"refusing {name}", seconds_of(lambda text=text: refuse(text)), 1, "s")  # type: ignore[misc]
    targets.exit()


if __name__ == "__main__":
    main()
