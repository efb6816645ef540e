"""Conversion to arrays of real numbers, and checks of their entries."""

import math
from numbers import Number
from typing import Any

lazy import numpy as np
lazy from numpy import typing as npt

from ..protocols.node import reject_foreign_node

type Array = npt.NDArray[Any]  # of any real dtype
type ArrayLike = npt.ArrayLike
type DTypeLike = npt.DTypeLike

SUM_TOLERANCE = 1e-6  # accepts probabilities that were rounded to float32


def to_real_array(data: object, name: str) -> Array:
    """Return `data` as an array of real numbers. An array keeps its dtype, and is not copied."""
    if hasattr(data, "mask") and isinstance(data, np.ma.MaskedArray):
        data = np.where(np.ma.getmaskarray(data), np.nan, to_real_array(data.data, name))
    if hasattr(data, "requires_grad"):
        data = _detach_tensor(data)
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError(f"the rows of {name} differ in length") from None
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind in "mM":
        raise ValueError(
            f"{name} must contain numbers; got dates or durations ({array.dtype}). "
            "Convert them to a unit of your choice, such as days since the first date"
        )
    entries = np.asarray(data, dtype=object)
    if entries.ndim == 0 and not isinstance(data, str):
        reject_foreign_node(data)
        raise TypeError(f"{name} must be a list, an array or a DataFrame; got {data!r:.60}")
    if invalid_types := {each for each in set(map(type, entries.flat)) if not _is_real_type(each)}:
        index, entry = next(e for e in np.ndenumerate(entries) if type(e[1]) in invalid_types)
        reject_foreign_node(entry)
        hint = ". Encode categories as numbers" if isinstance(entry, str) else ""
        raise ValueError(
            f"{name} must contain numbers; got {entry!r:.60}{_format_index(index)}{hint}"
        )
    return entries.astype(float)


def _detach_tensor(tensor: Any) -> object:
    """Return a PyTorch tensor in a form that NumPy reads: no gradient, no GPU and no bfloat16."""
    tensor = tensor.detach().cpu()
    return tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor


def is_finite(array: Array) -> bool:
    flat = array.ravel("K")
    # The squared norm is the fastest test, but can overflow by itself.
    return math.isfinite(flat.dot(flat)) or bool(np.isfinite(flat).all())


def require_finite(array: Array, name: str, dtype: DTypeLike = float) -> None:
    """Raise if `array` has nan, ±∞ or a number that overflows `dtype`."""
    if array.dtype.kind != "f" or array.size == 0:
        return
    with np.errstate(all="ignore"):  # one pass, where `min` and `max` take two
        if array.dtype == dtype and array.flags.forc and is_finite(array):
            return
    limit = np.finfo(dtype).max
    if -limit <= array.min() <= array.max() <= limit:
        return
    is_invalid = ~(abs(array) <= limit)
    overflows = math.isfinite(array[is_invalid][0])
    expected = f"fit in {np.dtype(dtype)}" if overflows else "be finite"
    raise ValueError(f"{name} must {expected}; got {format_first_entry(array, is_invalid)}")


def require_probabilities(array: Array, name: str) -> None:
    """Raise if an entry of `array` is outside [0, 1]."""
    if not (array.min() >= 0 and array.max() <= 1):
        is_invalid = ~((array >= 0) & (array <= 1))
        message = f"{name} must be from 0 to 1; got {format_first_entry(array, is_invalid)}"
        if array[is_invalid][0] == -1:
            message += ". Convert −1/+1 targets to 0/1 with (d + 1) / 2"
        raise ValueError(message)


def require_distributions(array: Array, name: str) -> None:
    """Raise unless the vector `array`, or each of its rows, has probabilities that sum to 1."""
    require_probabilities(array, name)
    sums = array.sum(axis=-1, dtype=float)
    if (is_invalid := abs(sums - 1) > SUM_TOLERANCE).any():
        raise ValueError(f"{name} must sum to 1; got {format_first_entry(sums, is_invalid)}")


def require_class_indices(indices: ArrayLike, class_count: int, name: str) -> None:
    array = np.asarray(indices)
    is_fractional = array.dtype.kind == "f" and array % 1 != 0
    if (is_invalid := (array < 0) | (array >= class_count) | is_fractional).any():
        raise ValueError(
            f"{name} has an invalid class index: class indices are integers from 0 to "
            f"{class_count - 1}; got {format_first_entry(array, is_invalid)}"
        )


def format_first_entry(array: Array, mask: Array) -> str:
    """Return the first entry of `array` where `mask` is true, with its row and column."""
    index = np.unravel_index(mask.argmax(), mask.shape)
    return f"{array[index]:.9g}{_format_index(index)}"


def _format_index(index: tuple[object, ...]) -> str:
    coordinates = ", ".join(f"{axis} {i}" for axis, i in zip(("row", "column"), index))
    return f" in {coordinates} (counting from 0)" if coordinates else ""


def _is_real_type(entry_type: type) -> bool:
    is_number = issubclass(entry_type, (Number, np.bool))
    return is_number and not issubclass(entry_type, (complex, np.complexfloating, np.timedelta64))
