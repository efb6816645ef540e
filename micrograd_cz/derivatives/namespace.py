"""The primitives on Values, with which a derivative rule builds a graph in place of a number."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from ..engine import Value, make_node, to_value
from ..functions import logsumexp, softmax, total
from ..ops import make_opaque_op
from ..primitives import FLOATS

type Term = Value | float  # a float is constant near the point of evaluation


def get_data(term: Term) -> float:
    return term.data if isinstance(term, Value) else term


def make_nondifferentiable_node(
    data: float, inputs: Iterable[Term], name: str, gradient_error: str
) -> Value:
    """Return a node with a known value, through which any further pass raises."""
    values = tuple(map(to_value, inputs))
    return make_node(data, make_opaque_op(name, gradient_error), values, (math.nan,) * len(values))


def make_singular_node(data: float, inputs: Iterable[Term], name: str) -> Value:
    return make_nondifferentiable_node(
        data, inputs, name, "it is singular at this point, so it has no higher derivative here"
    )


def _make_primitive(method: Callable[[Value], Value]) -> Callable[..., Term]:
    return staticmethod(lambda x: method(to_value(x)))


def _make_piecewise_constant(function: Callable[..., float]) -> Callable[..., Term]:
    """Its derivative is 0, so its result is a plain number."""
    return staticmethod(lambda *terms: function(*map(get_data, terms)))


class ValueNamespace:
    def __init__(self) -> None:
        self.operation_name = ""  # of the rule that is running, for the error of a singular node
        self._softmax = cache(softmax)  # the rule of each output needs all the outputs

    exp = _make_primitive(Value.exp)
    sin = _make_primitive(Value.sin)
    cos = _make_primitive(Value.cos)
    sigmoid = _make_primitive(Value.sigmoid)
    softplus = _make_primitive(Value.softplus)
    sum, logsumexp = staticmethod(total), staticmethod(logsumexp)

    sign = _make_piecewise_constant(FLOATS.sign)
    greater = _make_piecewise_constant(FLOATS.greater)
    less_equal = _make_piecewise_constant(FLOATS.less_equal)
    equal = _make_piecewise_constant(FLOATS.equal)

    def log(self, x: Term) -> Term:
        if get_data(x) == 0:  # in the partial for a target, which a pass seldom needs
            return make_singular_node(-math.inf, [x], self.operation_name)
        return to_value(x).log()

    def softmax(self, xs: Sequence[Term]) -> Sequence[Term]:
        return self._softmax(tuple(xs))

    def xmuly(self, x: Term, y: Term) -> Term:
        factor, other = (y, x) if isinstance(x, Value) else (x, y)
        if not isinstance(factor, Value) and factor in (0, 1, -1):  # folded
            return other if factor == 1 else -other if factor else 0.0
        product = x * y
        if math.isnan(get_data(product)) and 0 in (get_data(x), get_data(y)):  # an inactive edge
            return make_singular_node(0.0, [x, y], self.operation_name)
        return product

    def xlogy(self, x: Term, y: Term) -> Term:
        return self.xmuly(x, self.log(y))

    def xlog1my(self, x: Term, y: Term) -> Term:
        return self.xmuly(x, self.log(1 - y))

    def xdivy(self, x: Term, y: Term) -> Term:
        return x / y if isinstance(x, Value) or x else 0.0


def fold_sum(terms: Sequence[Term]) -> Term:
    """Return the sum of `terms`, with the constant ones folded."""
    if len(terms) == 1:
        return terms[0]
    summands: list[Term] = [term for term in terms if isinstance(term, Value)]
    if constant := sum(term for term in terms if not isinstance(term, Value)):
        summands.append(constant)
    match summands:
        case []:
            return 0.0
        case [a]:
            return a
        case [a, b]:
            return a + b
    return total(summands)
