"""Replaces layers by another block, so that the rest of the network sees the same shapes."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from convscope.architecture.definitions import settings, with_options
from convscope.architecture.fitting import Step, fit, refit
from convscope.architecture.layers import FIELDS, Layer, find_entry
from convscope.architecture.schema import Architecture
from convscope.blocks import Entry
from convscope.errors import InputError
from convscope.units import shape_text

SHAPE_OPTIONS = ("channels", "stride")
WINDOW_OPTIONS = ("kernel", "padding", "dilation", "ceil")


def swap(net: Architecture, layer_ids: Collection[str], block: str, **options: Any) -> Architecture:
    """Replaces layers by a block that takes over their links and gives the same output shapes.

    It raises if the block cannot. Only a `channels` or `stride` in `options` changes a shape.
    """
    fields = {key: options.pop(key) for key in FIELDS if key in options}
    layers = [
        replacement(net, layer.id, block, options).as_data() | fields
        if layer.id in layer_ids
        else layer
        for layer in net.layers
    ]
    return net.replace(layers=layers)


def replacement(
    net: Architecture,
    layer_id: str,
    block: str,
    options: Mapping[str, Any] | None = None,
    *,
    any_border: bool = False,
) -> Layer:
    """Returns the layer that takes this one's place in a swap.

    With `any_border`, width and stride are kept, but the map may gain or lose what padding adds.
    """
    old = fit(net).step(layer_id)
    entry = find_entry(block, net.entries)
    options = options or {}
    others = {key: value for key, value in options.items() if key not in SHAPE_OPTIONS}
    tried = []
    for layer in _candidates(old, entry, others):
        new = refit(net, old, layer)
        # A layer that does not fit has no shape to keep.
        if not old.parts or new.out_shapes == old.out_shapes:
            return with_options(entry, layer, options)
        tried.append(new)
    if any_border and _width_and_stride(tried[0]) == _width_and_stride(old):
        return with_options(entry, tried[0].layer, options)
    raise InputError(f"`{entry.name}` cannot replace `{old.id}`: {_reason(old, tried[0])}.")


def refusals(net: Architecture, layer_ids: Collection[str], block: str) -> dict[str, str]:
    """Maps each of these layers that `block` cannot replace to the reason."""
    reasons = {}
    for layer_id in layer_ids:
        try:
            replacement(net, layer_id, block)
        except InputError as error:
            reasons[layer_id] = str(error)
    return reasons


def alone(net: Architecture, block: str, shape: Any, channels: int) -> Architecture:
    """Returns a network of one block, set up as a swap would, but with its default stride."""
    conv = {"block": "conv", "channels": channels, "id": "block"}
    single = net.replace(name="untitled", input=shape, classes=10, layers=[conv], outputs=[])
    entry = find_entry(block, net.entries)
    layer = next(_candidates(fit(single).steps[0], entry, {"stride": None}))
    return single.replace(layers=[layer])


def _candidates(old: Step, entry: Entry, options: Mapping[str, Any]) -> Iterator[Layer]:
    """Yields ways to set the new block up, from the plainest to the most like the old layer."""
    own = settings(old.entry, old.layer)
    defaults = {key: option.default for key, option in entry.options.items()}
    channels, stride = _width_and_stride(old) or (own.get("channels"), own.get("stride", 1))
    # A block that is 1×1 by default would otherwise see less than the one it replaces.
    wider = {"kernel": 3} if defaults.get("kernel") == 1 else {}
    window = {key: own[key] for key in WINDOW_OPTIONS if key in own}
    written = dict(old.layer.options)
    bare = old.layer.model_copy(update={"block": entry.name, "options": ()})
    for extra in (wider, window):
        for step in dict.fromkeys([written.get("stride", stride), stride]):
            values = {"channels": channels, **extra}
            if "stride" in written or step != 1 or defaults.get("stride") != 1:
                values["stride"] = step
            known = {key: value for key, value in values.items() if key in entry.options}
            yield with_options(entry, bare, _within_limits(entry, known) | dict(options))


def _within_limits(entry: Entry, values: Mapping[str, Any]) -> dict[str, Any]:
    helps = {key: entry.options[key].help for key in values}
    return {
        key: value
        for key, value in values.items()
        if value is not None and (isinstance(value, bool) or value <= helps[key].high)
    }


def _width_and_stride(step: Step) -> tuple[int, int] | None:
    """Measures them from the shapes. Returns None unless the layer gives feature maps."""
    if len(step.shape) != 3:
        return None
    return step.shape[0], max(1, round(step.in_shapes[0][-1] / step.shape[-1]))


def _reason(old: Step, new: Step) -> str:
    if new.cause:
        return new.cause
    wanted, given = (" + ".join(map(shape_text, step.out_shapes)) for step in (old, new))
    reason = f"it would give {given} in place of {wanted}"
    before = _width_and_stride(old)
    after = _width_and_stride(new)
    if before and after:
        lacking = [
            f"`{key}`"
            for key, needed, got in zip(SHAPE_OPTIONS, before, after, strict=True)
            if needed != got and key not in new.entry.options
        ]
        if lacking:
            reason += f", since it has no {' or '.join(lacking)} option"
    return f"{reason}. Choose another block, or other layers"
