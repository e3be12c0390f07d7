"""Warnings about networks that fit together but are likely to train badly."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from convscope.analysis.operations import trace_part
from convscope.architecture import Fit
from convscope.architecture.definitions import settings
from convscope.architecture.fitting import Step
from convscope.architecture.unused_options import unused_options
from convscope.units import count_text, shape_text

HUGE_FLATTEN = 30_000
LINEAR_OPERATIONS = {
    "conv2d",
    "linear",
    "batch_norm",
    "flatten",
    "add",
    "cat",
    "dropout",
    "avg_pool2d",
    "adaptive_avg_pool2d",
}


@dataclass(frozen=True)
class Advice:
    layer: str
    text: str


def advise(fitted: Fit) -> list[Advice]:
    if fitted.problems or not fitted.steps:
        return []
    checks = (_no_classifier, _unused, _shrunk_early, _no_activation, _huge_flatten, _no_effect)
    return [Advice(s.id, f"{s.place} {text}") for check in checks for s, text in check(fitted)]


Findings = Iterator[tuple[Step, str]]


def _kinds(step: Step) -> list[str]:
    return [operation.kind for operation in trace_part(step.parts[0]).operations]


def _no_classifier(fitted: Fit) -> Findings:
    last = fitted.step(fitted.architecture.heads[0].layer)
    if len(last.shape) != 1 and not fitted.architecture.detects:
        yield last, f"ends the network in {shape_text(last.shape)}. To train it, add a classifier."


def _unused(fitted: Fit) -> Findings:
    used = {step.id for step in fitted.training}
    for step in fitted.steps:
        if step.id not in used:
            yield (
                step,
                "feeds no output, so it is left out. Link it to a later layer, or delete it.",
            )


def _shrunk_early(fitted: Fit) -> Findings:
    for step in fitted.inferring:
        if step.in_shapes[0][1:] == (1, 1):
            operations = trace_part(step.parts[0]).operations
            if any(op.kind == "conv2d" and op.inputs[1].shape[2] > 1 for op in operations):
                yield step, "convolves a 1×1 map, which has no layout left. Use fewer strides."
                return


def _no_activation(fitted: Fit) -> Findings:
    for step, after in pairwise(fitted.inferring):
        linear = step.params and set(_kinds(step)) <= LINEAR_OPERATIONS
        narrows = step.shape[0] < step.in_shapes[0][0]  # a linear bottleneck is deliberate
        follows = after.sources == (step.id,) and after.entry.name in (
            "conv",
            "linear",
            "classifier",
        )
        if linear and follows and not narrows and len(step.shape) == 3:
            yield step, f"has no activation, so with `{after.id}` it is only one linear map."
            return


def _huge_flatten(fitted: Fit) -> Findings:
    for step in fitted.inferring:
        if len(step.in_shapes[0]) == 3 and len(step.shape) == 1:
            for operation in trace_part(step.parts[0]).operations:
                size = operation.inputs[0].shape[-1]
                if operation.kind == "linear" and size > HUGE_FLATTEN:
                    params = count_text(step.params)
                    yield (
                        step,
                        f"flattens {size:,} values, which takes {params} parameters. Pool first.",
                    )


def _no_effect(fitted: Fit) -> Findings:
    for step in fitted.steps:
        used = settings(step.entry, step.layer)
        unused = unused_options(step)
        for key, value in step.layer.options:
            if value != used[key]:
                yield step, f"sets `{key}` to {value}, but its list of widths gives {used[key]}."
            elif key in unused and value != step.entry.options[key].default:
                yield step, f"sets `{key}`, which has no effect {unused[key]}."
