"""The table of operations. Each is declared here once, and everything else reads its row.

A row has one derivative rule, `derivative(xp, y, *inputs)`. It takes a namespace of primitives
(see `primitives.py`), the result and the inputs, and returns ∂y/∂input for each input. A rule
never branches on an input: a comparison counts as 0 or 1 instead.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from typing import Any

lazy import numpy as np

from .primitives import ARRAYS, FLOATS, Array, Namespace
lazy from .locales import load_catalog

# Generic in the type of operand: floats, arrays, Values or expression trees.
type Rule = Callable[..., Any]
type Formula = Callable[..., Any]
type Kernel = Callable[..., Any]


@dataclass(frozen=True, eq=False, repr=False)
class Op:
    """One row of the table."""

    name: str
    forward: Callable[..., float]  # on floats
    array_function: str | Kernel  # the same on arrays: a NumPy function's name, or a function
    derivative: Rule
    formula: Formula | None = None  # (xp, *inputs) -> y; None prints name(*inputs, parameter)
    arity: int | None = 1  # None: any number of inputs
    parameter: float | None = None  # a number that is part of the operation, like the 2 in x²
    is_linear: bool = False  # the partial derivatives are constants
    steepness: float = 1.0  # the λ of a sigmoid
    domain_error_message: str = ""  # why `forward` raises
    is_builtin: bool = True  # otherwise `derivative` takes only FLOATS and ARRAYS, or is missing
    second_derivative: Callable[..., Sequence[Sequence[float]]] | None = None  # see `define_op`
    gradient_error: str = ""  # why a node has no partials: a key of [closures], or a sentence

    @cached_property
    def kernel(self) -> Kernel:
        """The array function. With a single input it also takes `out`, as NumPy's own do."""
        function = self.array_function
        return getattr(np, function) if isinstance(function, str) else function

    def compute_partials(self, y: float, xs: Sequence[float]) -> tuple[float, ...]:
        """Evaluate the rule on floats. Where Python raises, as for √0, NumPy gives the true ∞."""
        try:
            return tuple(self.derivative(FLOATS, y, *xs))
        except ArithmeticError, ValueError:
            with np.errstate(all="ignore"):
                return tuple(map(float, self.derivative(ARRAYS, *np.array([y, *xs]))))

    def format_gradient_error(self, lang: str = "en") -> str:
        return load_catalog(lang)["closures"].get(self.gradient_error, self.gradient_error)

    def require_partials(self) -> None:
        if self.gradient_error:
            raise ValueError(f"operation {self.name!r}: {self.format_gradient_error()}")

    def format_call(self, xs: Sequence[float]) -> str:
        arguments = [*map(repr, xs[:6]), "..."][: len(xs)]
        return f"{self.name}({', '.join(arguments)})"

    def make_domain_error(self, error: Exception, xs: Sequence[float]) -> Exception:
        """Return an error of the same type that names the operation, its inputs and the remedy."""
        call = self.format_call(xs)
        if isinstance(error, OverflowError):
            call += "" if self.parameter is None else f" with the parameter {self.parameter}"
            return OverflowError(f"{call} is too large for a float; scale the input down")
        error_type = ZeroDivisionError if isinstance(error, ZeroDivisionError) else ValueError
        return error_type(f"{call} is undefined: {self.domain_error_message or error}")

    def __repr__(self) -> str:
        return f"<operation {self.name}>"

    def __reduce__(self) -> tuple[Callable[..., Op], tuple[object, ...]]:
        # Lambdas cannot be pickled, so a row is stored by name. A computed node needs no more.
        if self.is_builtin:
            return get_op, (self.name, self.parameter)
        return make_opaque_op, (self.name, self.gradient_error)

    def __deepcopy__(self, memo: object) -> Op:
        return self


def _split_halves[T](terms: tuple[T, ...]) -> tuple[tuple[T, ...], ...]:
    """Split w₁, …, wₙ, x₁, …, xₙ and an optional last term into those three groups."""
    n = len(terms) // 2
    return terms[:n], terms[n : 2 * n], terms[2 * n :]


