"""What a compression would make of a model, or why it cannot be done. It needs no weights."""

from convscope.compress.options import Compression
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.tasks import task_of


def require_compressible(parent: Blueprint) -> None:
    task_of(parent).require_outputs(parent)
    parent.require_float("compressed again")


def compressed(
    parent: Blueprint, asked: Compression, student: Blueprint | None = None
) -> Blueprint:
    """The parent, or the student, with one more transform for each method."""
    require_compressible(parent)
    if student and asked.changes_weights:
        raise InputError("A student is not pruned while it learns. Distil, then prune the result.")
    if asked.teaches and not (student or asked.changes_weights):
        raise InputError("Distillation needs a student, or a method that makes one of the parent.")
    result = student or parent
    for method in asked.methods():
        result = result.transformed(method.plan(result, parent))
    return result


def remarks(asked: Compression, result: Blueprint) -> str:
    """Says where the result departs from what was asked for. Usually it is empty."""
    return " ".join(filter(None, (method.remark(result) for method in asked.methods())))
