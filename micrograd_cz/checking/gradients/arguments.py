"""The point of a check, in any of its forms, as one vector of named numbers."""

import inspect
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized, ValuesView
from contextlib import contextmanager
from itertools import accumulate, repeat
from numbers import Real
from typing import Any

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
from ...protocols.node import reject_foreign_node

type Arguments = ArrayLike | Value | Sequence[Arguments] | Mapping[Any, Arguments]


class FlatArguments:
    """A list is several arguments of `f`, and a dict names them, unless `f` takes only one.

    The leaves of `at` are its numbers and arrays. Below the top, a list of numbers is an array.
    """

    def __init__(self, at: Arguments, f: Callable[..., object]) -> None:
        signature = _get_signature(f)
        args, keywords = ([], at) if isinstance(at, Mapping) else (at, {})
        self._is_unpacked = isinstance(at, Mapping | list | tuple) and (
            _can_bind(signature, args, keywords) or not _can_bind(signature, [at], {})
        )
        tree = at if self._is_unpacked else [at]
        self._tree, items = _replace_leaves(tree, repeat(None)), _get_items(tree)
        top_names = _get_parameter_names(signature, len(items))
        if isinstance(self._tree, Mapping):
            top_names = [*map(str, items)]
        named_leaves = [*_iterate_leaves(x, name) for x, name in zip(items.values(), top_names)]
        self.names, self.leaves = [name for name, _ in named_leaves], [x for _, x in named_leaves]
        arrays = [*map(_to_array, self.leaves, self.names)]
        for array, name in zip(arrays, self.names):
            require_finite(array, name)
        self.shapes = [array.shape for array in arrays]
        self._offsets = [0, *accumulate(array.size for array in arrays)]
        self.values = concatenate_arrays(arrays)

    def get_names(self, indices: Sequence[int]) -> tuple[list[str], dict[int, str]]:
        """Return the name of the leaf that has each of these `values`, and that of each entry."""
        leaf_names, entry_names = [], {}
        for index in indices:
            leaf = bisect(self._offsets, index) - 1
            position = np.unravel_index(index - self._offsets[leaf], self.shapes[leaf])
            leaf_names.append(self.names[leaf])
            entry_names[index] = self.names[leaf] + (str([*map(int, position)]) if position else "")
        return leaf_names, entry_names

    def split_values(self, values: Array) -> list[Array]:
        bounds = zip(self._offsets, self._offsets[1:], self.shapes)
        return [values[start:stop].reshape(shape) for start, stop, shape in bounds]

    def call_function[T](self, f: Callable[..., T], values: Array) -> T:
        """Call `f` on copies of `values` (floats or Values), so that it cannot modify them."""
        leaves = (a.copy() if a.ndim else a.item() for a in self.split_values(values))
        tree = _replace_leaves(self._tree, leaves)
        return f(**tree) if isinstance(tree, Mapping) else f(*tree)

    def flatten_gradient(self, grad: object) -> Array:
        """Return `grad`, which must have the structure of `at`, as one vector."""
        is_whole = self._is_unpacked and isinstance(grad, Sized)
        parts = list(_match_leaves(self._tree, grad if is_whole else [grad], "grad"))
        for index, (leaf, part) in enumerate(zip(self.leaves, parts)):
            require_same_index(at=leaf, grad=part)
            if is_frame(leaf) and is_frame(part) and leaf.shape[1] == part.shape[1] > 1:
                parts[index] = select_columns(part, get_column_names(leaf), "grad")
        arrays = [_to_array(part, "grad") for part in parts]
        for name, shape, array in zip(self.names, self.shapes, arrays):
            if array.shape != shape:
                hint = f". The gradient of {name} is transposed" if array.T.shape == shape else ""
                raise ValueError(
                    f"grad must have these shapes: {shape} for {name}; got {array.shape}{hint}"
                )
        return concatenate_arrays(arrays)


class SharedArrays(FlatArguments):
    """The leaves are NumPy arrays that `f` reads by itself, so they are changed in place."""

    def __init__(self, arrays: Arguments) -> None:
        tree = list(arrays) if isinstance(arrays, Iterator | ValuesView) else arrays
        super().__init__(tree, lambda *parameters, **by_name: None)
        for name, leaf in zip(self.names, self.leaves):
            if not (
                isinstance(leaf, np.ndarray) and leaf.dtype.kind == "f" and leaf.flags.writeable
            ):
                raise TypeError(
                    f"with grad=, {name} must be a writable NumPy array of floats; got {leaf!r:.60}"
                )

    def call_function[T](self, f: Callable[..., T], values: Array) -> T:
        originals = self.split_values(self.values)
        try:
            for leaf, new, original in zip(self.leaves, self.split_values(values), originals):
                np.copyto(leaf, new, where=new != original)  # two leaves may share memory
            return f()
        finally:
            for leaf, original in zip(self.leaves, originals):
                np.copyto(leaf, original)