def _compute_dot(*terms: float) -> float:
    n = len(terms) // 2  # not `_split_halves`, whose call would slow down every neuron
    return sum(terms[2 * n :], math.sumprod(terms[:n], terms[n : 2 * n]))


def _build_dot(xp: Namespace[Any], *terms: Any) -> Any:
    weights, inputs, bias = _split_halves(terms)
    return xp.sum([*map(operator.mul, weights, inputs), *bias])


def _differentiate_dot(xp: Namespace[Any], y: Any, *terms: Any) -> Sequence[Any]:
    n = len(terms) // 2
    return terms[n : 2 * n] + terms[:n] + (1.0,) * (len(terms) % 2)


def _differentiate_max(xp: Namespace[Any], a: Any, b: Any) -> Any:
    return xp.greater(a, b) + 0.5 * xp.equal(a, b)


def _compute_power(x: float, n: float) -> float:
    if x != x or n != n:  # nan⁰ and 1^nan would be 1, which hides the nan
        return math.nan
    return x**n if x == 0 else math.pow(x, n)  # ** alone gives a complex number for x < 0


def _compute_array_pow(a: Array, b: Array) -> Array:
    return np.where((a >= 0) & (b == b), np.pow(a, b), np.nan)


def _compute_pow(a: float, b: float) -> float:
    if a < 0:
        raise ValueError
    return _compute_power(a, b)


# fmt: off
TABLE = {op.name: op for op in [
    # name, function of floats, function of arrays, derivative rule, printed formula
    Op("add", operator.add, "add",
       lambda xp, y, a, b: (1.0, 1.0), lambda xp, a, b: a + b, arity=2, is_linear=True),
    Op("sub", operator.sub, "subtract",
       lambda xp, y, a, b: (1.0, -1.0), lambda xp, a, b: a - b, arity=2, is_linear=True),
    Op("mul", operator.mul, "multiply",
       lambda xp, y, a, b: (b, a), lambda xp, a, b: a * b, arity=2),
    Op("div", operator.truediv, "divide",
       lambda xp, y, a, b: (1 / b, -y / b), lambda xp, a, b: a / b, arity=2,
       domain_error_message="division by zero"),
    Op("pow", _compute_pow, _compute_array_pow,
       lambda xp, y, a, b: (xp.xmuly(b, a ** (b - 1)), xp.xlogy(y, a)),
       lambda xp, a, b: a**b, arity=2,
       domain_error_message="an exponent that is a Value needs a positive base; "
                            "otherwise pass the exponent as a plain number"),
    Op("maximum", lambda a, b: a if a > b or a != a else b, "maximum",
       lambda xp, y, a, b: (_differentiate_max(xp, a, b), _differentiate_max(xp, b, a)), arity=2),
    Op("minimum", lambda a, b: a if a < b or a != a else b, "minimum",
       lambda xp, y, a, b: (_differentiate_max(xp, b, a), _differentiate_max(xp, a, b)), arity=2),
    Op("identity", operator.pos, "positive", lambda xp, y, x: (1.0,), lambda xp, x: x,
       is_linear=True),
    Op("neg", operator.neg, "negative", lambda xp, y, x: (-1.0,), lambda xp, x: -x, is_linear=True),
    Op("abs", abs, "abs", lambda xp, y, x: (xp.sign(x),)),
    Op("exp", math.exp, "exp", lambda xp, y, x: (y,)),
    Op("log", math.log, "log", lambda xp, y, x: (1 / x,),
       domain_error_message="a logarithm needs a positive number"),
    Op("sqrt", lambda x: math.sqrt(x + 0.0), lambda x, out=None: np.sqrt(x + 0.0, out=out),
       lambda xp, y, x: (1 / (2 * y),),  # + 0.0 turns −0.0 into 0.0, so that this is +∞
       domain_error_message="a square root needs a non-negative number"),
    Op("sin", math.sin, "sin", lambda xp, y, x: (xp.cos(x),)),
    Op("cos", math.cos, "cos", lambda xp, y, x: (-xp.sin(x),)),
    Op("tanh", math.tanh, "tanh", lambda xp, y, x: (1 - y**2,)),
    Op("relu", lambda x: 0.0 if x <= 0.0 else x, ARRAYS.relu,
       lambda xp, y, x: (xp.greater(x, 0.0),)),
    Op("softplus", FLOATS.softplus, ARRAYS.softplus, lambda xp, y, x: (xp.sigmoid(x),)),
    Op("dot", _compute_dot, partial(_build_dot, ARRAYS), _differentiate_dot, _build_dot,
       arity=None),
    Op("total", lambda *xs: FLOATS.sum(xs), lambda *xs: ARRAYS.sum(xs),
       lambda xp, y, *xs: (1.0,) * len(xs), lambda xp, *xs: xp.sum(xs), arity=None,
       is_linear=True),
    Op("logsumexp", lambda *xs: FLOATS.logsumexp(xs), lambda *xs: ARRAYS.logsumexp(xs),
       lambda xp, y, *xs: xp.softmax(xs), lambda xp, *xs: xp.logsumexp(xs), arity=None),
]}
# fmt: on


