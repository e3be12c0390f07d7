"""Networks that differ from one another in one way."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from convscope.architecture import Architecture, edits, fit
from convscope.architecture.fitting import Step
from convscope.architecture.layers import find_entry
from convscope.architecture.scaling import to_budget
from convscope.architecture.unused_options import require_effect
from convscope.blocks import Family
from convscope.errors import InputError

RULES = "swap:OLD=NEW[@STAGES], sweep:BLOCK.OPTION=A,B, ablate or control"


def swapped(net: Architecture, old: str, new: str, stages: Collection[int] = ()) -> Architecture:
    """`old` replaced by `new` in some stages, or in all. The stem is left as it is."""
    ids = [
        step.id for step in _of_kind(net, old) if not stages or fit(net).stages[step.id] in stages
    ]
    if not ids:
        raise InputError(f"`{net.name}` has no `{old}` in stage {_listed(stages)}.")
    return _named(edits.swap(net, ids, new), f"{new}@{_listed(stages)}" if stages else new)


def swept(net: Architecture, block: str, option: str, values: Sequence[Any]) -> list[Architecture]:
    """One network for each value of an option, set on every such block but the stem."""
    steps = _of_kind(net, block)
    require_effect(net, [step.id for step in steps], option)
    variants = []
    for value in values:
        variant = net
        for step in steps:
            variant = edits.update(variant, step.id, {option: value})
        variants.append(_named(variant, f"{option}={value}"))
    return variants


def ablated(net: Architecture) -> list[Architecture]:
    """The network without each layer in turn, where the shapes stay as they were without it."""
    steps = [s for s in _body(net) if s.shape in s.in_shapes]
    without = (_named(edits.delete(net, step.id), f"without {step.id}") for step in steps)
    variants = [variant for variant in without if not fit(variant).problems]
    if not variants:
        raise InputError(f"Every layer of `{net.name}` changes the shape, so none can be left out.")
    return variants


def control(net: Architecture) -> Architecture:
    """Plain convolutions in the network's place, widened until they cost as many MACs."""
    plain = net
    blocks = []
    for step in _body(net):
        if step.entry.family is Family.ATTENTION and step.shape == step.in_shapes[0]:
            plain = edits.delete(plain, step.id)
        elif step.params and len(step.shape) == 3 and not step.entry.joins:
            blocks.append(step.id)
    plain = edits.swap(plain, blocks, "conv")
    return _named(to_budget(plain, fit(net).macs, nearest=True), "control")


def apply_rules(net: Architecture, rules: Sequence[str]) -> list[Architecture]:
    """The network and its variants. `control` matches the variant made just before it."""
    made = [net]
    for rule in rules:
        if match := re.fullmatch(r"swap:([\w-]+)=([\w-]+)(?:@(\d+(?:,\d+)*))?", rule):
            made.append(
                swapped(
                    net, match[1], match[2], [int(n) for n in re.findall(r"\d+", match[3] or "")]
                )
            )
        elif match := re.fullmatch(r"sweep:([\w-]+)\.(\w+)=(.+)", rule):
            made += swept(net, match[1], match[2], [value.strip() for value in match[3].split(",")])
        elif rule == "ablate":
            made += ablated(net)
        elif rule == "control":
            made.append(control(made[-1]))
        else:
            raise InputError(f"`{rule}` is not a rule. Use {RULES}.")
    return made


def swappable(net: Architecture) -> list[str]:
    """The kinds of block that a variant can be made from."""
    return list(dict.fromkeys(s.entry.name for s in _body(net) if len(s.shape) == 3))


def _body(net: Architecture) -> tuple[Step, ...]:
    return fit(net).require().inferring[1:]


def _of_kind(net: Architecture, block: str) -> list[Step]:
    name = find_entry(block, net.entries).name
    steps = [step for step in _body(net) if step.entry.name == name]
    if not steps:
        raise InputError(f"`{net.name}` has no `{name}` after its first layer.")
    return steps


def _listed(stages: Collection[int]) -> str:
    return ",".join(map(str, sorted(stages)))


def _named(net: Architecture, change: str) -> Architecture:
    return net.replace(name=f"{net.name[:45]} {change}"[:80], about="", year=None)
