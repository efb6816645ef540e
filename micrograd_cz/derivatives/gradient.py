"""The backward pass, recorded as a graph of Values that can itself be differentiated."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from typing import overload

from ..engine import Constant, Value, make_node
from ..ops import make_opaque_op
from ..singularities import validate_backward_pass
from ..utils.formatting import DerivativeLabel, format_subscript
from .namespace import (
    Term,
    ValueNamespace,
    fold_sum,
    make_nondifferentiable_node,
    make_singular_node,
)
from .staleness import validate_unchanged
from .subgraph import Values, find_dependent_nodes, validate_root, validate_values


@overload
def compute_gradient(y: Value, xs: Value) -> Value: ...
@overload
def compute_gradient(y: Value, xs: Iterable[Value]) -> list[Value]: ...
def compute_gradient(y: Value, xs: Values) -> Value | list[Value]:
    """Return ∂y/∂x for each x, as a Value that can be differentiated, stepped through and drawn.

    >>> x = Value(2, label="x")
    >>> first = compute_gradient(x**3, x)
    >>> second = compute_gradient(first, x)
    >>> first.data, second.data, second.label
    (12.0, 12.0, '∂²y/∂x²')
    """
    variables = validate_values("xs", xs)
    gradient = _label_gradient(y, variables, build_cotangents(y, variables))
    return gradient[0] if isinstance(xs, Value) else gradient


def build_cotangents(y: Value, variables: Sequence[Value]) -> dict[Value, Term]:
    """Return ∂y/∂node for `variables`, and for each node of y that depends on them."""
    order = find_dependent_nodes([validate_root(y)], variables)
    dependent = {*variables, *order}
    validate_backward_pass(order, set(variables))

    xp = ValueNamespace()
    contributions: dict[Value, list[Term]] = defaultdict(list, {y: [1.0]})
    cotangents: dict[Value, Term] = {}
    for node in reversed(order):
        upstream = cotangents[node] = fold_sum(contributions[node])
        if isinstance(upstream, Value) or upstream:
            xp.operation_name = f"{node.op and node.op.name}′"
            for input, local in zip(node.inputs, _build_partials(node, xp, dependent)):
                if input in dependent:
                    contributions[input].append(xp.xmuly(upstream, local))
    return cotangents | {x: fold_sum(contributions[x]) for x in variables if x not in cotangents}


def _build_partials(node: Value, xp: ValueNamespace, dependent: Container[Value]) -> Sequence[Term]:
    """Return ∂node/∂input for each input, as functions of the inputs."""
    op = node.op
    assert op is not None
    if not op.is_builtin:
        return _build_user_partials(node)
    if op.is_linear:
        return node.locals
    validate_unchanged(node)
    operands = [
        x._data if x.is_constant and not x.label and x not in dependent else x for x in node.inputs
    ]
    try:
        return tuple(op.derivative(xp, node, *operands))
    except ArithmeticError, ValueError:
        return [make_singular_node(local, node.inputs, xp.operation_name) for local in node.locals]


def _build_user_partials(node: Value) -> list[Value]:
    op = node.op
    assert op is not None
    name = f"{op.name}′"
    if op.second_derivative is None:
        error = (
            f"the next derivative of {op.name!r} is unknown. define_op takes a second derivative "
            "as second_derivative=; for higher orders, write the function with built-in operations"
        )
        return [make_nondifferentiable_node(d, node.inputs, name, error) for d in node.locals]
    validate_unchanged(node)
    hessian = op.second_derivative(*(input.data for input in node.inputs))
    return [
        make_node(local, make_opaque_op(name), node.inputs, tuple(row))
        for local, row in zip(node.locals, hessian)
    ]


def _label_gradient(y: Value, xs: Sequence[Value], cotangents: dict[Value, Term]) -> list[Value]:
    """Return a labeled node for each of `xs`, and label the cotangents of other labeled nodes."""
    forward_nodes = {y, *(input for node in cotangents for input in node.inputs)}

    def is_new_unlabeled_node(term: Value) -> bool:
        return not term.label and term not in forward_nodes

    labels = {node.label for node in (*forward_nodes, *xs)}
    function = y.label or next((letter for letter in "yLEf" if letter not in labels), "y′")
    gradient = []
    for index, x in enumerate(xs, 1):
        term = cotangents[x]
        result = Constant(term) if not isinstance(term, Value) else term
        result = result if is_new_unlabeled_node(result) else +result
        default_name = "x" if len(xs) == 1 else "x" + format_subscript(index)
        result.label = DerivativeLabel.differentiate(function, x.label or default_name)
        gradient.append(result)
    for node, term in cotangents.items():
        if node.label and isinstance(term, Value) and is_new_unlabeled_node(term):
            term.label = DerivativeLabel.differentiate(function, node.label)
    return gradient
