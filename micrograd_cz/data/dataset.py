"""The shapes of X and D: p samples, n inputs and m outputs. Nothing is broadcast."""

from dataclasses import dataclass
from typing import Self

lazy import numpy as np

from .arrays import (
    Array,
    DTypeLike,
    require_class_indices,
    require_distributions,
    require_finite,
    to_real_array,
)
from .labels import (
    Names,
    get_column_names,
    is_frame,
    is_series,
    require_same_index,
    select_columns,
    select_target_columns,
)


def validate_inputs(
    X: object,
    input_count: int | None,
    dtype: DTypeLike | None = float,
    names: Names | None = None,
) -> Array:
    """Return X with the shape (p, n), and with pandas columns in the order of `names`.

    A vector is one sample if it has `input_count` entries, and otherwise p samples of one feature.
    Each entry must be finite in `dtype`; with None, that is left to the caller.
    """
    array = to_real_array(select_columns(X, names, "X"), "X")
    shape = array.shape
    if array.ndim > 2:
        raise ValueError(f"X must have one flat row for each sample; got the shape {shape}")
    if array.size == 0:
        raise ValueError("X has no rows" if len(array) == 0 else "X has no columns")
    if array.ndim < 2:
        array = array.reshape((1, -1) if array.size == input_count else (-1, 1))
    if input_count is not None and array.shape[1] != input_count:
        raise ValueError(f"X must have {input_count} input(s) per sample; got the shape {shape}")
    if dtype is not None:
        require_finite(array, "X", dtype)
    return array


def validate_targets(
    D: object,
    sample_count: int,
    output_count: int,
    *,
    classes: bool = False,
    dtype: DTypeLike = float,
    names: Names | None = None,
) -> Array:
    """Return D with the shape (p, m), and with pandas columns in the order of `names`.

    With `classes`, each row must be a distribution, or D has p class indices and stays a vector.
    """
    p, m = sample_count, output_count
    if m == 1 and is_frame(D):  # a DataFrame states the name of its only column
        D = select_columns(D, names, "D", allow_extra=False)
    array = to_real_array(select_target_columns(D, names, p, "D"), "D")
    if array.shape == (p, m) or (array.ndim < 2 and array.size == p * m and 1 in (p, m)):
        array = array.reshape(p, m)
    elif classes and array.size == p and array.shape in ((), (p,), (p, 1)):
        array = array.reshape(p)
    else:
        expected = f"({p}, {m}) or ({p},)" if m == 1 or classes else f"({p}, {m})"
        raise ValueError(
            f"D must have the shape {expected}, for {p} sample(s) and {m} output(s); "
            f"got {array.shape}"
        )
    require_finite(array, "D", dtype)
    if array.ndim == 1:
        require_class_indices(array, m, "D")
    elif classes:
        require_distributions(array, "D")
    return array


def _is_row(data: object, sample_count: int, other: object) -> bool:
    """Return whether `data` is a Series whose index names the columns of the only sample."""
    if not is_series(data) or sample_count > 1:
        return False
    shares_index = (is_frame(other) or is_series(other)) and other.index.equals(data.index)
    return len(data) > 1 or (isinstance(data.index[0], str) and not shares_index)


@dataclass(frozen=True)
class Dataset:
    """Validated samples in the caller's dtypes. Class indices are one-hot encoded when read."""

    X: Array
    D: Array
    output_count: int
    feature_names: Names | None = None
    target_names: Names | None = None

    @classmethod
    def from_data(
        cls,
        X: object,
        D: object,
        input_count: int | None,
        output_count: int,
        *,
        classes: bool = False,
        dtype: DTypeLike = float,
        feature_names: Names | None = None,
        target_names: Names | None = None,
    ) -> Self:
        """Validate X and D together.

        pandas columns are matched to the given names. Without those, they supply the names.
        """
        inputs = validate_inputs(X, input_count, dtype, feature_names)
        p = len(inputs)
        targets = validate_targets(
            D, p, output_count, classes=classes, dtype=dtype, names=target_names
        )
        x_is_row, d_is_row = _is_row(X, p, D), _is_row(D, p, X)
        if not (x_is_row or d_is_row):
            require_same_index(X=X, D=D)
        if target_names is None and targets.ndim == 2:
            target_names = get_column_names(D, one_sample=d_is_row)
        feature_names = feature_names or get_column_names(X, one_sample=x_is_row)
        return cls(inputs, targets, output_count, feature_names, target_names)

    def __len__(self) -> int:
        return len(self.X)

    def get_targets(self, rows: Array | slice = slice(None)) -> Array:
        """Return the targets of `rows`, with class indices one-hot encoded."""
        D = _take_rows(self.D, rows)
        return D if D.ndim == 2 else (np.arange(self.output_count)[:, None] == D).T

    def get_batch(self, rows: Array | slice) -> tuple[Array, Array]:
        return _take_rows(self.X, rows), self.get_targets(rows)


def _take_rows(array: Array, rows: Array | slice) -> Array:
    if isinstance(rows, slice) or not array.flags.c_contiguous:
        return array[rows]
    return array.take(rows, axis=0)  # faster, but it would copy all of a column-major array
