"""POSS-CNN's Parameters Substitution with Nodes Compensation.

Larger kernels without more padding shrink the map that is flattened, and with it the largest
linear layer. A slightly wider last hidden layer makes up for that.
"""

import math

from convscope.architecture import edits
from convscope.architecture.definitions import settings
from convscope.architecture.fitting import Step, feeding, fit
from convscope.architecture.schema import Architecture
from convscope.errors import InputError

# The paper's LeNet-5: kernels from 5 to 7, and 84 nodes to 100.
GROW = 2
WIDEN = 1.2
MOST_GROWTH = 8
MOST_WIDENING = 4


def psnc(net: Architecture, grow: int = GROW, widen: float = WIDEN) -> Architecture:
    """Grows the kernels, as far as the network still fits, and widens the last hidden layer."""
    if not 1 <= grow <= MOST_GROWTH:
        raise InputError(f"Kernels can grow by 1 to {MOST_GROWTH} pixels, not {grow}.")
    if not 1 <= widen <= MOST_WIDENING:
        raise InputError(f"A hidden layer can widen 1 to {MOST_WIDENING} times, not {widen:g}.")
    steps = fit(net).require().inferring
    flattening = [step for step in steps if _flattens(step)]
    if not flattening:
        raise InputError(
            f"PSNC shrinks the map that a linear layer flattens, and `{net.name}` flattens none. "
            "It applies to networks such as `lenet5` and `poss-cnn`."
        )
    edited = net
    for step in feeding(steps, (step.id for step in flattening)):
        if step.entry.name == "conv":
            grown = _grown(edited, step, grow)
            if not fit(grown).problems:
                edited = grown
    shrunk = {step.id for step in flattening if fit(edited).step(step.id).params < step.params}
    if not shrunk:
        raise InputError(
            f"No kernel of `{net.name}` can grow by {grow} so that the flattened map shrinks. "
            "PSNC needs plain convolutions, on maps that are larger than their kernels."
        )
    scored = {link for step in steps if step.entry.name == "classifier" for link in step.sources}
    for step in steps:
        is_last_hidden = step.entry.name == "linear" and step.id in scored
        if is_last_hidden and shrunk.intersection(s.id for s in feeding(steps, [step.id])):
            edited = edits.update(edited, step.id, {"channels": int(step.shape[0] * widen)})
    return fit(edited.replace(name=f"{net.name[:75]} psnc", about="")).require().architecture


def _flattens(step: Step) -> bool:
    flat = step.entry.name == "linear" or (
        step.entry.name == "classifier" and settings(step.entry, step.layer)["pooling"] == "none"
    )
    return flat and math.prod(step.in_shapes[0][1:]) > 1


def _grown(net: Architecture, step: Step, grow: int) -> Architecture:
    values = settings(step.entry, step.layer)
    kernel = values["kernel"]
    padding = values["padding"]
    if kernel == 1:  # it only mixes channels
        return net
    if padding is None:
        padding = values["dilation"] * (kernel - 1) // 2
    return edits.update(net, step.id, {"kernel": kernel + grow, "padding": padding})
