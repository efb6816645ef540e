"""`vectorize`: a function of Values as a function of arrays."""

from collections.abc import Callable, Sequence
from functools import update_wrapper

lazy import numpy as np

from ..data import Array, ArrayLike, require_same_index, to_real_array
from ..engine import Value
from .batch import DISCONNECTED_GRAPH, BatchFunction, Outputs

type ScalarFunction = Callable[..., Outputs]


class Vectorized:
    """What `vectorize` returns."""

    def __init__(self, f: ScalarFunction) -> None:
        update_wrapper(self, f, updated=())
        self._f = f

    def __call__(self, *arrays: ArrayLike) -> Array:
        """Return `f` at each point. If it returns a list, that list is the last axis."""
        columns, shape = _stack_arguments(arrays)
        function = BatchFunction(lambda arguments: self._f(*arguments))
        outputs = function.compute_outputs(columns)
        return outputs.reshape((*shape, outputs.shape[1]) if function.returns_list else shape)

    def value_and_grad(self, *arrays: ArrayLike) -> tuple[Array, tuple[Array, ...]]:
        """Return `f` at each point, and its derivative there with respect to each argument."""
        columns, shape = _stack_arguments(arrays)

        def compute_output(arguments: list[Value]) -> Outputs:
            result = self._f(*arguments)
            if not isinstance(result, Value) and np.iterable(result):
                raise TypeError(
                    "value_and_grad needs a function that returns one Value; got a list"
                )
            return result

        function = BatchFunction(compute_output, variable_count=len(arrays))
        values, gradients = function.compute_row_gradients(columns)
        if function.extracts_number and not function.is_connected and values.any():
            raise ValueError(DISCONNECTED_GRAPH)
        return values.reshape(shape), tuple(gradient.reshape(shape) for gradient in gradients)


def _stack_arguments(arrays: Sequence[ArrayLike]) -> tuple[Array, tuple[int, ...]]:
    """Return the broadcast `arrays` with a column for each point, and the shape of the points."""
    if not arrays:
        raise TypeError("a vectorized function needs at least one array; got none")
    named_arrays = {f"argument {i}": array for i, array in enumerate(arrays, 1)}
    require_same_index(**named_arrays)
    real_arrays = [to_real_array(array, name) for name, array in named_arrays.items()]
    stacked = np.array(np.broadcast_arrays(*real_arrays), float)
    return stacked.reshape(len(arrays), -1), stacked.shape[1:]


def vectorize(f: ScalarFunction) -> Vectorized:
    """Turn a function of Values into a fast function of arrays, which broadcast.

    Each call traces `f` again. Values that it captures are constants. An `f` that branches on an
    argument, draws random numbers or keeps state is called once for each point.

    >>> f = vectorize(lambda x, y: x**2 * y)
    >>> f([1, 2, 3], 10)
    array([10., 40., 90.])
    >>> values, (df_dx, df_dy) = f.value_and_grad([1, 2, 3], 10)
    >>> df_dx
    array([20., 40., 60.])
    """
    if not callable(f):
        raise TypeError(f"f must be a function; got {f!r:.60}")
    return Vectorized(f)
