"""`compute_batch_loss`: the loss of many samples as one node, from a function of one sample."""

import math
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any, Literal

lazy import numpy as np

from ..data import (
    Array,
    ArrayLike,
    require_finite,
    require_same_index,
    to_real_array,
    validate_inputs,
)
from ..engine import Constant, Value, make_node
from ..functions import Sample, total
from ..ops import make_opaque_op
from ..protocols.node import reject_foreign_node
from ..utils.formatting import Text
from ..utils.validation import validate_choice
from .batch import DISCONNECTED_GRAPH, BatchFunction, ScalarResult

type SampleLoss = Callable[[list[Value], Any], Value]

BATCH_LOSS = make_opaque_op("batch_loss")  # its nodes have only first derivatives
DISCONNECTED_LOSS = make_opaque_op("batch_loss", DISCONNECTED_GRAPH)  # `backward` raises


def compute_batch_loss(
    sample_loss: SampleLoss, X: ArrayLike, D: ArrayLike, reduction: Literal["mean", "sum"] = "mean"
) -> Value:
    """Return the mean or the sum of `sample_loss(x, d)` over the rows of X and D, at array speed.

    `x` is a list of Values. `d` is a Value if D is a vector, and otherwise a list. The inputs of
    the result are the Values that `sample_loss` captured, so `backward()` reaches them. A function
    that branches on data, draws random numbers or keeps state is called once for each row.

    >>> w = Value(1)
    >>> loss = compute_batch_loss(lambda x, d: (w * x[0] - d) ** 2, [[1], [2]], [2, 4])
    >>> loss.backward()
    >>> loss.data, w.grad
    (2.5, -5.0)
    """
    is_mean = validate_choice("reduction", reduction, ("mean", "sum")) == "mean"
    function, columns = _make_batch_function(sample_loss, X, D, require_program=False)
    divisor = columns.shape[1] if is_mean else 1
    scalar_losses = []
    loss_sum, gradient = 0.0, None
    for result in function.run(columns, backward=True):
        if isinstance(result, ScalarResult):
            scalar_losses.append(result.outputs[0])
        else:
            loss_sum += float(result.executor.outputs.sum())
            gradient = result.executor.leaf_grads + (0 if gradient is None else gradient)
    terms = []
    if gradient is not None:
        terms.append(_make_node(loss_sum / divisor, function.leaves, gradient / divisor))
    if scalar_losses:
        terms.append(total(scalar_losses) / divisor)
    if function.extracts_number and all(x.op is None for x in scalar_losses) and terms[0].data:
        return make_node(terms[0].data, DISCONNECTED_LOSS, (terms[0],), (math.nan,))
    return terms[0] if len(terms) == 1 else total(terms)


def compile_batch_loss(sample_loss: SampleLoss, X: ArrayLike, D: ArrayLike) -> Text:
    """Return the listing of the program that `compute_batch_loss` runs.

    If there is none, raise a ConcretizationError (a TypeError) that says why.

    >>> w = [Value(0.5), Value(-1)]
    >>> compile_batch_loss(lambda x, d: (w[0] * x[0] + w[1] * x[1]).tanh() * d, [[1, 2]], [1])
    matmul 1×2, tanh 1, mul 1
    """
    function, columns = _make_batch_function(sample_loss, X, D, require_program=True)
    for _ in function.run(columns[:, [0, 0]]):  # one sample for each attempt
        pass
    assert function.program is not None
    return function.program.listing


def _make_node(loss: float, leaves: Sequence[Value], gradient: Array) -> Value:
    is_input = [not leaf.is_constant for leaf in leaves]
    if not (inputs := tuple(compress(leaves, is_input))):
        return Value(loss)
    partials = tuple(compress(gradient.tolist(), is_input))
    return make_node(loss, BATCH_LOSS, inputs, partials)


def _make_batch_function(
    sample_loss: SampleLoss, X: ArrayLike, D: ArrayLike, require_program: bool
) -> tuple[BatchFunction, Array]:
    """Return `sample_loss` as a function of a column of inputs and targets, and those columns."""
    if not callable(sample_loss):
        raise TypeError(f"sample_loss must be a function (x, d); got {sample_loss!r:.60}")
    inputs, targets = validate_inputs(X, None), to_real_array(D, "D")
    row_count, input_count = inputs.shape
    if targets.ndim not in (1, 2) or len(targets) != row_count:
        raise ValueError(
            f"D must have the shape ({row_count},) or ({row_count}, m), for the {row_count} row(s) "
            f"of X; got {targets.shape}"
        )
    require_finite(targets, "D")
    require_same_index(X=X, D=D)
    is_vector = targets.ndim == 1

    def compute_sample_loss(arguments: list[Value]) -> Value:
        d = arguments[-1] if is_vector else Sample(arguments[input_count:])
        return require_loss_value(sample_loss(Sample(arguments[:input_count]), d))

    function = BatchFunction(
        compute_sample_loss, differentiate_captured=True, require_program=require_program
    )
    return function, np.column_stack([inputs, targets]).T


def require_loss_value(loss: object) -> Value:
    """Return `loss` as a Value. A plain number other than 0 has probably lost its graph."""
    if isinstance(loss, (int, float)) and loss == 0:  # as from max(0, 1 − d·y)
        return Constant(loss)
    if not isinstance(loss, Value):
        reject_foreign_node(loss)
        hint = f", so {DISCONNECTED_GRAPH}" if isinstance(loss, float) else ""
        raise TypeError(f"a loss function must return a Value; got {loss!r:.60}{hint}")
    return loss