@contextmanager
def override_leaves(leaves: Sequence[Value], values: Iterable[float]) -> Iterator[None]:
    """Set each leaf's `data` to `values`; restore `data` and `grad` on exit."""
    saved = [(leaf.data, leaf.grad) for leaf in leaves]
    try:
        for leaf, value in zip(leaves, values):
            leaf.data = value
        yield
    finally:
        for leaf, (data, grad) in zip(leaves, saved):
            leaf.data, leaf.grad = data, grad


def _get_items(container: Any) -> dict[Any, Any]:
    return dict(container if isinstance(container, Mapping) else enumerate(container))


def _get_list_shape(x: object) -> tuple[int, ...] | None:
    """Return the shape of a number or of regularly nested lists of numbers, and otherwise None."""
    if not isinstance(x, list | tuple):
        return () if isinstance(x, Real) else None
    shape, *other_shapes = set(map(_get_list_shape, x)) or {()}
    return None if shape is None or other_shapes else (len(x), *shape)


def _is_container(x: object) -> bool:
    return x is not None and isinstance(x, Mapping | list | tuple) and _get_list_shape(x) is None


def _iterate_leaves(tree: Any, name: str) -> Iterator[tuple[str, Any]]:
    if not _is_container(tree):
        yield name, tree
        return
    for key, child in _get_items(tree).items():
        yield from _iterate_leaves(child, f"{name}[{key!r}]")


def _replace_leaves(container: Any, leaves: Iterator[Any]) -> Any:
    items = _get_items(container)
    children = [
        _replace_leaves(x, leaves) if _is_container(x) else next(leaves) for x in items.values()
    ]
    if isinstance(container, Mapping):
        return dict(zip(items, children))
    return getattr(container, "_make", type(container))(children)  # a named tuple has `_make`


def _match_leaves(container: Any, grad: Any, name: str) -> Iterator[object]:
    """Yield the part of `grad` for each leaf. A dict may have dW1 for W1, and other keys too."""
    items = _get_items(container)
    if not isinstance(container, Mapping):
        if isinstance(grad, Mapping) or not isinstance(grad, Sized) or len(grad) != len(items):
            raise ValueError(f"{name} must be a list of {len(items)} gradients; got {grad!r:.60}")
        parts = _get_items(grad)
    elif isinstance(grad, Mapping) and all(f"d{key}" in grad for key in items):
        parts = {key: grad[f"d{key}"] for key in items}
    elif isinstance(grad, Mapping) and all(key in grad for key in items):
        parts = dict(grad)
    else:
        received = f"the keys {list(grad)}" if isinstance(grad, Mapping) else f"{grad!r:.60}"
        raise ValueError(
            f"{name} must be a dict with the keys {list(items)}, or with a d before each; "
            f"got {received}"
        )
    for key, child in items.items():
        if _is_container(child):
            yield from _match_leaves(child, parts[key], f"{name}[{key!r}]")
        else:
            yield parts[key]


def _to_array(leaf: object, name: str) -> Array:
    if not hasattr(leaf, "ndim"):
        reject_foreign_node(leaf)
    return to_real_array(leaf.data if isinstance(leaf, Value) else leaf, name)


def concatenate_arrays(arrays: Iterable[Array]) -> Array:
    return np.concatenate([np.empty(0), *(array.ravel() for array in arrays)], dtype=float)


def _get_signature(f: Callable[..., object]) -> inspect.Signature:
    try:
        return inspect.signature(f)
    except ValueError:  # some built-in functions have none
        return inspect.signature(lambda *x, **keywords: None)


def _can_bind(signature: inspect.Signature, args: Any, keywords: Any) -> bool:
    try:
        signature.bind(*args, **keywords)
    except TypeError:
        return False
    return True


def _get_parameter_names(signature: inspect.Signature, count: int) -> list[str]:
    parameters = signature.parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    variadic_name = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), "x")
    return [*names, *(f"{variadic_name}[{i}]" for i in range(count))][:count]
