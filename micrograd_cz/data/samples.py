"""Containers whose entries may be Values, converted to lists without NumPy."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..functions import require_sequence
from .arrays import to_real_array
from .labels import Names, is_frame, is_series, select_columns


def to_items(container: Iterable[Any], name: str) -> Sequence[Any]:
    """Return the entries of `container`, or its rows, and never its keys or column labels."""
    if isinstance(container, (list, tuple)):
        return container
    if is_frame(container) or is_series(container):
        container = container.to_numpy()
    require_sequence(container, name, "a list, an array or a pandas object")
    if getattr(getattr(container, "dtype", None), "kind", "O") != "O":
        return to_real_array(container, name).tolist()  # type: ignore[no-any-return]
    return list(container)


def to_sample_items(x: Any, names: Names | None = None) -> Sequence[Any]:
    """Return the inputs of the single sample `x`, with pandas labels in the order of `names`."""
    if isinstance(x, list):
        return x
    if not isinstance(x, Iterable) or getattr(x, "ndim", 1) == 0:
        return [x]
    x = select_columns(x, names, "x")
    items = to_items(x, "x")
    return items[0] if is_frame(x) and len(items) == 1 else items
