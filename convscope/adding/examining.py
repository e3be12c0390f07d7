"""Learns by running a network what it takes and what it gives."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from convscope.errors import InputError
from convscope.internals.torch import version_of
from convscope.sources.own.adapting import USUAL_KEYS, LogitFinder, tensors_of
from convscope.sources.skeletons import seeded
from convscope.units import shape_text
from convscope.usercode.running import reporting_errors

Shape = tuple[int, int, int]
SMALL_SIDES = (32, 28, 64)
LARGE_SIDES = (224, 256, 299, 227, 384)
OTHER_SIDES = (128, 96, 48, 150, 100, 112, 160, 192, 200, 180, 16, 8)


@dataclass(frozen=True)
class Behaviour:
    outputs: int
    head: str | None  # the layer that gives them
    needs_adapting: bool
    squashes: bool  # it ends in a softmax, a log-softmax or a sigmoid
    repeatable: bool


def examine(network: nn.Module, shape: Shape, name: str, classes: int | None) -> Behaviour:
    """Runs the network twice. `classes`, if known, tells its scores from its other outputs."""
    images = _images(shape)
    layers: list[tuple[str, Tensor]] = []

    def note(path: str, _layer: nn.Module, _inputs: object, output: Tensor) -> None:
        layers.append((path, output))

    doing = f"`{name}` cannot take an input of {shape_text(shape)}"
    with reporting_errors(doing), torch.no_grad(), seeded():
        with ExitStack() as hooks, LogitFinder() as finder:
            for path, layer in network.named_modules():
                if isinstance(layer, nn.Linear | nn.Conv2d):
                    hooks.enter_context(layer.register_forward_hook(partial(note, path)))
            version = version_of(images)
            result = network.eval()(images)
        scores = _scores_in(result, len(images), classes)
        again = _scores_in(network(_images(shape)), len(images), classes)
    if scores is None or again is None:
        given = ", ".join(shape_text(one.shape) or "a number" for one in tensors_of(result))
        raise InputError(
            f"For two images of {shape_text(shape)}, `{name}` gives {given or 'no tensor'}, and "
            "not one row of class scores for each. Check the input's size. Only classifiers can "
            "be added."
        )
    outputs = scores.numel() // len(images)
    logits = finder.logits_of(scores)
    fitting = [path for path, output in layers if output.shape[1:2] == (outputs,)]
    exact = [path for path, output in layers if output is logits]
    is_plain = logits is result and result.dim() == 2 and outputs > 1
    is_fragile = bool(finder.functions & {"view", "squeeze"}) or version_of(images) != version
    return Behaviour(
        outputs,
        head=next(reversed(exact or fitting), None),
        needs_adapting=is_fragile or not is_plain,
        squashes=logits is not scores,
        repeatable=torch.allclose(scores, again, atol=1e-5, equal_nan=True),
    )


def takes(network: nn.Module, shape: Shape) -> bool:
    with suppress(Exception), torch.no_grad():  # users' code may raise anything
        return _scores_in(network.eval()(_images(shape)), 2, None) is not None
    return False


def likely_shape(network: nn.Module, usual: Shape | None, name: str) -> Shape:
    """Its `usual` size if it takes that, and else the likeliest common one that it takes."""
    for shape in filter(None, (usual, *_likely_shapes(network))):
        if takes(network, shape):
            return shape
    first = next(_likely_shapes(network))
    try:
        examine(network, first, name, None)
    except InputError as error:
        raise InputError(f"{error} No other usual size works either. Give its `--input`.") from None
    return first


def _likely_shapes(network: nn.Module) -> Iterator[Shape]:
    """A first convolution with a stride speaks for large photos, and a grey one for MNIST."""
    first = next((layer for layer in network.modules() if isinstance(layer, nn.Conv2d)), None)
    is_large = first is not None and first.stride[0] > 1
    for channels in [first.in_channels] if first and first.in_channels else [3, 1]:
        small = (28, *SMALL_SIDES) if channels == 1 else SMALL_SIDES
        sides = (*LARGE_SIDES, *small) if is_large else (*small, *LARGE_SIDES)
        yield from ((channels, side, side) for side in dict.fromkeys((*sides, *OTHER_SIDES)))


def _images(shape: Shape) -> Tensor:
    return torch.rand(2, *shape, generator=torch.Generator().manual_seed(0))


def _scores_in(result: object, count: int, classes: int | None) -> Tensor | None:
    """Beside the scores there may be features, which are nearly always more."""
    rows = [t for t in tensors_of(result) if t.shape[:1] == (count,) and t[0].squeeze().dim() <= 1]
    if isinstance(result, dict) and result.keys() & USUAL_KEYS:
        rows = rows[:1]
    wanted = [one for one in rows if one[0].numel() == classes]
    return min(wanted or rows, key=lambda one: (one[0].numel() == 1, one.numel()), default=None)
