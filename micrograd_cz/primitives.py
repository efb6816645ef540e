"""The functions that a derivative rule may call, implemented for floats and for arrays.

A rule in `ops.py` uses only Python's operators and a namespace `xp`. So the same rule computes a
number (`FLOATS`), a batch of numbers (`ARRAYS`), a graph of Values (`derivatives/`) or a formula
to print (`symbolic/`).
"""

import math
import operator
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from typing import Any, Protocol

lazy import numpy as np
lazy from numpy.typing import NDArray

type Array = NDArray[Any]

MAX_UNSHIFTED_LOGITS = {4: 75, 8: 690}  # by the bytes of a float: Σ exp cannot overflow


class Namespace[T](Protocol):
    """The primitives for one type of operand. Any operand may also be a plain number."""

    def exp(self, x: T, /) -> T: ...
    def log(self, x: T, /) -> T: ...
    def sin(self, x: T, /) -> T: ...
    def cos(self, x: T, /) -> T: ...
    def sign(self, x: T, /) -> T: ...
    def sigmoid(self, x: T, /) -> T: ...
    def softplus(self, x: T, /) -> T: ...
    def sum(self, xs: Iterable[T], /) -> T: ...
    def logsumexp(self, xs: Sequence[T], /) -> T: ...
    def softmax(self, xs: Sequence[T], /) -> Sequence[T]: ...

    # A comparison is 1 if it holds, and otherwise 0.
    def greater(self, a: T, b: T, /) -> T: ...
    def less_equal(self, a: T, b: T, /) -> T: ...
    def equal(self, a: T, b: T, /) -> T: ...

    # x · y, x · ln(y), x · ln(1 − y) and x / y, each defined as 0 where x is 0.
    def xmuly(self, x: T, y: T, /) -> T: ...
    def xlogy(self, x: T, y: T, /) -> T: ...
    def xlog1my(self, x: T, y: T, /) -> T: ...
    def xdivy(self, x: T, y: T, /) -> T: ...


class FloatNamespace:
    """Raises outside a function's domain, as `math` does."""

    exp, log, sin, cos = math.exp, math.log, math.sin, math.cos

    def sign(self, x: float) -> float:
        return math.copysign(1.0, x) if x else 0.0

    def sigmoid(self, x: float) -> float:
        exponential = math.exp(-abs(x))  # never overflows
        return (1.0 if x >= 0 else exponential) / (1 + exponential)

    def softplus(self, x: float) -> float:
        return max(x, 0.0) + math.log1p(math.exp(-abs(x)))

    def sum(self, xs: Iterable[float]) -> float:
        return sum(xs, 0.0)

    def logsumexp(self, xs: Sequence[float]) -> float:
        *others, largest = sorted(xs)
        if not math.isfinite(largest):
            return math.nan if any(map(math.isnan, xs)) else largest
        return largest + math.log1p(sum(math.exp(x - largest) for x in others))

    def softmax(self, xs: Sequence[float]) -> list[float]:
        largest = max(xs)  # the shift cancels, and keeps each exponential at most 1
        exponentials = [math.exp(x - largest) for x in xs]
        denominator = sum(exponentials)
        return [exponential / denominator for exponential in exponentials]

    def greater(self, a: float, b: float) -> float:
        return 1.0 if a > b else 0.0

    def less_equal(self, a: float, b: float) -> float:
        return 1.0 if a <= b else 0.0

    def equal(self, a: float, b: float) -> float:
        return 1.0 if a == b else 0.0

    def xmuly(self, x: float, y: float) -> float:
        return x * y if x else 0.0

    def xlogy(self, x: float, y: float) -> float:
        return x * math.log(y + (x == y == 0))

    def xlog1my(self, x: float, y: float) -> float:
        return x * math.log1p((x == 0 and y == 1) - y)

    def xdivy(self, x: float, y: float) -> float:
        return x / y if x else 0.0


class ArrayNamespace:
    """Returns inf or nan outside a function's domain, as NumPy does."""

    def exp(self, x: Array) -> Array:
        return np.exp(x)

    def log(self, x: Array) -> Array:
        return np.log(x)

    def sin(self, x: Array) -> Array:
        return np.sin(x)

    def cos(self, x: Array) -> Array:
        return np.cos(x)

    def sign(self, x: Array) -> Array:
        return np.sign(x)

    def sigmoid(self, x: Array, out: Array | None = None) -> Array:
        return np.reciprocal(np.exp(-x) + 1, out=out)  # if exp overflows, 1/∞ = 0 is right

    def relu(self, x: Array, out: Array | None = None) -> Array:
        # An array of zeros is up to 3 times as fast as a scalar 0.
        return np.maximum(x, _get_zeros(x.shape, x.dtype), out=out)

    def softplus(self, x: Array, out: Array | None = None) -> Array:
        return np.add(self.relu(x), np.log1p(np.exp(-abs(x))), out=out)

    def sum(self, xs: Iterable[Array]) -> Array:
        return reduce(operator.add, xs)

    def logsumexp(self, xs: Sequence[Array]) -> Array:
        return reduce(np.logaddexp, xs)

    def softmax(self, xs: Sequence[Array] | Array, out: Array | None = None) -> Any:
        """Return an array with an output for each entry of `xs` along its first axis."""
        x = xs if isinstance(xs, np.ndarray) else np.array(np.broadcast_arrays(*xs))
        if not np.vdot(x, x) < MAX_UNSHIFTED_LOGITS[x.itemsize] ** 2:
            x = x - x.max(axis=0)  # the shift cancels, and keeps each exponential at most 1
        y: Array = np.exp(x, out=out)
        y /= _get_summation_matrix(len(y), y.dtype).dot(y) if y.ndim == 2 else y.sum(axis=0)
        return y

    def greater(self, a: Array, b: Array) -> Array:
        return np.greater(a, b)

    def less_equal(self, a: Array, b: Array) -> Array:
        return np.less_equal(a, b)

    def equal(self, a: Array, b: Array) -> Array:
        return np.asarray(a == b)

    def xmuly(self, x: Array, y: Array) -> Array:
        return np.where(x == 0, 0.0, x * y)

    def xlogy(self, x: Array, y: Array) -> Array:
        return np.asarray(x * np.log(y + ((x == 0) & (y == 0))))

    def xlog1my(self, x: Array, y: Array) -> Array:
        return np.asarray(x * np.log1p(((x == 0) & (y == 1)) - y))

    def xdivy(self, x: Array, y: Array) -> Array:
        return np.divide(x, y + ((x == 0) & (y == 0)))


@lru_cache(maxsize=16)
def _get_zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    return np.zeros(shape, dtype)


@lru_cache(maxsize=16)
def _get_summation_matrix(m: int, dtype: np.dtype[Any]) -> Array:
    """Return ones, whose product with m rows is their sum: faster than `sum` and a broadcast."""
    return np.ones((m if m <= 8 else 1, m), dtype)


FLOATS, ARRAYS = FloatNamespace(), ArrayNamespace()
