"""Values, and the backward pass over them.

A `Value` stores its inputs, and the partial derivative with respect to each. The backward pass is
`input.grad += node.grad * local` over a topological order, which is the course's recurrence
∂E/∂y_j = Σ_r ∂E/∂y_r · ∂y_r/∂y_j. Each operation's function and derivative are a row in `ops.py`.
"""

from collections.abc import Iterable, Sequence
from typing import Any, SupportsFloat

from .ops import TABLE, Op, make_leaky_relu_op, make_power_op, make_sigmoid_op
from .protocols import Node, is_array, reduce_node, to_float
from .singularities import validate_partials

type Operand = Value | SupportsFloat

PLAIN_NUMBERS = (float, int)
ADD, SUB, MUL, DIV, POW = (TABLE[name] for name in ("add", "sub", "mul", "div", "pow"))


class Value(Node):
    """A number that records how it was computed. `label` is its name in steps and pictures.

    >>> x = Value(3, label="x")
    >>> y = x**2 + 2 * x
    >>> y.backward()
    >>> y.data, x.grad
    (15.0, 8.0)
    """

    def __init__(
        self,
        data: SupportsFloat,
        _children: Iterable[Value] = (),
        _op: str | Sequence[float] = "",
        label: str = "",
    ) -> None:
        self._data = data if type(data) is float else to_float(data)  # `.data` reads this
        self.grad, self.label = 0.0, label
        self.op: Op | None = None  # None on a leaf
        self.inputs: tuple[Value, ...] = ()
        self.locals: tuple[float, ...] = ()  # ∂self/∂input, for each input
        self.closure = None  # a `_backward` function, if a program sets one as in micrograd
        if _children or _op:
            self._declare_operation(_children, _op)

    def backward(self) -> None:
        """Add ∂self/∂leaf to the `grad` of each leaf, and set the `grad` of each computed node."""
        order = toposort_interior_nodes(self)
        validate_partials(order)
        for node in order:
            if node.inputs:  # a leaf with a closure is in the order too, and accumulates
                node.grad = 0.0
        self.grad += 1.0
        for node in reversed(order):
            if node.closure:
                node.closure()
            elif node.grad:
                partials = iter(node.locals)  # `zip` would make a small pass a tenth slower
                for input in node.inputs:
                    if local := next(partials):  # an inactive edge adds 0, never 0 · ∞
                        input.grad += node.grad * local

    def __add__(self, other: Operand) -> Value:
        if type(other) is not Value:
            if not isinstance(other, PLAIN_NUMBERS):  # an array, or a subclass
                return apply_operator(ADD, self, other)
            other = Constant(other)
        return make_node(self.data + other.data, ADD, (self, other), (1.0, 1.0))

    def __mul__(self, other: Operand) -> Value:
        if type(other) is not Value:
            if not isinstance(other, PLAIN_NUMBERS):
                return apply_operator(MUL, self, other)
            other = Constant(other)
        a, b = self.data, other.data
        return make_node(a * b, MUL, (self, other), (b, a))

    def __sub__(self, other: Operand) -> Value:
        return apply_operator(SUB, self, other)

    def __truediv__(self, other: Operand) -> Value:
        return apply_operator(DIV, self, other)

    def __pow__(self, exponent: Operand) -> Value:
        if isinstance(exponent, Value) or is_array(exponent):
            return apply_operator(POW, self, exponent)
        return apply(make_power_op(to_float(exponent)), (self,))

    def __radd__(self, other: Operand) -> Value:  # Python calls these for `2 + x`, and so on
        return apply(ADD, (to_value(other), self))

    def __rsub__(self, other: Operand) -> Value:
        return apply(SUB, (to_value(other), self))

    def __rmul__(self, other: Operand) -> Value:
        return apply(MUL, (to_value(other), self))

    def __rtruediv__(self, other: Operand) -> Value:
        return apply(DIV, (to_value(other), self))

    def __rpow__(self, base: Operand) -> Value:
        return apply(POW, (to_value(base), self))

    def __neg__(self) -> Value:
        return apply(TABLE["neg"], (self,))

    def __pos__(self) -> Value:
        return apply(TABLE["identity"], (self,))

    def __abs__(self) -> Value:
        return apply(TABLE["abs"], (self,))

    abs = __abs__

    def exp(self) -> Value:
        return apply(TABLE["exp"], (self,))

    def log(self) -> Value:
        """Return the natural logarithm."""
        return apply(TABLE["log"], (self,))

    def sqrt(self) -> Value:
        return apply(TABLE["sqrt"], (self,))

    def sin(self) -> Value:
        return apply(TABLE["sin"], (self,))

    def cos(self) -> Value:
        return apply(TABLE["cos"], (self,))

    def tanh(self) -> Value:
        return apply(TABLE["tanh"], (self,))

    def sigmoid(self, steepness: float = 1.0) -> Value:
        """Return 1 / (1 + exp(−λx)), where λ is `steepness`."""
        return apply(make_sigmoid_op(to_float(steepness)), (self,))

    def relu(self) -> Value:
        """Return max(x, 0). The derivative at 0 is 0."""
        return apply(TABLE["relu"], (self,))

    def leaky_relu(self, slope: float = 0.01) -> Value:
        """Return x where it is positive, and slope · x elsewhere."""
        return apply(make_leaky_relu_op(to_float(slope)), (self,))

    def softplus(self) -> Value:
        """Return ln(1 + exp(x))."""
        return apply(TABLE["softplus"], (self,))

    def detach(self) -> Value:
        """Return a new leaf with the same number, so that no gradient flows back through it."""
        return Value(self.data)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_node(self, toposort_interior_nodes)