# An operation with a parameter is a function from that parameter to a row.


def _apply_factor(factor: float, x: Any) -> Any:
    return x if factor == 1 else factor * x


@lru_cache
def make_power_op(n: float = 2.0) -> Op:
    """Return xⁿ for a constant n. Unlike `pow` it takes no logarithm, so x may be negative."""
    return Op(
        "power",
        lambda x: _compute_power(x, n),
        lambda x, out=None: np.pow(x, n, out=out) if n else np.clip(x, 1, 1, out=out),
        lambda xp, y, x: (n if n in (0, 1) else n * (x if n == 2 else x ** (n - 1)),),
        lambda xp, x: x**n,
        parameter=n,
        domain_error_message=f"the exponent {n} needs a base {'≠' if n.is_integer() else '>'} 0",
    )


@lru_cache
def make_sigmoid_op(steepness: float = 1.0) -> Op:
    """Return σ(x) = 1 / (1 + exp(−λx)), where λ is the steepness."""
    return Op(
        "sigmoid",
        lambda x: FLOATS.sigmoid(steepness * x),
        lambda x, out=None: ARRAYS.sigmoid(_apply_factor(steepness, x), out),
        lambda xp, y, x: (_apply_factor(steepness, y) * (1 - y),),
        lambda xp, x: xp.sigmoid(_apply_factor(steepness, x)),
        parameter=steepness,
        steepness=steepness,
    )


@lru_cache
def make_leaky_relu_op(slope: float = 0.01) -> Op:
    """Return x where it is positive, and slope · x elsewhere."""
    return Op(
        "leaky_relu",
        lambda x: x if x > 0 else slope * x,
        lambda x, out=None: np.subtract(ARRAYS.relu(x), slope * ARRAYS.relu(-x), out=out),
        lambda xp, y, x: (xp.greater(x, 0.0) + slope * xp.less_equal(x, 0.0),),
        parameter=slope,
    )


@cache
def make_softmax_op(j: int = 0) -> Op:
    """Return output j of the softmax of the inputs, counting from 0."""

    def build_formula(xp: Namespace[Any], *xs: Any) -> Any:
        return xp.softmax(xs)[j]

    def differentiate(xp: Namespace[Any], y: Any, *xs: Any) -> Sequence[Any]:
        return [y * (1 - y) if i == j else -y * y_i for i, y_i in enumerate(xp.softmax(xs))]

    return _make_composite_op("softmax", build_formula, differentiate, arity=None, parameter=j)


def _make_composite_op(name: str, formula: Formula, rule: Rule, **fields: Any) -> Op:
    """Return the row of an operation that its formula computes, on floats and on arrays."""
    return Op(name, partial(formula, FLOATS), partial(formula, ARRAYS), rule, formula, **fields)


TABLE |= {
    op.name: op for op in (make_power_op(2.0), make_sigmoid_op(1.0), make_leaky_relu_op(0.01))
}
PARAMETERIZED_OPS: dict[str, Callable[[Any], Op]] = {
    "power": make_power_op,
    "sigmoid": make_sigmoid_op,
    "leaky_relu": make_leaky_relu_op,
    "softmax": make_softmax_op,
}


