import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import everything
from benchmarks.everything import browser, calls
from benchmarks.everything.inputs import SIZES, Inputs
from benchmarks.targets import Targets

FACES = {"browser": browser.walk, "command": calls.commands, "python": calls.functions}
LONGEST_SILENCE, QUICK = 1, 0.5  # seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=everything.__doc__)
    parser.add_argument("--faces", nargs="+", choices=FACES, default=list(FACES))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    options, targets = parser.parse_args(), Targets()
    for size in options.sizes:
        with TemporaryDirectory() as folder:
            inputs = Inputs.make(SIZES[size], Path(folder))
            for face in options.faces:
                silences = {}
                for what, seconds, silence in FACES[face](inputs):
                    title = f"{size}, {face}, {what}"
                    if face == "command" and what in calls.QUICK:
                        targets.at_most(title, seconds, QUICK, "s")
                    else:
                        unshown = f", at most {silence:.2f} s of it without progress"
                        targets.note(title, seconds, "s" + unshown * bool(silence))
                    silences[what] = silence
                if face != "python":  # a function shows progress only if it is given `watch`
                    worst = max(silences, key=silences.__getitem__)
                    title = f"{size}, {face}: the longest wait without progress ({worst})"
                    targets.at_most(title, silences[worst], LONGEST_SILENCE, "s")
    targets.exit()


main()