class Constant(Value):
    """A plain number that took part in an operation, like the 2 in `2 * x`."""

    is_constant = True


def to_value(x: Operand) -> Value:
    return x if isinstance(x, Value) else Constant(x)


def make_node(data: float, op: Op, inputs: tuple[Value, ...], locals: tuple[float, ...]) -> Value:
    """Return the computed node with these fields."""
    node = object.__new__(Value)
    node._data, node.grad, node.label = data, 0.0, ""
    node.op, node.inputs, node.locals = op, inputs, locals
    node.closure = None
    return node


def apply(op: Op, inputs: tuple[Value, ...]) -> Value:
    """Compute an operation and its partial derivatives from its row, and record them in a node."""
    xs = []
    for input in inputs:
        if input._data is None:  # a placeholder of `tracing/`, which records the operation itself
            return input.record_operation(op, inputs)
        xs.append(input._data)
    try:
        y = op.forward(*xs)
        return make_node(y, op, inputs, op.compute_partials(y, xs))
    except (ArithmeticError, ValueError) as error:
        raise op.make_domain_error(error, xs) from None


def apply_operator(op: Op, a: Value, b: Operand) -> Value:
    """Apply a binary operator. If `b` is an array, NumPy applies it to each element."""
    return NotImplemented if is_array(b) else apply(op, (a, to_value(b)))


def toposort_interior_nodes(root: Value, visited: set[Value] | None = None) -> list[Value]:
    """Return the computed nodes of the graph of `root`, each after its inputs, except `visited`.

    The depth-first search keeps its own stack, since recursion would overflow on a long chain.
    """
    if root.op is None:
        return []
    visited = set() if visited is None else visited
    order, stack = [], []
    node, remaining_inputs = root, iter(root.inputs)
    while True:
        for input in remaining_inputs:
            if input.op is not None and input not in visited:
                visited.add(input)
                stack.append((node, remaining_inputs))
                node, remaining_inputs = input, iter(input.inputs)
                break
        else:  # all inputs of `node` are in the order
            order.append(node)
            if not stack:
                return order
            node, remaining_inputs = stack.pop()


def toposort(root: Value) -> list[Value]:
    """Return all nodes of the graph of `root`, each after its inputs."""
    nodes = [each for node in toposort_interior_nodes(root) for each in (*node.inputs, node)]
    return list(dict.fromkeys(nodes)) or [root]
