"""The equations of backpropagation, as records whose fields a mistake can replace.

An operand is an array with a column for each sample (`array_replay.py`), an expression of a trace's
quantities (`trace_replay.py`), or a symbol (`to_general_form`). So one changed record computes a
wrong gradient, computes a wrong answer, and prints the wrong equation.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

lazy import numpy as np

from ...ops import Op
from ...primitives import ARRAYS
from ...symbolic.expressions import Expression, Summation, Symbol, make_derivative, make_sum
from ...symbolic.namespace import EXPRESSIONS, make_call

type Field = Any  # an array or an Expression; under a sum, also a list with one for each term

ALL_TERMS, FIRST_TERM, LAST_TERM = slice(None), slice(1), slice(-1, None)

_E_K, _XI_J, _Y_J, _Y_R = Symbol("E", "k"), Symbol("ξ", "j"), Symbol("y", "j"), Symbol("y", "r")
_D_J, _XI_R, _W_JI = Symbol("d", "j"), Symbol("ξ", "r"), Symbol("w", "ji")
_DE_DXI_J, _DE_DY_J, _DE_DY_R = (make_derivative(_E_K, x) for x in (_XI_J, _Y_J, _Y_R))


@dataclass(frozen=True)
class Record(ABC):
    @abstractmethod
    def compute_value(self) -> Field:
        """Return the right side."""

    @abstractmethod
    def to_general_form(self) -> tuple[Expression, Self]:
        """Return the left side and this record in the course's symbols, for any j and k."""


@dataclass(frozen=True)
class Potential(Record):
    """ξ_j = w_j0 + Σ_i w_ji · y_i."""

    bias: Field
    weighted_sum: Field

    def compute_value(self) -> Field:
        return self.bias + self.weighted_sum

    def to_general_form(self) -> tuple[Expression, Self]:
        weighted_sum = Summation((_W_JI * Symbol("y", "i"),), "i")
        return _XI_J, replace(self, bias=Symbol("w", "j0"), weighted_sum=weighted_sum)


@dataclass(frozen=True)
class SoftmaxOutput(Record):
    """y_jk = exp(ξ_jk) / Σ_j exp(ξ_jk), where j is axis 0 and the sample k is axis 1."""

    xi: Field
    axis: int = 0

    def compute_value(self) -> Field:
        if isinstance(self.xi, Expression):
            term = EXPRESSIONS.exp(self.xi)
            return term / Summation((term,), "jk"[self.axis])
        terms = np.exp(self.xi - self.xi.max(self.axis, keepdims=True))
        return terms / terms.sum(self.axis, keepdims=True)

    def to_general_form(self) -> tuple[Expression, Self]:
        return Symbol("y", "jk"), replace(self, xi=Symbol("ξ", "jk"))


@dataclass(frozen=True)
class LossTerm(Record):
    """E_k, or with `is_gradient` its derivative at an output. A custom loss has no `term`."""

    value: Field
    term: Op | None
    residual: Field | None  # y_j − d_j, if the loss is the entropy that matches the output
    is_gradient: bool = True

    def compute_value(self) -> Field:
        return self.value

    def to_general_form(self) -> tuple[Expression, Self]:
        if self.term is None:
            return _DE_DY_J, replace(self, value=make_call("loss′", None, _Y_J, _D_J))
        value = self.term.derivative(EXPRESSIONS, None, _Y_J, _D_J)[0]
        return _DE_DY_J, replace(self, value=value, residual=_Y_J - _D_J)


@dataclass(frozen=True)
class ActivationDerivative(Record):
    """σ′(ξ_j), where y_j = σ(ξ_j)."""

    op: Op
    xi: Field
    y: Field
    is_output: bool

    def compute_value(self) -> Field:
        op = self.op
        if not isinstance(self.xi, Expression):
            return op.derivative(ARRAYS, self.y, self.xi)[0]
        if op.is_builtin:
            return op.derivative(EXPRESSIONS, self.y, self.xi)[0]
        return make_call("σ′", lambda x: op.compute_partials(op.forward(x), [x])[0], self.xi)

    def apply_activation(self, x: Field) -> Field:
        op = self.op
        return make_call("σ", op.forward, x) if isinstance(x, Expression) else op.kernel(x)

    def to_general_form(self) -> tuple[Expression, Self]:
        return make_call("σ′", None, _XI_J), replace(self, xi=_XI_J, y=_Y_J)


