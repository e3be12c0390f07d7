"""Option values such as `$channels / 2`, by which a defined block sizes its layers."""

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any

from convscope.errors import InputError, suggestion

MAX_LENGTH = 100
OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}


def is_formula(value: Any) -> bool:
    return isinstance(value, str) and "$" in value


def evaluate(formula: str, names: Mapping[str, Any]) -> Any:
    """Computes a formula of `$name`, numbers, brackets and the four operations."""
    refusal = InputError(f"`{formula}` must be numbers and `$options` joined by + - * or /.")

    def value_of(node: ast.expr) -> Any:
        match node:
            case ast.Name(id=name) if name[1:] in names and name[0] == "_":
                return names[name[1:]]
            case ast.Name(id=name) if name[0] == "_":
                raise InputError(f"There is no option `{name[1:]}`.{suggestion(name[1:], names)}")
            case ast.Constant(value=int() | float() as number):
                return number
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                operands = value_of(left), value_of(right)
                if all(isinstance(operand, int | float) for operand in operands):
                    return OPERATORS[type(op)](*operands)
        raise refusal

    if len(formula) > MAX_LENGTH:
        raise refusal
    try:
        return value_of(ast.parse(formula.strip().replace("$", "_"), mode="eval").body)
    except (SyntaxError, ArithmeticError):
        raise refusal from None
