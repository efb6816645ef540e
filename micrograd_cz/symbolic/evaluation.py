"""The value of an expression tree, in floats or in exact fractions."""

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


class InexactError(ArithmeticError):
    """The expression has no exact rational value that can be computed."""


def evaluate(expression: Expression, values: Mapping[Any, float] | None = None) -> float:
    """Return the value of a scalar expression, or nan where it is undefined.

    `values` overrides the quantities by key. As in the losses, 0 · ln 0 and 0 / 0 are 0.

    >>> from micrograd_cz.symbolic.expressions import Symbol
    >>> y = Quantity(Symbol("y"), 0.5, key="y")
    >>> evaluate(1 - y**2), evaluate(1 - y**2, {"y": 3})
    (0.75, -8.0)
    """
    overrides = values or {}
    return evaluate_entries(expression, lambda leaf: overrides.get(leaf.key, leaf.value))[0]


def evaluate_entries(expression: Expression, get_value: Callable[[Leaf], float]) -> list[float]:
    """Return the entries in row-major order, with `get_value` for the leaves. A scalar has one."""
    try:
        return [float(x) for x in _flatten(_Evaluator(get_value, False).evaluate(expression))]
    except ArithmeticError, ValueError:
        return [math.nan]


def evaluate_entries_exactly(
    expression: Expression, get_value: Callable[[Leaf], Fraction]
) -> list[Fraction] | None:
    """Return what `evaluate_entries` does as fractions, or None if there is no exact result."""
    try:
        return [Fraction(x) for x in _flatten(_Evaluator(get_value, True).evaluate(expression))]
    except ArithmeticError, ValueError:
        return None


def to_fraction(x: float) -> Fraction:
    """Return 1/3 for 0.3333333333333333, and 1/10 for 0.1."""
    return find_simple_fraction(x) or Fraction(repr(float(x)))


def _is_matrix(value: object) -> bool:
    return hasattr(value, "flat")


def _flatten(value: Any) -> list[Any]:
    return list(value.flat) if _is_matrix(value) else [value]


def _multiply(a: Any, b: Any) -> Any:
    if _is_matrix(a) or _is_matrix(b):
        return a @ b if _is_matrix(a) and _is_matrix(b) else a * b
    return a * b if a and b else 0


def _divide(a: Any, b: Any) -> Any:
    return a / b if a else 0


def _map_entries(function: Callable[..., Any], *arguments: Any) -> Any:
    if any(map(_is_matrix, arguments)):
        return np.frompyfunc(function, len(arguments), 1)(*arguments)
    return function(*arguments)


class _Evaluator:
    """A value is a float, a Fraction, or a NumPy array of either."""

    def __init__(self, get_value: Callable[[Leaf], Any], is_exact: bool) -> None:
        self._get_value, self._is_exact = get_value, is_exact

    def evaluate(self, node: Expression) -> Any:
        match node:
            case Quantity() | Number():
                return self._get_value(node)
            case Product(factors, "·"):
                return reduce(_multiply, map(self.evaluate, factors))
            case Sum(terms):
                return sum(map(self.evaluate, terms))
            case Negation((operand,)):
                return -self.evaluate(operand)
            case Product(factors):
                return math.prod(map(self.evaluate, factors))
            case Quotient((numerator, denominator)):
                return _map_entries(_divide, self.evaluate(numerator), self.evaluate(denominator))
            case Power((base, exponent)):
                return _map_entries(self._compute_power, *map(self.evaluate, (base, exponent)))
            case Indicator((a, b), comparison):
                compare = _COMPARISONS[comparison]
                return _map_entries(lambda x, y: int(compare(x, y)), *map(self.evaluate, (a, b)))
            case Call((argument,), function=function, is_columnwise=True) if function:
                if self._is_exact:
                    raise InexactError
                return np.array([*map(function, self.evaluate(argument).T.tolist())], object).T
            case Call(arguments):
                return _map_entries(partial(self._call, node), *map(self.evaluate, arguments))
            case Matrix(entries):
                return np.array([*map(self.evaluate, entries)], object).reshape(node.shape)
            case Transpose((operand,)):
                return self.evaluate(operand).T
        raise ValueError(f"a {type(node).__name__} has no value")

    def _compute_power(self, base: Any, exponent: Any) -> Any:
        if not self._is_exact:
            return math.pow(base, exponent)
        if max(abs(exponent.numerator), exponent.denominator) > MAX_EXACT_EXPONENT:
            raise InexactError
        root = base
        if exponent.denominator > 1:
            root = to_fraction(math.pow(base, 1 / exponent.denominator))
        if root**exponent.denominator != base:
            raise InexactError
        return Fraction(root) ** exponent.numerator

    def _call(self, call: Call, *arguments: Any) -> Any:
        if call.function is None:
            raise ValueError(f"{call.name.name} has no implementation")
        result = call.function(*map(float, arguments))
        if not self._is_exact:
            return result
        if call.is_exact:
            return to_fraction(result)
        if call.function is math.sqrt:
            return self._compute_power(arguments[0], Fraction(1, 2))
        # Other functions are rational at σ(0), exp(0) or ln(1), but σ(40) only rounds to 1.
        if set(arguments) <= {0, 1} and result in (0, 0.5, 1):
            return Fraction(result)
        raise InexactError
