"""What a compression would make of a model, or why it cannot be done. It needs no weights."""

from bisect import bisect_left

from convscope.analysis.summary import summarise
from convscope.architecture import Architecture, fit
from convscope.compress.channels import plan_narrowing
from convscope.compress.low_rank import plan_factorisation
from convscope.compress.options import MOST_CHANNELS, Compression
from convscope.compress.sparsity import prunable_weights
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.transforms import Distillation, Quantisation, Sparsity
from convscope.units import count_text

SHARES = [share / 100 for share in range(1, round(100 * MOST_CHANNELS) + 1)]


def require_compressible(parent: Blueprint) -> None:
    if parent.task == "classification":
        parent.require_classifier()
    parent.require_float("compressed again")


def compressed(
    parent: Blueprint, asked: Compression, student: Blueprint | None = None
) -> Blueprint:
    require_compressible(parent)
    if student and asked.cuts:
        raise InputError("A student is not pruned while it learns. Distil, then prune the result.")
    if asked.distil and not (student or asked.cuts):
        raise InputError("Distillation needs a student, or a method that makes one of the parent.")
    if student and parent.task == "detection":
        _require_same_cells(parent, student)
    result = student or _reshaped(parent, asked)
    if (asked.weights or asked.int8) and not prunable_weights(result.skeleton()):
        raise InputError(f"`{result.name}` has no convolution or linear layer to compress.")
    if asked.weights:
        if asked.weights <= result.sparsity:
            raise InputError(
                f"{100 * result.sparsity:g} % of the weights of this `{result.name}` are zero "
                "already. Ask for a larger share."
            )
        result = result.transformed(Sparsity(share=asked.weights))
    if asked.distil:
        taught = Distillation(teacher=parent.structure, temperature=asked.temperature)
        result = result.transformed(taught)
    return result.transformed(Quantisation()) if asked.int8 else result


def _require_same_cells(teacher: Blueprint, student: Blueprint) -> None:
    """A detector teaches cell by cell, and each side of a box bin by bin."""
    teachers, students = _head_text(teacher), _head_text(student)
    if teachers != students:
        raise InputError(
            f"`{teacher.name}` predicts with {teachers}, and `{student.name}` with {students}, "
            "so one cannot teach the other. Give both heads maps of the same sizes, and the same "
            "`bins`."
        )


def _head_text(detector: Blueprint) -> str:
    net = detector.source
    assert isinstance(net, Architecture)
    _boxes, _logits, (cells, _, bins), _grid = fit(net).step(net.heads[0].layer).out_shapes
    return f"{cells:,} cells and {bins} bins"


def _reshaped(parent: Blueprint, asked: Compression) -> Blueprint:
    if parent.sparsity and (asked.channels or asked.has_budget or asked.low_rank):
        raise InputError(
            f"This `{parent.name}` has zeroed weights, which reshaping its layers would undo. "
            "Start from the run that it was made from, and ask for both methods at once."
        )
    if asked.has_budget:
        return _within_budget(parent, asked)
    if asked.channels and not plan_narrowing(parent, asked.channels, asked.rank_by).changes:
        raise InputError(
            f"{100 * asked.channels:g} % rounds to no channel in any layer of `{parent.name}`. "
            "Ask for a larger share."
        )
    return _at_share(parent, asked, asked.channels)


def _at_share(blueprint: Blueprint, asked: Compression, share: float) -> Blueprint:
    if share:
        blueprint = blueprint.transformed(plan_narrowing(blueprint, share, asked.rank_by))
    if asked.low_rank:
        blueprint = blueprint.transformed(plan_factorisation(blueprint, asked.low_rank))
    return blueprint


def _within_budget(parent: Blueprint, asked: Compression) -> Blueprint:
    """With the smallest share of channels removed that meets it."""
    if asked.low_rank:
        raise InputError("A budget is met by pruning channels alone. Factorise the result later.")

    def fits(share: float) -> bool:
        costs = summarise(_at_share(parent, asked, share))
        limits = ((costs.macs, asked.max_macs), (costs.params, asked.max_params))
        return all(limit is None or cost <= limit for cost, limit in limits)

    if fits(0):
        raise InputError(f"`{parent.name}` is within that budget already: {_costs(parent)}.")
    if not fits(MOST_CHANNELS):
        raise InputError(
            f"Pruning cannot bring `{parent.name}` within that budget. With {100 * MOST_CHANNELS:g}"
            f" % of its channels gone, it has {_costs(_at_share(parent, asked, MOST_CHANNELS))}. "
            "Raise the budget, or distil it into a smaller network."
        )
    return _at_share(parent, asked, SHARES[bisect_left(SHARES, True, key=fits)])


def _costs(blueprint: Blueprint) -> str:
    summary = summarise(blueprint)
    return f"{count_text(summary.macs)} MACs and {count_text(summary.params)} parameters"
