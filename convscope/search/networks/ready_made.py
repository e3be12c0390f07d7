"""Spaces that suit any network, so that a search needs no marking by hand."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from convscope.architecture import Architecture, fit
from convscope.architecture.branches import separable_branches
from convscope.architecture.definitions import settings
from convscope.architecture.fitting import Step, feeding
from convscope.errors import InputError, suggestion
from convscope.search.networks.marks import BLOCK, REPEAT, SHRINK, Mark, own_value

KERNELS = (1, 3, 5, 7, 9)  # POSS-CNN's
WIDTHS = (0.5, 0.75, 1, 1.5)
HIDDEN_WIDTHS = (0.25, 0.5, 1, 2)
BLOCKS = ("conv", "residual", "inception", "separable", "pdconv")
DETECTOR_STAGES = ("c2f", "pdc2f")
DETECTOR_STEPS = ("conv", "pdconv", "separable", "ghost")
ACTIVATIONS = ("relu", "silu", "gelu")
GATES = ("sigmoid", "hardsigmoid")
MOST_APART = 12  # more layers than this are marked stage by stage


def _kernels(net: Architecture) -> Iterator[Mark]:
    for steps in _apart(net, _on_maps(net, "kernel"), _own(net, "kernel")):
        yield _mark(net, steps, "kernel", KERNELS)


def _widths(net: Architecture) -> Iterator[Mark]:
    """Equal widths in a stage stay equal, which shortcuts need."""
    for steps in _stages(net, _on_maps(net, "channels"), lambda step: step.shape[0]):
        yield _mark(net, steps, "channels", _times(net, steps[0], WIDTHS))


def _hidden(net: Architecture) -> Iterator[Mark]:
    for step in fit(net).inferring:
        if step.entry.name == "linear":
            yield _mark(net, [step], "channels", _times(net, step, HIDDEN_WIDTHS))


def _blocks(net: Architecture) -> Iterator[Mark]:
    for steps in _stages(net, _body(net), lambda step: step.entry.name):
        offered: tuple[str, ...] = BLOCKS
        if net.detects:
            offered = DETECTOR_STAGES if steps[0].entry.name in DETECTOR_STAGES else DETECTOR_STEPS
        yield _mark(net, steps, BLOCK, offered)


def _depth(net: Architecture) -> Iterator[Mark]:
    for steps in _apart(net, _body(net), lambda step: step.layer.repeat):
        own = steps[0].layer.repeat
        spare = all(s.in_shapes == s.out_shapes for s in steps)
        fewer = own // 2 if own > 1 or spare else own
        yield _mark(net, steps, REPEAT, (fewer, own + max(1, own // 2)))


def _strides(net: Architecture) -> Iterator[Mark]:
    strided = [s for s in _on_maps(net, "stride") if own_value(net, s.layer, "stride") != 1]
    for steps in _apart(net, strided):
        yield _mark(net, steps, SHRINK, ("stride", "max-pool"))


def _activations(net: Architecture) -> Iterator[Mark]:
    """Layers with different activations are marked apart, or the network would be no candidate."""
    own = _own(net, "activation")
    marked = (step for step in fit(net).inferring if own(step) not in (None, "none", *GATES))
    for steps in _grouped(marked, own):
        yield _mark(net, steps, "activation", ACTIVATIONS)


SPACES: dict[str, tuple[Callable[[Architecture], Iterator[Mark]], str]] = {
    "widths": (_widths, "each stage's channels, from half to one and a half times"),
    "blocks": (_blocks, "each stage's block, such as plain, residual, separable or PDConv"),
    "depth": (_depth, "fewer or more copies of each layer"),
    "strides": (_strides, "a stride or max pooling, wherever the map shrinks"),
    "kernels": (_kernels, "each kernel, from 1×1 to 9×9"),
    "hidden": (_hidden, "each hidden linear layer's width, from a quarter to twice"),
    "activations": (_activations, "ReLU, SiLU or GELU in place of each activation"),
}
DEFAULT_SPACES = ("widths",)


def ready_made(net: Architecture, name: str) -> list[Mark]:
    """There may be none, as for `hidden` in a network without hidden layers."""
    if name not in SPACES:
        raise InputError(f"There is no ready-made space `{name}`.{suggestion(name, SPACES)}")
    fit(net).require()
    return list(SPACES[name][0](net))


def _on_maps(net: Architecture, option: str) -> list[Step]:
    steps = fit(net).inferring
    return [s for s in steps if s.params and len(s.shape) == 3 and option in s.entry.options]


def _body(net: Architecture) -> list[Step]:
    """Without the stem, and without the SPPF, for which no other block can stand in."""
    steps = _on_maps(net, "channels")
    return [step for step in steps if "input" not in step.sources and step.entry.name != "sppf"]


def _stages(
    net: Architecture, steps: Iterable[Step], trait: Callable[[Step], Hashable]
) -> list[list[Step]]:
    """Layers that share their size of map, their branch and a trait."""
    branches = [{s.id for s in feeding(fit(net).steps, [end])} for end in separable_branches(net)]

    def stage(step: Step) -> Hashable:
        return step.shape[1:], tuple(step.id in branch for branch in branches), trait(step)

    return _grouped(steps, stage)


def _grouped(steps: Iterable[Step], trait: Callable[[Step], Hashable]) -> list[list[Step]]:
    groups: dict[Hashable, list[Step]] = {}
    for step in steps:
        groups.setdefault(trait(step), []).append(step)
    return list(groups.values())


def _own(net: Architecture, option: str) -> Callable[[Step], Hashable]:
    return lambda step: settings(net.entries[step.layer.block], step.layer).get(option)


def _apart(
    net: Architecture, steps: list[Step], trait: Callable[[Step], Hashable] = lambda _: None
) -> list[list[Step]]:
    return [[step] for step in steps] if len(steps) <= MOST_APART else _stages(net, steps, trait)


def _times(net: Architecture, step: Step, factors: Iterable[float]) -> list[int]:
    own: Any = own_value(net, step.layer, "channels") or step.shape[0]
    multiple = 8 if own >= 16 else 2
    most = int(step.entry.options["channels"].help.high)
    widths = (round(own * factor / multiple) * multiple for factor in factors if factor != 1)
    return [min(max(multiple, width), most) for width in widths]


def _mark(net: Architecture, steps: list[Step], option: str, values: Iterable[Any]) -> Mark:
    """The layers' own value is always on offer."""
    own: Any = own_value(net, steps[0].layer, option)
    offered = list(dict.fromkeys([own, *values]))
    ordered = sorted(offered) if isinstance(own, int) else offered
    return Mark(layers=tuple(step.id for step in steps), option=option, values=tuple(ordered))
