"""The losses as functions of Values, for one sample or a list of samples."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..data import Names, get_column_names, require_same_index, select_target_columns, to_items
from ..engine import Operand, Value, to_value
from ..functions import to_values
from ..tracing.guards import encode_one_hot
from .table import LOSSES, Reduction, resolve_reduction, sum_losses

type Samples = Operand | Iterable[Operand] | Iterable[Iterable[Operand]]
type Row = Sequence[Value]


def squared_error(y: Samples, d: Samples, reduction: Reduction | None = None) -> Value:
    """Return ½ Σ (y − d)², summed over the samples.

    >>> squared_error([Value(1), Value(3)], [0, 1]).data
    2.5
    """
    return _compute_loss("squared_error", y, d, reduction)


def mean_squared_error(y: Samples, d: Samples, reduction: Reduction | None = None) -> Value:
    """Return ½ Σ (y − d)², averaged over the samples.

    >>> mean_squared_error([Value(1), Value(3)], [0, 1]).data
    1.25
    """
    return _compute_loss("mean_squared_error", y, d, reduction)


def binary_cross_entropy(
    y: Samples, d: Samples, reduction: Reduction | None = None, *, from_logits: bool = False
) -> Value:
    """Return −Σ [d ln y + (1 − d) ln(1 − y)], summed over the samples.

    With `from_logits`, `y` holds λξ, and the result is exact however large that is.

    >>> f"{binary_cross_entropy(Value(0.5), 1):.4f}"
    '0.6931'
    """
    return _compute_loss("binary_cross_entropy", y, d, reduction, from_logits)


def cross_entropy(
    y: Samples, d: Samples, reduction: Reduction | None = None, *, from_logits: bool = False
) -> Value:
    """Return −Σ d ln y, averaged over the samples. `d` holds class indices or one-hot rows.

    With `from_logits`, `y` holds ξ, and the result is exact however large that is.

    >>> f"{cross_entropy([Value(1), Value(2), Value(3)], 0, from_logits=True):.4f}"
    '2.4076'
    """
    return _compute_loss("cross_entropy", y, d, reduction, from_logits)


def _compute_loss(
    name: str, y: Samples, d: Samples, reduction: str | None, from_logits: bool = False
) -> Value:
    spec = LOSSES[name]
    is_mean = resolve_reduction(reduction, spec.default_reduction) == "mean"
    is_one_sample = spec.is_categorical or (isinstance(d, (list, tuple)) and _is_one_sample(d))
    outputs = _to_rows(y, "y", lambda values: is_one_sample or _is_one_sample(values))
    p, m = len(outputs), len(outputs[0])
    if spec.is_categorical and m == 1:
        raise ValueError(f"{name} needs two or more classes; got 1. Use binary_cross_entropy")
    require_same_index(y=y, d=d)
    ordered_d = select_target_columns(d, _get_output_names(y, outputs[0]), p, "d")
    targets = _to_target_rows(ordered_d, p, m, spec.is_categorical)
    loss = sum_losses(
        [spec.compute_sample_loss(*row, from_logits) for row in zip(outputs, targets)]
    )
    return loss / p if is_mean and p > 1 else loss


def _get_output_names(y: Samples, first_row: Row) -> Names | None:
    """Return the columns of a DataFrame `y`, or the target names of the network that gave `y`."""
    if getattr(y, "ndim", 0) == 2 and (columns := get_column_names(y)):
        return columns
    names = tuple(value.target_name for value in first_row if value.target_name is not None)
    return names if len(names) == len(first_row) else None


def _is_iterable(x: object) -> bool:
    return isinstance(x, Iterable) and not isinstance(x, str) and getattr(x, "ndim", 1) > 0


def _is_one_sample(values: Sequence[object]) -> bool:
    """Return whether `values` are different numbers of one sample; see `Sample`."""
    sample_ids = {getattr(value, "sample_id", None) for value in values}
    are_distinct = len(set(map(id, values))) == len(values)  # a hash could read a traced number
    return len(sample_ids) == 1 and None not in sample_ids and are_distinct


def _to_rows(x: Any, name: str, is_one_sample: Callable[[Row], bool]) -> list[Row]:
    """Return a row of Values for each sample. `is_one_sample` decides for a flat list."""
    if not _is_iterable(x):
        return [[to_value(x)]]
    if len(items := to_items(x, name)) == 0:
        raise ValueError(f"{name} must have at least one sample; got none")
    if not any(map(_is_iterable, items)):
        values = to_values(items)
        return [values] if is_one_sample(values) else [[value] for value in values]
    rows: list[Row] = [
        to_values(to_items(row, name) if _is_iterable(row) else [row]) for row in items
    ]
    if len(lengths := {len(row) for row in rows}) > 1 or not rows[0]:
        raise ValueError(
            f"the samples of {name} must have one nonzero length; got {sorted(lengths)}"
        )
    return rows


def _to_target_rows(d: object, p: int, m: int, is_categorical: bool) -> list[Row]:
    """Return the targets as p rows of m. Nothing is broadcast."""
    rows = _to_rows(d, "d", lambda values: p == 1)
    shape = len(rows), len(rows[0])
    if is_categorical and shape == (p, 1):
        return [encode_one_hot(class_index, m) for (class_index,) in rows]
    if shape != (p, m):
        raise ValueError(
            f"y has {p} sample(s) of {m} output(s), but d has {shape[0]} of {shape[1]}"
        )
    return rows
