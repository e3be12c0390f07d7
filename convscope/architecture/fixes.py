"""Ways out of a layer that does not fit. Each is tried, and offered only if it works."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from convscope.architecture import edits
from convscope.architecture.definitions import settings
from convscope.architecture.fitting import Step, fit
from convscope.architecture.layers import PREVIOUS
from convscope.architecture.schema import Architecture
from convscope.errors import InputError

Candidate = tuple[str, Callable[[], Architecture]]
REACH = 16  # how far from an option's value a valid one is looked for


@dataclass(frozen=True)
class Fix:
    label: str
    result: Architecture


def fixes(net: Architecture, step: Step) -> list[Fix]:
    """The first candidate of each kind after which the layer fits, and last, deleting it."""
    kinds = [
        _projections(net, step),
        _poolings(net, step),
        _links(net, step),
        *(_nearest(net, step, key) for key in ("groups", "channels", "kernel", "padding")),
        _moves(net, step),
    ]
    found = (next(_working(kind, step), None) for kind in kinds)
    return [*filter(None, found), Fix(f"Delete `{step.id}`", edits.delete(net, step.id))]


def _working(candidates: Iterator[Candidate], step: Step) -> Iterator[Fix]:
    for label, make in candidates:
        try:
            result = make()
        except InputError:
            continue
        if fit(result).step(step.id).parts:
            yield Fix(label, result)


def _mismatched_inputs(step: Step) -> Iterator[tuple[int, int, int]]:
    """For each input of a join and each other input: its slot, the other's width, their ratio."""
    if step.entry.joins and all(len(shape) == 3 for shape in step.in_shapes):
        for slot, shape in enumerate(step.in_shapes):
            for other in step.in_shapes:
                if other != shape and shape[1] >= other[1]:
                    yield slot, other[0], -(-shape[1] // other[1])


def _projections(net: Architecture, step: Step) -> Iterator[Candidate]:
    for slot, channels, stride in _mismatched_inputs(step):
        how = f" with stride {stride}" if stride > 1 else ""
        insert = partial(edits.insert_on_link, net, step.id, slot, block="conv", kernel=1)
        yield (
            f"Add a 1×1 projection{how} to `{step.sources[slot]}`",
            partial(insert, channels=channels, stride=stride, activation="none"),
        )


def _poolings(net: Architecture, step: Step) -> Iterator[Candidate]:
    for slot, _, stride in _mismatched_inputs(step):
        insert = partial(edits.insert_on_link, net, step.id, slot, block="pool", mode="average")
        for ceil in (False, True):
            yield (
                f"Pool `{step.sources[slot]}` by {stride}",
                partial(insert, kernel=stride, stride=stride, ceil=ceil),
            )


def _links(net: Architecture, step: Step) -> Iterator[Candidate]:
    if step.entry.joins and len(step.sources) == 1:
        for earlier in reversed(net.layers[: step.number - 1]):
            if earlier.id not in step.sources:
                yield f"Also read `{earlier.id}`", partial(edits.link, net, earlier.id, step.id)
    elif step.layer.links and not step.entry.joins:
        yield "Read the previous layer", partial(edits.update, net, step.id, {"from": PREVIOUS})


def _nearest(net: Architecture, step: Step, key: str) -> Iterator[Candidate]:
    value = settings(step.entry, step.layer).get(key)
    if isinstance(value, int) and all(len(shape) == 3 for shape in step.in_shapes):
        near = {*range(max(value - REACH, 0), value + REACH), 1} - {value}
        for other in sorted(near, key=lambda other: abs(other - value)):
            yield f"Set {key} to {other}", partial(edits.update, net, step.id, {key: other})


def _moves(net: Architecture, step: Step) -> Iterator[Candidate]:
    flat = [s for s in fit(net).steps[: step.number - 1] if len(s.shape) == 1]
    if flat:
        position = flat[0].number - 1
        yield f"Move it before `{flat[0].id}`", partial(edits.move, net, step.id, position)
