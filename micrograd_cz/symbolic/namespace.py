"""The primitives on expression trees, so that an operation's rule returns its printed form."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from ..primitives import FLOATS
from .expressions import (
    Call,
    Expression,
    ExpressionLike,
    Indicator,
    Symbol,
    make_sum,
    to_expression,
)


def make_call(
    name: str,
    function: Callable[..., float] | None,
    *arguments: ExpressionLike,
    is_exact: bool = False,
) -> Call:
    return Call(tuple(map(to_expression, arguments)), Symbol(name), function, is_exact)


def _make_primitive(
    name: str, function: Callable[[float], float], is_exact: bool = False
) -> Callable[..., Expression]:
    return staticmethod(lambda x: make_call(name, function, x, is_exact=is_exact))


def _make_indicator(comparison: Literal[">", "≤", "="]) -> Callable[..., Expression]:
    return staticmethod(lambda a, b: Indicator((to_expression(a), to_expression(b)), comparison))


class ExpressionNamespace:
    """Implements `primitives.Namespace`. A term whose factor is a plain 0 is dropped.

    >>> from micrograd_cz.ops import TABLE
    >>> from micrograd_cz.symbolic.text import to_text
    >>> (rule,) = TABLE["tanh"].derivative(EXPRESSIONS, Symbol("y"), Symbol("x"))
    >>> to_text(rule)
    '1 − y²'
    """

    exp = _make_primitive("exp", math.exp)
    log = _make_primitive("ln", lambda x: math.log(x) if x else -math.inf)
    sin = _make_primitive("sin", math.sin)
    cos = _make_primitive("cos", math.cos)
    sign = _make_primitive("sign", FLOATS.sign, is_exact=True)
    sigmoid = _make_primitive("sigmoid", FLOATS.sigmoid)
    softplus = _make_primitive("softplus", FLOATS.softplus)
    greater, less_equal, equal = _make_indicator(">"), _make_indicator("≤"), _make_indicator("=")

    def sum(self, xs: Iterable[ExpressionLike]) -> Expression:
        return make_sum(xs)

    def logsumexp(self, xs: Sequence[ExpressionLike]) -> Expression:
        return self.log(self.sum(map(self.exp, xs)))

    def softmax(self, xs: Sequence[ExpressionLike]) -> list[Expression]:
        exponentials = [self.exp(x) for x in xs]
        denominator = self.sum(exponentials)
        return [exponential / denominator for exponential in exponentials]

    def xmuly(self, x: ExpressionLike, y: ExpressionLike) -> ExpressionLike:
        return 0.0 if x == 0 else x * y

    def xlogy(self, x: ExpressionLike, y: ExpressionLike) -> ExpressionLike:
        return 0.0 if x == 0 else x * self.log(y)

    def xlog1my(self, x: ExpressionLike, y: ExpressionLike) -> ExpressionLike:
        return self.xlogy(x, 1 - y)

    def xdivy(self, x: ExpressionLike, y: ExpressionLike) -> ExpressionLike:
        return 0.0 if x == 0 else x / y


EXPRESSIONS = ExpressionNamespace()
