"""The primitives on expression trees, so that an operation's rule returns its printed form."""

import math
from collections.abc import Callable, Iterable, Sequence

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


def _compute_log(x: float) -> float:
    return math.log(x) if x else -math.inf


class ExpressionNamespace:
    """Implements `primitives.Namespace`. A term whose factor is a plain 0 is dropped.

    >>> from micrograd_cz.ops import TABLE
    >>> from micrograd_cz.symbolic.text import to_text
    >>> (rule,) = TABLE["tanh"].derivative(EXPRESSIONS, Symbol("y"), Symbol("x"))
    >>> to_text(rule)
    '1 − y²'
    """

    def exp(self, x: ExpressionLike) -> Expression:
        return make_call("exp", math.exp, x)

    def log(self, x: ExpressionLike) -> Expression:
        return make_call("ln", _compute_log, x)

    def sin(self, x: ExpressionLike) -> Expression:
        return make_call("sin", math.sin, x)

    def cos(self, x: ExpressionLike) -> Expression:
        return make_call("cos", math.cos, x)

    def sign(self, x: ExpressionLike) -> Expression:
        return make_call("sign", FLOATS.sign, x, is_exact=True)

    def sigmoid(self, x: ExpressionLike) -> Expression:
        return make_call("sigmoid", FLOATS.sigmoid, x)

    def softplus(self, x: ExpressionLike) -> Expression:
        return make_call("softplus", FLOATS.softplus, x)

    def sum(self, xs: Iterable[ExpressionLike]) -> Expression:
        return make_sum(xs)

    def logsumexp(self, xs: Sequence[ExpressionLike]) -> Expression:
        return self.log(self.sum(map(self.exp, xs)))

    def softmax(self, xs: Sequence[ExpressionLike]) -> list[Expression]:
        exponentials = [self.exp(x) for x in xs]
        denominator = self.sum(exponentials)
        return [exponential / denominator for exponential in exponentials]

    def greater(self, a: ExpressionLike, b: ExpressionLike) -> Expression:
        return Indicator((to_expression(a), to_expression(b)), ">")

    def less_equal(self, a: ExpressionLike, b: ExpressionLike) -> Expression:
        return Indicator((to_expression(a), to_expression(b)), "≤")

    def equal(self, a: ExpressionLike, b: ExpressionLike) -> Expression:
        return Indicator((to_expression(a), to_expression(b)), "=")

    def xmuly(self, x: ExpressionLike, y: ExpressionLike) -> ExpressionLike:
        return 0.0 if x == 0 else x * y

    def xlogy(self, x: ExpressionLike, y: ExpressionLike) -> ExpressionLike:
        return 0.0 if x == 0 else x * self.log(y)

    def xlog1my(self, x: ExpressionLike, y: ExpressionLike) -> ExpressionLike:
        return self.xlogy(x, 1 - y)

    def xdivy(self, x: ExpressionLike, y: ExpressionLike) -> ExpressionLike:
        return 0.0 if x == 0 else x / y


EXPRESSIONS = ExpressionNamespace()
