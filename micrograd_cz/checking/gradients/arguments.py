"""The argument `at` of a check, in any of its forms, as one vector of named numbers."""

import inspect
from collections.abc import Callable, Mapping, Sequence, Sized
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from ...data import (
    get_column_names,
    require_finite,
    require_same_index,
    select_columns,
    to_real_array,
)
from ...data.labels import is_frame
from ...engine import Value
from ...primitives import Array

type Argument = ArrayLike | Value
type Arguments = Argument | Sequence[Argument] | Mapping[str, Argument]


class FlatArguments:
    """A number or an array is one argument of `f`, a list is several, and a dict names them."""

    def __init__(self, at: Arguments, f: Callable[..., object]) -> None:
        self._keys = list(at) if isinstance(at, Mapping) else None
        self._is_single = self._keys is None and not isinstance(at, (list, tuple))
        self._arguments = arguments = self._split_arguments(at)
        self.names = [*map(str, self._keys or _get_parameter_names(f, len(arguments)))]
        arrays = [*map(_to_array, arguments, self.names)]
        for array, name in zip(arrays, self.names):
            require_finite(array, name)
        self.shapes = [array.shape for array in arrays]
        self._offsets = [0, *accumulate(array.size for array in arrays)]
        self.values = _concatenate_arrays(arrays)

    def _split_arguments(self, arguments: object) -> list[object]:
        if isinstance(arguments, Mapping) and self._keys is not None:
            return [arguments[key] for key in self._keys]
        if self._is_single or not isinstance(arguments, Sized):
            return [arguments]
        return list(arguments)  # type: ignore[call-overload, no-any-return]

    def _locate_entry(self, index: int) -> tuple[int, tuple[int, ...]]:
        """Return the position of the argument that has `values[index]`, and the index within it."""
        position = int(np.searchsorted(self._offsets, index, side="right")) - 1
        array_index = np.unravel_index(index - self._offsets[position], self.shapes[position])
        return position, tuple(map(int, array_index))

    def get_argument_name(self, index: int) -> str:
        return self.names[self._locate_entry(index)[0]]

    def get_entry_name(self, index: int) -> str:
        position, array_index = self._locate_entry(index)
        return self.names[position] + (str(list(array_index)) if array_index else "")

    def transpose_square_matrices(self, values: Array) -> Array:
        """Return `values` with each argument that is a square matrix transposed."""
        arrays = self._unflatten_values(values)
        return _concatenate_arrays(
            [a.T if a.ndim == 2 and a.shape == a.T.shape else a for a in arrays]
        )

    def _unflatten_values(self, values: Array) -> list[Array]:
        bounds = zip(self._offsets, self._offsets[1:], self.shapes)
        return [values[start:stop].reshape(shape) for start, stop, shape in bounds]

    def call_function[T](self, f: Callable[..., T], values: Array) -> T:
        """Call `f` on copies of `values` (floats or Values), so that it cannot modify them."""
        arguments = [a.copy() if a.ndim else a.item() for a in self._unflatten_values(values)]
        return f(*arguments) if self._keys is None else f(**dict(zip(self._keys, arguments)))

    def flatten_gradient(self, grad: object) -> Array:
        """Return `grad`, which must have the structure of `at`, as one vector."""
        if self._keys is not None and (
            not isinstance(grad, Mapping) or set(grad) != set(self._keys)
        ):
            received = (
                f"the keys {list(grad)}"
                if isinstance(grad, Mapping)
                else f"a {type(grad).__name__}"
            )
            raise ValueError(f"grad must be a dict with the keys {self._keys}; got {received}")
        parts = self._split_arguments(grad)
        for index, (argument, part) in enumerate(zip(self._arguments, parts)):
            require_same_index(at=argument, grad=part)
            if is_frame(argument) and is_frame(part) and argument.shape[1] == part.shape[1] > 1:
                parts[index] = select_columns(part, get_column_names(argument), "grad")
        arrays = [_to_array(part, "grad") for part in parts]
        if (shapes := [array.shape for array in arrays]) != self.shapes:
            raise ValueError(
                f"grad must have the shapes of `at`, {self.shapes}; got {shapes}"
                + describe_transposed_shapes(self.names, self.shapes, shapes)
            )
        return _concatenate_arrays(arrays)


def describe_transposed_shapes(
    names: Sequence[str],
    expected_shapes: Sequence[tuple[int, ...]],
    actual_shapes: Sequence[tuple[int, ...]],
) -> str:
    """Return a sentence to append to a shape error for each array whose axes are reversed."""
    return "".join(
        f". The gradient of {name} is transposed"
        for name, expected, actual in zip(names, expected_shapes, actual_shapes)
        if actual != expected == actual[::-1]
    )


def _to_array(argument: object, name: str) -> Array:
    return to_real_array(argument.data if isinstance(argument, Value) else argument, name)


def _concatenate_arrays(arrays: list[Array]) -> Array:
    return np.concatenate([np.empty(0), *(array.ravel() for array in arrays)], dtype=float)


def _get_parameter_names(f: Callable[..., object], count: int) -> list[str]:
    try:
        parameters = list(inspect.signature(f).parameters.values())
    except ValueError:  # some built-in functions have no signature
        parameters = []
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    variadic_name = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), "x")
    return [*names, *(f"{variadic_name}[{i}]" for i in range(count))][:count]
