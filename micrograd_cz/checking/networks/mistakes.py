"""The catalog of students' mistakes. Each is declared once, as a change to an equation.

`diagnose_gradient`, `grade_answers` and the feedback in Moodle questions all read it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ...ops import SQUARED_ERROR, TABLE, make_sigmoid_op
from ...symbolic.expressions import make_chain, to_expression
from ...symbolic.text import to_text
from .recurrence import (
    FIRST_TERM,
    LAST_TERM,
    ActivationDerivative,
    HiddenGradient,
    LossTerm,
    Record,
    SampleSum,
    SoftmaxGradient,
    WeightGradient,
    make_zero,
    negate_operand,
)

IDENTITY = TABLE["identity"]
PIECEWISE_LINEAR_OPS = ("identity", "relu", "leaky_relu")  # for these, σ′(y) equals σ′(ξ)


@dataclass(frozen=True, eq=False)
class Change[R: Record]:
    """Replaces the fields that `get_fields` returns, in each record for which `condition` holds."""

    record_type: type[R]
    condition: Callable[[R], bool]
    get_fields: Callable[[R], dict[str, Any]]

    def applies_to(self, record: Record) -> bool:
        return isinstance(record, self.record_type) and self.condition(record)

    def apply_to(self, record: R) -> R:
        return replace(record, **self.get_fields(record)) if self.applies_to(record) else record


def format_general_equation(record: Record, change: Change[Any] | None = None) -> str:
    """Return the equation that `record` is an instance of, with `change` applied."""
    left, record = record.to_general_form()
    record = change.apply_to(record) if change else record
    right = to_expression(record.compute_value())
    return to_text(make_chain(left, right)) + record.describe_terms()


@dataclass(frozen=True, eq=False)
class Mistake:
    """Each of `changes` is one form of the mistake. The most common form comes first."""

    name: str
    changes: list[Change[Any]]


def _change_sample_sums(
    condition: Callable[[SampleSum], bool], **fields: Any
) -> list[Change[SampleSum]]:
    """Return the change for all weights, for the biases only, and for all but the biases."""

    def make_change(*bias_flags: bool) -> Change[SampleSum]:
        return Change(
            SampleSum,
            lambda r: r.sample_count != 1 and r.is_bias in bias_flags and condition(r),
            lambda r: fields,
        )

    return [make_change(True, False), make_change(True), make_change(False)]


# fmt: off
MISTAKES = {mistake.name: mistake for mistake in [
    Mistake(
        "flipped_sign",
        [Change(LossTerm, lambda r: r.is_gradient, lambda r: {"value": -r.value}),
         Change(WeightGradient, lambda r: True, lambda r: {"value": -r.value}),
         Change(HiddenGradient, lambda r: True, lambda r: {"weights": negate_operand(r.weights)})],
    ),
    Mistake(
        "missing_hidden_derivative",
        [Change(ActivationDerivative, lambda r: not r.is_output and r.op is not IDENTITY,
                lambda r: {"op": IDENTITY}),
         Change(HiddenGradient, lambda r: True, lambda r: {"deltas": r.dE_dy})],
    ),
    Mistake(
        "missing_output_derivative",
        [Change(ActivationDerivative, lambda r: r.is_output and r.op is not IDENTITY,
                lambda r: {"op": IDENTITY}),
         Change(SoftmaxGradient, lambda r: True, lambda r: {"y": 1, "weighted_mean": 0})],
    ),
    Mistake(
        "derivative_of_output",
        [Change(ActivationDerivative, lambda r: r.op.name not in PIECEWISE_LINEAR_OPS,
                lambda r: {"xi": r.y, "y": r.apply_activation(r.y)})],
    ),
    Mistake(
        "missing_steepness",
        [Change(ActivationDerivative, lambda r: r.op.steepness != 1,
                lambda r: {"op": make_sigmoid_op(1.0)})],
    ),
    Mistake(
        "untransposed_weights",
        [Change(HiddenGradient, lambda r: r.untransposed_weights is not None,
                lambda r: {"weights": r.untransposed_weights})],
    ),
    Mistake(
        "single_successor",
        [Change(HiddenGradient, lambda r: r.has_several_terms, lambda r: {"terms": LAST_TERM}),
         Change(HiddenGradient, lambda r: r.has_several_terms, lambda r: {"terms": FIRST_TERM})],
    ),
    Mistake(
        "last_sample_only",
        [*_change_sample_sums(lambda r: True, terms=LAST_TERM),
         *_change_sample_sums(lambda r: r.is_mean, terms=LAST_TERM, is_mean=False)],
    ),
    Mistake(
        "sum_for_mean",
        _change_sample_sums(lambda r: r.is_mean, is_mean=False),
    ),
    Mistake(
        "mean_for_sum",
        _change_sample_sums(lambda r: not r.is_mean, is_mean=True),
    ),
    Mistake(
        "missing_half",
        [Change(LossTerm, lambda r: r.term is SQUARED_ERROR, lambda r: {"value": 2 * r.value})],
    ),
    Mistake(
        "missing_bias_gradient",
        [Change(WeightGradient, lambda r: r.is_bias, lambda r: {"value": make_zero(r.value)})],
    ),
    Mistake(
        "updated_weights",
        [Change(HiddenGradient, lambda r: r.new_weights is not None,
                lambda r: {"weights": r.new_weights})],
    ),
]}
# fmt: on

# Each change with the name of its mistake. Two changes to one record are applied in this order.
CHANGES = {change: mistake.name for mistake in MISTAKES.values() for change in mistake.changes}


def get_form_rank(change: Change[Any]) -> int:
    """Return the index of `change` among the forms of its mistake: 0 for the most common."""
    return MISTAKES[CHANGES[change]].changes.index(change)