# The terms of the losses. Their inputs are outputs y (or logits z), then as many targets d.
# A formula starts with `0 -` where a bare minus would return −0.0.


def _build_cross_entropy(xp: Namespace[Any], *terms: Any) -> Any:
    ys, ds, _ = _split_halves(terms)
    return 0 - xp.sum(map(xp.xlogy, ds, ys))


def _differentiate_cross_entropy(xp: Namespace[Any], loss: Any, *terms: Any) -> Sequence[Any]:
    ys, ds, _ = _split_halves(terms)
    return [-xp.xdivy(d, y) for y, d in zip(ys, ds)] + [-xp.log(y) for y in ys]


def _build_logit_cross_entropy(xp: Namespace[Any], *terms: Any) -> Any:
    zs, ds, _ = _split_halves(terms)
    return xp.logsumexp(zs) - xp.sum(map(operator.mul, ds, zs))


def _compute_logit_cross_entropy(*terms: float) -> float:
    zs, ds, _ = _split_halves(terms)
    target_logit = sum(d * z for z, d in zip(zs, ds) if d)
    return FLOATS.logsumexp([z - target_logit for z in zs])  # a tiny loss keeps its digits


def _differentiate_logit_cross_entropy(xp: Namespace[Any], loss: Any, *terms: Any) -> Sequence[Any]:
    zs, ds, _ = _split_halves(terms)
    return [y - d for y, d in zip(xp.softmax(zs), ds)] + [-z for z in zs]


_INFINITE_LOSS_MESSAGE = (
    "the loss is infinite, since y is 0 where d > 0 (or 1 where d < 1); pass from_logits=True"
)

SQUARED_ERROR = _make_composite_op(
    "squared_error",
    lambda xp, y, d: 0.5 * (y - d) ** 2,
    lambda xp, loss, y, d: (y - d, d - y),
    arity=2,
)
BINARY_CROSS_ENTROPY = _make_composite_op(
    "binary_cross_entropy",
    lambda xp, y, d: 0 - xp.xlogy(d, y) - xp.xlog1my(1 - d, y),
    lambda xp, loss, y, d: (xp.xdivy(1 - d, 1 - y) - xp.xdivy(d, y), xp.log(1 - y) - xp.log(y)),
    arity=2,
    domain_error_message=_INFINITE_LOSS_MESSAGE,
)
BCE_WITH_LOGITS = _make_composite_op(
    "binary_cross_entropy_with_logits",
    lambda xp, z, d: d * xp.softplus(-z) + (1 - d) * xp.softplus(z),
    lambda xp, loss, z, d: (xp.sigmoid(z) - d, -z),
    arity=2,
)
CROSS_ENTROPY = _make_composite_op(
    "cross_entropy",
    _build_cross_entropy,
    _differentiate_cross_entropy,
    arity=None,
    domain_error_message=_INFINITE_LOSS_MESSAGE,
)
CROSS_ENTROPY_WITH_LOGITS = Op(
    "cross_entropy_with_logits",
    _compute_logit_cross_entropy,
    partial(_build_logit_cross_entropy, ARRAYS),
    _differentiate_logit_cross_entropy,
    _build_logit_cross_entropy,
    arity=None,
)
LOSS_TERMS = {
    op.name: op
    for op in (
        SQUARED_ERROR,
        BINARY_CROSS_ENTROPY,
        BCE_WITH_LOGITS,
        CROSS_ENTROPY,
        CROSS_ENTROPY_WITH_LOGITS,
    )
}


def get_op(name: str, parameter: float | None = None) -> Op:
    """Return the built-in operation `name`, with its default parameter unless one is given."""
    if parameter is not None:
        return PARAMETERIZED_OPS[name](parameter)
    return TABLE.get(name) or LOSS_TERMS[name]


@lru_cache
def make_opaque_op(name: str, gradient_error: str = "") -> Op:
    """Return an operation that is known by name only: its nodes cannot be computed again."""
    missing = raise_missing_implementation
    return Op(
        name, missing, missing, missing, arity=None, is_builtin=False, gradient_error=gradient_error
    )


def raise_missing_implementation(*inputs: object) -> Any:
    raise TypeError("this operation's code is not available here; define it again with define_op")
