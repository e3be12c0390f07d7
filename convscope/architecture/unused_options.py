"""Finds the options that have no effect on a layer, because of its other options or its input."""

import re
from collections.abc import Collection

from convscope.architecture.fitting import Assembly, Step, fit
from convscope.architecture.formulas import is_formula
from convscope.architecture.layers import layer_data
from convscope.architecture.parts import Part
from convscope.architecture.schema import Architecture
from convscope.errors import InputError


def unused_options(step: Step) -> dict[str, str]:
    """Maps each such option to a clause, such as "without a shortcut"."""
    if not step.parts:
        return {}
    first, *later = map(_unused_in, step.parts)
    return {key: why for key, why in first.items() if all(key in copy for copy in later)}


def require_effect(net: Architecture, layer_ids: Collection[str], option: str) -> None:
    """Raises if an option would change none of these layers."""
    reasons = [unused_options(fit(net).step(layer_id)).get(option) for layer_id in layer_ids]
    if all(reasons):
        raise InputError(f"In `{net.name}`, `{option}` has no effect {reasons[0]}.")


def _unused_in(part: Part | Assembly) -> dict[str, str]:
    if isinstance(part, Assembly):
        reasons = {key: _why_unused_inside(part, key) for key in part.entry.options}
        return {key: why for key, why in reasons.items() if why}
    return {
        key: option.help.unused.clause
        for key, option in part.entry.options.items()
        if option.help.unused and option.help.unused.applies(dict(part.arguments))
    }


def _why_unused_inside(assembly: Assembly, option: str) -> str:
    """An arrangement's option is unused if every inner option that it sets is."""
    reason = "since no layer inside the block uses it"
    for step in assembly.steps:
        unused = unused_options(step)
        for key, value in layer_data(assembly.entry.layers[step.number - 1]).items():
            if is_formula(value) and re.search(rf"\${option}\b", value):
                if key not in unused:
                    return ""
                reason = unused[key]
    return reason
