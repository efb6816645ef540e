"""The partial derivatives of a node that a micrograd closure defines.

`backward()` only calls a closure. Steps, pictures, higher derivatives and checks need its partials,
so they call it with trial gradients, and then restore the `.grad` of the graph's nodes.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from ..ops import make_opaque_op
from .node import Node

_LARGE_GRADIENT = 2.0**20  # above any usual clipping threshold


def resolve_partials[Nodes: Sequence[Node]](nodes: Nodes) -> Nodes:
    """Return `nodes` with the `.locals` of any closures filled in. Raise if a node has none."""
    probe_closures(nodes)
    for node in nodes:
        if node.op is not None:
            node.op.require_partials()
    return nodes


def probe_closures(nodes: Collection[Node]) -> None:
    """Set the `locals` of each node that has a closure, or else its `op.gradient_error`."""
    if not (pending := [node for node in nodes if node.closure]):
        return
    graph = {each for node in nodes for each in (node, *node.inputs)}
    with zero_gradients(graph):
        all_partials = [_run_closure(node, 1.0) for node in pending]
        changed_nodes = [node for node in graph if node.grad]
        for node, partials in zip(pending, all_partials):
            error = _find_closure_error(node, partials, changed_nodes)
            node.op = make_opaque_op(node._op, error)
            node.locals = (math.nan,) * len(partials) if error else partials


def _run_closure(out: Node, upstream: float, initial_grad: float = 0.0) -> tuple[float, ...]:
    """Return the gradients that the closure of `out` leaves on its inputs."""
    with zero_gradients((out, *out.inputs)):
        for input in out.inputs:
            input.grad = initial_grad
        out.grad = upstream
        out._backward()
        return tuple(float(input.grad) for input in out.inputs)


def _find_closure_error(out: Node, partials: Sequence[float], other_nodes: list[Node]) -> str:
    """Return a key of [closures] in the catalog, unless it is `grad += out.grad * partial`.

    With the first trial, the upstream gradients sum to 0, so they cancel outside the graph.
    """

    def is_linear(upstream: float, initial_grad: float = 0.0) -> bool:
        return all(
            math.isclose(actual, initial_grad + local * upstream, rel_tol=1e-6, abs_tol=1e-300)
            for actual, local in zip(_run_closure(out, upstream, initial_grad), partials)
            if abs(local) < 1e200  # beyond that, and for nan, a trial proves nothing
        )

    with zero_gradients(other_nodes):
        is_odd = is_linear(-1.0)
        if any(node.grad for node in other_nodes):
            return "unlisted"
    if not is_linear(0.0):
        return "ignores"
    if not is_linear(0.0, initial_grad=3.0):
        return "overwrites"
    if not (is_odd & is_linear(_LARGE_GRADIENT) & is_linear(-_LARGE_GRADIENT)):
        return "nonlinear"
    return ""


@contextmanager
def zero_gradients(nodes: Iterable[Node]) -> Iterator[None]:
    """Set each node's gradient to 0, and restore it on exit."""
    saved = [(node, node.grad) for node in nodes]
    try:
        for node, _ in saved:
            node.grad = 0.0
        yield
    finally:
        for node, grad in saved:
            node.grad = grad
