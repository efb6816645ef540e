"""The part of a graph that a derivative depends on."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..engine import Value, toposort_interior_nodes
from ..protocols import resolve_partials
from ..protocols.node import reject_foreign_node

type Values = Value | Iterable[Value]


def validate_values(name: str, values: Any) -> list[Value]:
    """Return a Value or an iterable of Values as a list."""
    items = list(values) if isinstance(values, Iterable) else [values]
    for item in items:
        if not isinstance(item, Value):
            reject_foreign_node(item)
            raise TypeError(
                f"{name} must be a Value or a flat list of Values; got the {type(item).__name__} "
                f"{item!r:.60}"
            )
        item.data  # noqa: B018  # a traced Value has no partials, and raises here
    return items


def validate_root(y: object) -> Value:
    if not isinstance(y, Value):
        reject_foreign_node(y)
        raise TypeError(
            f"y must be one Value; got {y!r:.60}. For a list, pass one element, or use "
            "compute_jacobian"
        )
    return validate_values("y", y)[0]


def find_dependent_nodes(ys: Iterable[Value], xs: Sequence[Value]) -> list[Value]:
    """Return the computed nodes of `ys` that depend on one of `xs`, in topological order."""
    order = []
    visited: set[Value] = set()
    dependent = set(xs)
    for y in ys:
        for node in () if y in visited else toposort_interior_nodes(y, visited):
            if not dependent.isdisjoint(node.inputs):
                dependent.add(node)
                order.append(node)
        visited.add(y)
    return resolve_partials(order)
