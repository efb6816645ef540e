"""Arguments that hold numbers or Values, so that one formula serves both."""

import math
import sys
from collections.abc import Iterable, Iterator, ValuesView
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..data import Array, ArrayLike, require_finite, require_probabilities, to_real_array
from ..engine import Value, apply, to_value
from ..functions import to_values, total
from ..ops import Op
from ..tracing.guards import is_in_range

type Operands = ArrayLike | Value | Iterable[Value | float]
type Result = Any  # made of Values if an argument has one, and otherwise of floats

CHUNK_SIZE = 1 << 14  # entries per NumPy call, so that the temporary arrays stay in cache


class NumericArgument(NamedTuple):
    """A scalar or a vector."""

    entries: Array  # floats; or objects, if there is a Value among them

    @property
    def has_values(self) -> bool:
        return bool(self.entries.dtype == object)

    def has_values_within(self, low: float, high: float) -> bool:
        """Test the range without `get_numbers`, which would stop a trace from compiling."""
        return self.has_values and is_in_range([*self.entries.flat], low, high)

    def get_numbers(self) -> Array:
        if not self.has_values:
            return self.entries
        return np.reshape([value.data for value in self.entries.flat], self.entries.shape)


def parse_argument(argument: object, name: str) -> NumericArgument:
    """Validate a scalar, a vector or a single column of finite numbers or Values."""
    if isinstance(argument, (Iterator, ValuesView)):
        argument = list(argument)
    cells = np.asarray(argument, object if isinstance(argument, (Value, list, tuple)) else None)
    if cells.dtype == object and any(isinstance(cell, Value) for cell in cells.flat):
        entries = np.array([*map(to_value, cells.flat)], object).reshape(cells.shape)
    else:
        entries = to_real_array(argument, name).astype(float, copy=False)
    if entries.ndim == 2 and entries.shape[1] == 1:  # a column, as `predict` returns it
        entries = entries[:, 0]
    if entries.ndim > 1 or entries.size == 0:
        raise ValueError(
            f"{name} must be a number or a non-empty flat list; got the shape {entries.shape}"
        )
    operand = NumericArgument(entries)
    if not operand.has_values_within(-sys.float_info.max, sys.float_info.max):
        require_finite(operand.get_numbers(), name)
    return operand


def parse_probabilities(argument: object, name: str) -> NumericArgument:
    operand = parse_argument(argument, name)
    if not operand.has_values_within(0, 1):
        require_probabilities(operand.get_numbers(), name)
    return operand


def sum_terms(op: Op, a: NumericArgument, b: NumericArgument) -> float | Value:
    """Return Σ op(aₖ, bₖ): a Value if `a` or `b` has one, and otherwise a float."""
    if not (a.has_values or b.has_values):
        return _sum_array_terms(op, a.entries, b.entries)
    terms = [apply(op, to_values(pair)) for pair in np.broadcast(a.entries, b.entries)]
    return terms[0] if len(terms) == 1 else total(terms)


def _sum_array_terms(op: Op, a: Array, b: Array) -> float:
    left, right = np.broadcast_arrays(np.atleast_1d(a), np.atleast_1d(b))
    chunks = (slice(start, start + CHUNK_SIZE) for start in range(0, len(left), CHUNK_SIZE))
    with np.errstate(all="ignore"):
        return float(sum(op.kernel(left[chunk], right[chunk]).sum() for chunk in chunks))


def allow_infinite_result(op: Op) -> Op:
    """Return a loss term that gives ∞ where `op` raises: in statistics, ∞ is a valid result."""

    def forward(a: float, b: float) -> float:
        try:
            return op.forward(a, b)
        except ValueError:
            return math.inf

    return replace(op, forward=forward)
