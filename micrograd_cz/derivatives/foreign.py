"""A copy, made of our Values, of a graph that another engine has built, such as a student's.

A node has micrograd's `_prev`, `_op` and `_backward`, or microgpt's `_children` and `_local_grads`.
"""

import gc
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import product
from typing import Any

from ..engine import Value
from ..ops import TABLE, Op, make_opaque_op, make_power_op, raise_missing_implementation
from ..protocols.closures import zero_gradients
from ..protocols.node import is_foreign_node

type Partials = dict[Value, float]  # by input, summed over its slots

_OPS_BY_SYMBOL = {"+": "add", "-": "sub", "*": "mul", "/": "div", "**": "pow", "ln": "log"}
_USUAL_EXPONENTS = (2.0, 3.0, -1.0, -2.0, 0.5, -0.5)


class ImportedValue(Value):
    original: Any
    expected_grad: float | None = None


def get_original(node: Value) -> Any:
    """Return the other engine's node that `node` copies, or else `node`."""
    return node.original if isinstance(node, ImportedValue) else node


def get_expected_gradient(node: Value) -> float | None:
    """Return the right gradient if `node` is the first with a wrong one in the backward pass."""
    return node.expected_grad if isinstance(node, ImportedValue) else None


def import_graph(root: Any) -> Any:
    """Return a copy of another engine's node, with that engine's numbers. Return all else as is."""
    if not is_foreign_node(root):
        return root
    children, stack = {}, [root]
    while stack:
        if (node := stack.pop()) not in children:
            children[node] = _get_children(node)
            stack += children[node]
    copies: dict[Any, ImportedValue] = {}
    true_partials: dict[Value, Partials] = {}
    for node in TopologicalSorter(children).static_order():
        copy = copies[node] = ImportedValue(node.data, label=_get_label(node))
        copy.original, copy.grad = node, float(node.grad or 0)
        if inputs := [copies[child] for child in children[node]]:
            partials = _sum_by_input(inputs, _measure_partials(node, children[node]))
            true_partials[copy] = _set_operation(copy, getattr(node, "_op", "") or "", partials)
    if root.grad == 1:  # otherwise no backward pass has started at this node
        expected: Partials = {copy: float(copy.original is root) for copy in copies.values()}
        for copy in reversed(copies.values()):
            if math.isfinite(expected[copy]) and not _is_close(copy.grad, expected[copy]):
                copy.expected_grad = expected[copy]
                break
            for input, local in true_partials.get(copy, {}).items():
                expected[input] += expected[copy] * local
    return copies[root]


def _get_label(node: Any) -> str:
    return str(getattr(node, "label", "") or "")


def _get_children(node: Any) -> list[Any]:
    children = getattr(node, "_prev", getattr(node, "_children", None))
    if children is None or not (hasattr(node, "_backward") or hasattr(node, "_local_grads")):
        raise TypeError(
            f"a node of {type(node).__qualname__} from the module {type(node).__module__} must "
            "have _prev and _backward, as in micrograd, or _children and _local_grads"
        )
    if isinstance(children, set | frozenset):  # its order would change from run to run
        return sorted(children, key=lambda x: (not _get_label(x), _get_label(x), x.data))
    return list(children)


def _measure_partials(node: Any, children: list[Any]) -> list[float]:
    """Return the engine's own partial derivatives. A closure is run with the gradient 1."""
    if hasattr(node, "_local_grads"):
        return [*map(float, node._local_grads)]
    cells = getattr(node._backward, "__closure__", None) or ()  # it may change unlisted nodes
    captured = filter(is_foreign_node, gc.get_referents(*cells))
    with zero_gradients([node, *children, *captured]):
        node.grad = 1.0
        node._backward()
        counts = Counter(children)
        return [float(child.grad) / counts[child] for child in children]


def _set_operation(node: Value, name: str, partials: Partials) -> Partials:
    """Give `node` its operation and the engine's `partials`. Return the true partials."""
    node.op = make_opaque_op(name or "?")
    node.inputs, node.locals = tuple(partials), tuple(partials.values())
    ops = _find_operations(name)
    matches = list(_match_operations(ops, node))
    for op, inputs, locals in matches:
        true_partials = _sum_by_input(inputs, locals)
        if all(_is_close(partials[input], true_partials[input]) for input in inputs):
            is_exact = op.forward(*(input.data for input in inputs)) == node.data
            node.op = op if is_exact else replace(op, forward=raise_missing_implementation)
            node.inputs, node.locals = inputs, locals
            return true_partials
    if name and ops and not matches:  # a wrong value, or an input that was changed or not recorded
        return dict.fromkeys(partials, math.nan)
    candidates = {frozenset(_sum_by_input(inputs, locals).items()) for _, inputs, locals in matches}
    is_at_kink = name.lower() in ("relu", "abs") and node.inputs[0].data == 0
    if len(candidates) != 1 or is_at_kink:
        return partials
    op, node.inputs, locals = matches[0]
    node.op = replace(make_opaque_op(name or op.name), formula=op.formula)
    node.locals = tuple(partials[input] / node.inputs.count(input) for input in node.inputs)
    return _sum_by_input(node.inputs, locals)


def _find_operations(name: str) -> list[Op]:
    """Return the operations that `name` may stand for: without a name, all the usual ones."""
    powers = [make_power_op(n) for n in _USUAL_EXPONENTS]
    if not name:
        names = ["add", "sub", "mul", "div", "neg", "exp", "log", "tanh", "sigmoid", "relu"]
        return [TABLE[name] for name in names] + powers
    with suppress(ValueError):
        return [make_power_op(float(name.removeprefix("**")))]
    match op := TABLE.get(_OPS_BY_SYMBOL.get(name, name.lower())):
        case None | Op(name="leaky_relu"):  # its slope is not recorded
            return []
        case Op(name="pow" | "power"):
            return [TABLE["pow"], *powers]
    return [op, TABLE["neg"]] if name == "-" else [op]


def _match_operations(
    ops: Sequence[Op], node: Value
) -> Iterator[tuple[Op, tuple[Value, ...], tuple[float, ...]]]:
    """Yield each operation and order of the inputs that gives the node's data, with its partials.

    A set of children has lost the operands' order, and holds those of x * x only once.
    """
    for op in ops:
        if op.arity is None or len(node.inputs) > op.arity:
            continue
        for inputs in product(node.inputs, repeat=op.arity):
            xs = [input.data for input in inputs]
            with suppress(ArithmeticError, ValueError):
                if len(set(inputs)) == len(node.inputs) and _is_close(op.forward(*xs), node.data):
                    yield op, inputs, op.compute_partials(node.data, xs)


def _sum_by_input(inputs: Sequence[Value], locals: Sequence[float]) -> Partials:
    partials = dict.fromkeys(inputs, 0.0)
    for input, local in zip(inputs, locals):
        partials[input] += local
    return partials


def _is_close(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-12)
