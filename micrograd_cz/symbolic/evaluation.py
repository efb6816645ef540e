"""The value of an expression tree.

Leaves may be floats or fractions. As in Python's own arithmetic, a result stays rational while it
is exact, and becomes a float at the first operation that rounds.
"""

import math
import operator
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any
lazy from fractions import Fraction

lazy import numpy as np

from ..utils.formatting import find_simple_fraction
from .expressions import (
    Call,
    Expression,
    Indicator,
    Matrix,
    Negation,
    Number,
    Power,
    Product,
    Quantity,
    Quotient,
    Sum,
    Transpose,
)

type Leaf = Number | Quantity

_COMPARISONS = {">": operator.gt, "≤": operator.le, "=": operator.eq}
MAX_EXACT_EXPONENT = 64


def evaluate(expression: Expression, values: Mapping[Any, float] | None = None) -> float:
    """Return the value of a scalar expression, or nan where it is undefined.

    `values` overrides the quantities by key. As in the losses, 0 · ln 0 and 0 / 0 are 0.

    >>> from micrograd_cz.symbolic.expressions import Symbol
    >>> y = Quantity(Symbol("y"), 0.5, key="y")
    >>> evaluate(1 - y**2), evaluate(1 - y**2, {"y": 3})
    (0.75, -8.0)
    """
    overrides = values or {}
    return float(evaluate_entries(expression, lambda leaf: overrides.get(leaf.key, leaf.value))[0])


def evaluate_entries(expression: Expression, get_value: Callable[[Leaf], Any]) -> list[Any]:
    """Return the entries in row-major order, with `get_value` for the leaves. A scalar has one."""

    def visit(node: Expression) -> Any:  # a number, or a NumPy array of numbers
        match node:
            case Quantity() | Number():
                return get_value(node)
            case Product(factors, "·"):
                return reduce(_multiply, map(visit, factors))
            case Sum(terms):
                return sum(map(visit, terms))
            case Negation((operand,)):
                return -visit(operand)
            case Product(factors):
                return math.prod(map(visit, factors))
            case Quotient(operands):
                return _map_entries(lambda a, b: a and a / b, *map(visit, operands))
            case Power(operands):
                return _map_entries(_compute_power, *map(visit, operands))
            case Indicator(operands, comparison):
                compare = _COMPARISONS[comparison]
                return _map_entries(lambda a, b: int(compare(a, b)), *map(visit, operands))
            case Call((argument,), function=function, is_columnwise=True) if function:
                return np.array([*map(function, visit(argument).T.tolist())], object).T
            case Call(arguments, function=function) if function:
                call = partial(_call_function, function, node.is_exact)
                return _map_entries(call, *map(visit, arguments))
            case Matrix(entries):
                return np.array([*map(visit, entries)], object).reshape(node.shape)
            case Transpose((operand,)):
                return visit(operand).T
        raise ValueError(f"this {type(node).__name__} has no value")

    try:
        value = visit(expression)
    except ArithmeticError, ValueError:
        return [math.nan]
    return list(value.flat) if _is_matrix(value) else [value]


def _is_matrix(value: object) -> bool:
    return hasattr(value, "flat")


def _map_entries(function: Callable[..., Any], *arguments: Any) -> Any:
    if any(map(_is_matrix, arguments)):
        return np.frompyfunc(function, len(arguments), 1)(*arguments)
    return function(*arguments)


def _multiply(a: Any, b: Any) -> Any:
    if _is_matrix(a) or _is_matrix(b):
        return a @ b if _is_matrix(a) and _is_matrix(b) else a * b
    return a and b and a * b


def _are_rational(*numbers: object) -> bool:
    return not any(isinstance(number, float) for number in numbers)


def _to_fraction(x: float) -> Fraction:
    """Return 1/3 for 0.3333333333333333, and 1/10 for 0.1."""
    return find_simple_fraction(x) or Fraction(repr(float(x)))


def _compute_power(base: Any, exponent: Any) -> Any:
    result = math.pow(base, exponent)
    if _are_rational(base, exponent):
        power, degree = Fraction(exponent).as_integer_ratio()
        if max(abs(power), degree) <= MAX_EXACT_EXPONENT:
            root = Fraction(base) if degree == 1 else _to_fraction(math.pow(base, 1 / degree))
            return root**power if root**degree == base else result
    return result


def _call_function(function: Callable[..., float], is_exact: bool, *arguments: Any) -> Any:
    result = function(*map(float, arguments))
    if not _are_rational(*arguments):
        return result
    if function is math.sqrt:
        return _compute_power(arguments[0], Fraction(1, 2))
    # σ(0), exp(0) and ln(1) are rational, but σ(40) only rounds to 1.
    is_exact = is_exact or (set(arguments) <= {0, 1} and result in (0, 0.5, 1))
    return _to_fraction(result) if is_exact else result