@dataclass(frozen=True)
class SoftmaxGradient(Record):
    """∂E_k/∂ξ_j = y_j · (∂E_k/∂y_j − `weighted_mean`), which is Σ_r ∂E_k/∂y_r · y_r."""

    y: Field
    dE_dy: Field
    weighted_mean: Field
    residual: Field | None  # as in `LossTerm`
    is_diagonal: bool = False

    def compute_value(self) -> Field:
        if self.is_diagonal:
            return self.dE_dy * self.y * (1 - self.y)
        return self.y * (self.dE_dy - self.weighted_mean)

    def to_general_form(self) -> tuple[Expression, Self]:
        mean = Summation((_DE_DY_R * _Y_R,), "r")
        record = replace(self, y=_Y_J, dE_dy=_DE_DY_J, weighted_mean=mean, residual=_Y_J - _D_J)
        return _DE_DXI_J, record


@dataclass(frozen=True)
class HiddenGradient(Record):
    """∂E_k/∂y_j = Σ_r w_rj · δ_r over the successors r, where δ_r = ∂E_k/∂y_r · σ′(ξ_r)."""

    weights: Field
    deltas: Field
    dE_dy: Field  # of the successors
    untransposed_weights: Field | None  # w_jr, if the matrix is square
    new_weights: Field | None  # w_rj after the update, if there is one
    has_several_terms: bool
    terms: slice = ALL_TERMS

    def compute_value(self) -> Field:
        return sum_products(self.weights, self.deltas, self.terms, "r")

    def to_general_form(self) -> tuple[Expression, Self]:
        return _DE_DY_J, replace(
            self,
            weights=Symbol("w", "rj"),
            deltas=_DE_DY_R * make_call("σ′", None, _XI_R),
            dE_dy=_DE_DY_R,
            untransposed_weights=Symbol("w", "jr"),
            new_weights=Symbol("w", "rj", "new"),
        )


@dataclass(frozen=True)
class WeightGradient(Record):
    """∂E_k/∂w_ji = δ_j · y_i, where y_i is 1 for a bias."""

    delta: Field
    y: Field
    is_bias: bool
    xi: Field | None  # ξ_i, unless i is an input or a bias
    layer_delta: Field | None = None  # Σ_r δ_r, for a bias in a layer of several neurons

    def compute_value(self) -> Field:
        return self.delta * self.y

    def to_general_form(self) -> tuple[Expression, Self]:
        return make_derivative(_E_K, _get_weight_symbol(self.is_bias)), replace(
            self,
            delta=_DE_DXI_J,
            y=1 if self.is_bias else Symbol("y", "i"),
            xi=Symbol("ξ", "i"),
            layer_delta=Summation((make_derivative(_E_K, _XI_R),), "r"),
        )


@dataclass(frozen=True)
class SampleSum(Record):
    """Σ_k a_k · b_k over the samples, divided by their count if `is_mean`."""

    a: Field
    b: Field
    sample_count: Field
    is_mean: bool
    is_bias: bool
    transposed_a: Field | None = None  # for a bias, with as many samples as neurons
    terms: slice = ALL_TERMS

    def compute_value(self) -> Field:
        total = sum_products(self.a, self.b, self.terms, "k")
        return total / self.sample_count if self.is_mean else total

    def to_general_form(self) -> tuple[Expression, Self]:
        w = _get_weight_symbol(self.is_bias)
        return make_derivative(Symbol("E"), w), replace(
            self,
            a=make_derivative(_E_K, w),
            b=1,
            sample_count=Symbol("p"),
            transposed_a=make_derivative(Symbol("E", "j"), Symbol("w", "k0")),
        )


@dataclass(frozen=True)
class WeightUpdate(Record):
    """The new w_ji = w_ji − ε · ∂E/∂w_ji. With momentum, `gradient` is the velocity."""

    w: Field
    learning_rate: Field
    gradient: Field
    take_step: Callable[[Field, Field], Field] = operator.sub

    def compute_value(self) -> Field:
        return self.take_step(self.w, self.learning_rate * self.gradient)

    def to_general_form(self) -> tuple[Expression, Self]:
        gradient = make_derivative(Symbol("E"), _W_JI)
        record = replace(self, w=_W_JI, learning_rate=Symbol("ε"), gradient=gradient)
        return _W_JI, record


def _get_weight_symbol(is_bias: bool) -> Symbol:
    return Symbol("w", "j0") if is_bias else _W_JI


def sum_products(a: Field, b: Field, terms: slice, index_name: str) -> Field:
    """Return Σ a · b over the index `index_name`, restricted to `terms`."""
    if isinstance(a, list):
        return make_sum(x * y for x, y in zip(a[terms], b[terms], strict=True))
    if isinstance(a, Expression):
        return Summation((a * b,), index_name) if terms == ALL_TERMS else a * b
    return np.dot(a[:, terms], b[terms])


def negate_operand(operand: Field) -> Field:
    return [-term for term in operand] if isinstance(operand, list) else -operand
