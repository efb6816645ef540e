"""Validation of Values that does not concretize a trace.

On Tracers, each function checks the traced sample and records a guard for the others. A sample
that violates a guard runs on the scalar engine, where the same call reports the invalid number.
"""

from collections.abc import Sequence

from ..data import require_class_indices
from ..engine import Constant, Value
from ..functions import total
from . import ir
from .tracer import Tracer


def is_in_range(values: Sequence[Value], low: float, high: float) -> bool:
    """Return whether no number in `values` is below `low` or above `high`."""
    for value in values:
        if isinstance(value, Tracer) and low <= value.trace.numbers[value.index] <= high:
            value.trace.record_guard(value, low, high)
        elif value.data < low or value.data > high:
            return False
    return True


def is_sum_in_range(values: Sequence[Value], low: float, high: float) -> bool:
    return is_in_range([total(values)], low, high)


def encode_one_hot(index: Value, class_count: int) -> list[Value]:
    """Return the 1-of-K row for a class index."""
    row: list[Value]
    if isinstance(index, Tracer):
        row = [index.trace.record(ir.EQUAL, (index, Constant(j))) for j in range(class_count)]
    else:
        row = [Constant(index.data == j) for j in range(class_count)]
    if not is_sum_in_range(row, 1, 1):
        require_class_indices(index.data, class_count, "d")
    return row
