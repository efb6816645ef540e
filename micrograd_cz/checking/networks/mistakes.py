"""The catalog of students' mistakes. Each is declared once, as a change to an equation.

`diagnose_gradient`, `grade_answers` and the feedback in Moodle questions all read it.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ...ops import SQUARED_ERROR, TABLE, make_sigmoid_op
from ...symbolic.expressions import make_chain, to_expression
from ...symbolic.style import Style
from ...symbolic.text import to_text
from .recurrence import (
    ALL_TERMS,
    FIRST_TERM,
    LAST_TERM,
    ActivationDerivative,
    HiddenGradient,
    LossTerm,
    Potential,
    Record,
    SampleSum,
    SoftmaxGradient,
    SoftmaxOutput,
    WeightGradient,
    WeightUpdate,
    negate_operand,
)

IDENTITY = TABLE["identity"]
PIECEWISE_LINEAR_OPS = ("identity", "relu", "leaky_relu")  # for these, σ′(y) equals σ′(ξ)


@dataclass(frozen=True, eq=False)
class Change[R: Record]:
    """Replaces the fields that `get_fields` returns, in each record for which `condition` holds."""

    record_type: type[R]
    get_fields: Callable[[R], dict[str, Any]]
    condition: Callable[[R], bool] = lambda record: True

    def applies_to(self, record: Record) -> bool:
        return isinstance(record, self.record_type) and self.condition(record)

    def apply_to(self, record: R) -> R:
        return replace(record, **self.get_fields(record)) if self.applies_to(record) else record


def format_general_equation(record: Record, style: Style, change: Change[Any] | None = None) -> str:
    """Return the equation that `record` is an instance of, with `change` applied."""
    is_entropy = getattr(record, "residual", None) is not None
    left, record = record.to_general_form()
    record = change.apply_to(record) if change else record
    right = record.compute_value()
    if isinstance(record, SoftmaxGradient) and is_entropy and not change:
        right = record.residual
    relation = "←" if isinstance(record, WeightUpdate) else "="
    equation = to_text(make_chain(left, to_expression(right), relation), style)
    if not isinstance(record, HiddenGradient | SampleSum) or record.terms == ALL_TERMS:
        return equation
    position = "last" if record.terms == LAST_TERM else "first"
    index = "sample" if isinstance(record, SampleSum) else "successor"
    return style.translate(f"diagnosis.{position} {index}", equation)


def _change_sample_sums(
    condition: Callable[[SampleSum], bool], **fields: Any
) -> list[Change[SampleSum]]:
    """Return the change for all weights, for the biases only, and for all but the biases."""

    def make_change(*bias_flags: bool) -> Change[SampleSum]:
        return Change(
            SampleSum,
            lambda r: fields,
            lambda r: r.sample_count != 1 and r.is_bias in bias_flags and condition(r),
        )

    return [make_change(True, False), make_change(True), make_change(False)]


# Each mistake has a change for each of its forms. The most common form comes first.
# fmt: off
MISTAKES: dict[str, list[Change[Any]]] = {
    "flipped_sign": [
        Change(LossTerm, lambda r: {"value": -r.value}, lambda r: r.is_gradient),
        Change(WeightGradient, lambda r: {"delta": -r.delta}),
        Change(HiddenGradient, lambda r: {"weights": negate_operand(r.weights)})],
    "missing_hidden_derivative": [
        Change(ActivationDerivative, lambda r: {"op": IDENTITY},
               lambda r: not r.is_output and r.op is not IDENTITY),
        Change(HiddenGradient, lambda r: {"deltas": r.dE_dy})],
    "missing_output_derivative": [
        Change(ActivationDerivative, lambda r: {"op": IDENTITY},
               lambda r: r.is_output and r.op is not IDENTITY),
        Change(SoftmaxGradient, lambda r: {"y": 1, "weighted_mean": 0})],
    "extra_output_derivative": [
        Change(SoftmaxGradient, lambda r: {"dE_dy": r.residual, "is_diagonal": True},
               lambda r: r.residual is not None),
        Change(LossTerm, lambda r: {"value": r.residual}, lambda r: r.residual is not None)],
    "diagonal_softmax_jacobian": [Change(SoftmaxGradient, lambda r: {"is_diagonal": True})],
    "wrong_softmax_axis": [Change(SoftmaxOutput, lambda r: {"axis": 1})],
    "derivative_of_output": [
        Change(ActivationDerivative, lambda r: {"xi": r.y, "y": r.apply_activation(r.y)},
               lambda r: r.op.name not in PIECEWISE_LINEAR_OPS)],
    "missing_steepness": [
        Change(ActivationDerivative, lambda r: {"op": make_sigmoid_op(1.0)},
               lambda r: r.op.steepness != 1)],
    "untransposed_weights": [
        Change(HiddenGradient, lambda r: {"weights": r.untransposed_weights},
               lambda r: r.untransposed_weights is not None)],
    "single_successor": [
        Change(HiddenGradient, lambda r: {"terms": LAST_TERM}, lambda r: r.has_several_terms),
        Change(HiddenGradient, lambda r: {"terms": FIRST_TERM}, lambda r: r.has_several_terms)],
    "potential_for_output": [
        Change(WeightGradient, lambda r: {"y": r.xi}, lambda r: r.xi is not None)],
    "last_sample_only": [
        *_change_sample_sums(lambda r: True, terms=LAST_TERM),
        *_change_sample_sums(lambda r: r.is_mean, terms=LAST_TERM, is_mean=False)],
    "sum_for_mean": _change_sample_sums(lambda r: r.is_mean, is_mean=False),
    "mean_for_sum": _change_sample_sums(lambda r: not r.is_mean, is_mean=True),
    "missing_half": [
        Change(LossTerm, lambda r: {"value": 2 * r.value}, lambda r: r.term is SQUARED_ERROR)],
    "missing_bias_gradient": [
        Change(WeightGradient, lambda r: {"y": 0 * r.y}, lambda r: r.is_bias)],
    "bias_summed_over_neurons": [
        Change(WeightGradient, lambda r: {"delta": r.layer_delta},
               lambda r: r.layer_delta is not None and r.is_bias),
        Change(SampleSum, lambda r: {"a": r.transposed_a}, lambda r: r.transposed_a is not None)],
    "formula_of_potential": [
        Change(ActivationDerivative, lambda r: {"y": r.xi},
               lambda r: r.op.name in ("sigmoid", "tanh"))],
    "missing_forward_bias": [Change(Potential, lambda r: {"bias": 0})],
    "updated_weights": [
        Change(HiddenGradient, lambda r: {"weights": r.new_weights},
               lambda r: r.new_weights is not None)],
    "gradient_ascent": [Change(WeightUpdate, lambda r: {"take_step": operator.add})],
    "missing_learning_rate": [Change(WeightUpdate, lambda r: {"learning_rate": 1})],
}
# fmt: on

# Each change with the name of its mistake. Two changes to one record are applied in this order.
CHANGES = {change: name for name, changes in MISTAKES.items() for change in changes}


def get_form_rank(change: Change[Any]) -> int:
    """Return the index of `change` among the forms of its mistake: 0 for the most common."""
    return MISTAKES[CHANGES[change]].index(change)
