"""Calls of the function under test, and the errors of one that cannot be checked."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...data import to_real_array
from ...engine import Value, to_value
from ...protocols.node import reject_foreign_node
from ...symbolic.style import DEFAULT_STYLE
from .operations import describe_graph_errors


def make_scalar_function(f: Callable[..., Any], upstream: ArrayLike | None) -> Callable[..., Value]:
    """Return `f`, or Σ upstream · f, with its result as a Value."""
    if not callable(f):
        raise TypeError(f"f must be a function that recomputes the result; got {f!r:.60}")
    weights = None if upstream is None else to_real_array(upstream, "upstream").astype(float)

    def compute_scalar(*args: object, **keywords: object) -> Value:
        result = f(*args, **keywords)
        if weights is not None:
            if isinstance(result, tuple) or np.shape(result) != weights.shape:
                raise TypeError(
                    f"f must return one array of the shape of upstream, {weights.shape}; got "
                    f"{'a tuple' if isinstance(result, tuple) else np.shape(result)}"
                )
            result = (weights * np.asarray(result)).sum()
        number = result.item() if isinstance(result, np.ndarray) and result.size == 1 else result
        try:
            return to_value(number)
        except TypeError:
            reject_foreign_node(result)
            raise TypeError(
                f"f must return a scalar, or an array if you pass upstream=; got {result!r:.80}"
            ) from None

    return compute_scalar


def evaluate_base_point(f: Callable[[], Value]) -> Value:
    """Return `f()`, which must be finite and deterministic."""
    try:
        first, second = f(), f()
    except (ArithmeticError, ValueError) as error:
        raise ValueError(f"f fails at the point itself: {error}") from error
    except Exception as error:
        error.add_note("f fails at the point itself. It gets Values, or floats if you pass grad=.")
        raise
    if not math.isfinite(first.data):
        cause = " ".join(describe_graph_errors(first, [], False, DEFAULT_STYLE))
        raise ValueError(f"f is {first.data} at the point itself. {cause}".strip())
    if first.data != second.data:
        raise ValueError(
            f"f differs between two calls at the same point ({first.data!r}, then "
            f"{second.data!r}); make it deterministic, for example by fixing its random seed"
        )
    return first


def call_without_other_engines(f: Callable[[], Value]) -> Value:
    """Raise if a call within `f` returns another engine's node that has a Value as its data.

    That engine would compute with our Values, so the check would pass whatever its derivatives.
    """

    def inspect_result(frame: object, event: str, result: Any) -> None:
        if hasattr(type(result), "backward") and isinstance(getattr(result, "data", 0), Value):
            reject_foreign_node(result)

    previous = sys.getprofile()
    sys.setprofile(inspect_result)
    try:
        return f()
    finally:
        sys.setprofile(previous if callable(previous) else None)
