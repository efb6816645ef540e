"""Values, and the backward pass over them.

A `Value` stores its inputs and the partial derivative with respect to each. So the backward pass
is one line, `input.grad += node.grad * local`, over a topological order. That line is the course's
recurrence ∂E/∂y_j = Σ_r ∂E/∂y_r · ∂y_r/∂y_j. Each operation's function and derivative rule are a
row of the table in `ops.py`.
"""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, SupportsFloat

from .closures import MicrogradNames, is_unprobed, probe_closures, replay_closures
from .ops import TABLE, Op, make_leaky_relu_op, make_power_op, make_sigmoid_op
from .primitives import FLOATS
from .singularities import validate_backward_pass
from .utils import pickling
from .utils.scalars import Gradient, Scalar, to_float
from .utils.updates import reject_parameter_update

type Operand = Value | SupportsFloat

ADD, SUB, MUL, DIV, POW = (TABLE[name] for name in ("add", "sub", "mul", "div", "pow"))


class Value(Scalar, MicrogradNames):
    """A number that records how it was computed.

    `data` is the number, and `label` its name in steps and pictures. After `y.backward()`, `grad`
    is the derivative of y with respect to this Value.

    >>> x = Value(3, label="x")
    >>> y = x**2 + 2 * x
    >>> y.backward()
    >>> y.data, x.grad
    (15.0, 8.0)
    """

    __slots__ = (
        "__dict__", "__weakref__", "_consumer_count", "_data", "_grad", "inputs", "label", "locals",
        "op",
    )  # fmt: skip

    _data: float
    op: Op | None  # None on a leaf
    inputs: tuple[Value, ...]
    locals: tuple[float, ...]  # ∂self/∂input, for each input
    is_constant: ClassVar[bool] = False
    is_parameter = False  # set by `Module.parameters`
    sample_id: object = None  # set by `Sample`
    target_name: str | None = None  # set on the outputs of a network that has `target_names`

    def __init__(
        self,
        data: SupportsFloat,
        _children: Iterable[Value] = (),
        _op: str | Op = "",
        label: str = "",
        _locals: tuple[float, ...] | None = None,
    ) -> None:
        self._grad, self.label = 0.0, label
        self._consumer_count = 0  # 0 outside a backward pass
        if _locals is not None:  # from `apply`, whose arguments need no validation
            self._data, self.op, self.inputs = data, _op, _children  # type: ignore[assignment]
            self.locals = _locals
            return
        self._data = data if type(data) is float else to_float(data)
        self.op = None
        self.inputs = self.locals = ()
        if _children or _op:
            self._declare_operation(_children, str(_op))

    def backward(self) -> None:
        """Compute the derivative of this Value with respect to everything that it depends on.

        A leaf adds it to its `grad`, so that passes accumulate. Other nodes start from 0.
        """
        nodes, is_regular = [self], True
        try:
            # Find the computed nodes, and count the edges that read each. Both lists here grow
            # while they are iterated.
            for node in nodes:
                if type(node.locals) is not tuple:  # infinite, or from a micrograd closure
                    is_regular = False
                for input in node.inputs:
                    if input.op is not None:
                        if not input._consumer_count:
                            nodes.append(input)
                        input._consumer_count += 1
            if not is_regular:
                validate_backward_pass(resolve_partials(toposort_interior_nodes(self)))
            if self.op is not None:
                for node in nodes:
                    node._grad = 0.0

            # Apply the chain rule. A node is ready once all its consumers have added to its grad.
            self._grad += 1.0
            ready = [self]
            for node in ready:
                upstream, i = node._grad, 0  # an index takes half the time of zip or enumerate
                for input in node.inputs:
                    if upstream and (local := node.locals[i]):  # an inactive edge adds 0, not 0 · ∞
                        input._grad += upstream * local
                    if count := input._consumer_count:
                        input._consumer_count = count - 1
                        if count == 1:
                            ready.append(input)
                    i += 1  # noqa: SIM113
        except BaseException:  # KeyboardInterrupt too: a stale count would corrupt the next pass
            for node in nodes:
                node._consumer_count = 0
            raise
        if not is_regular:
            replay_closures(nodes)

    @property
    def data(self) -> float:
        return self._data

    @data.setter
    def data(self, number: SupportsFloat) -> None:
        self._data = number if type(number) is float else to_float(number)

    @property
    def grad(self) -> float:
        return Gradient(self._grad)

    @grad.setter
    def grad(self, number: SupportsFloat) -> None:
        self._grad = number if type(number) is float else to_float(number)

    # Python calls a reflected operator, such as `__rmul__`, for `2 * x`.

    def __add__(self, other: Operand) -> Value:
        return apply_fast(ADD, self, other)

    def __radd__(self, other: Operand) -> Value:
        return apply_fast(ADD, to_value(other), self)

    def __sub__(self, other: Operand) -> Value:
        return apply_fast(SUB, self, other)

    def __rsub__(self, other: Operand) -> Value:
        return apply_fast(SUB, to_value(other), self)

    def __mul__(self, other: Operand) -> Value:
        return apply_fast(MUL, self, other)

    def __rmul__(self, other: Operand) -> Value:
        return apply_fast(MUL, to_value(other), self)

    def __truediv__(self, other: Operand) -> Value:
        return apply_fast(DIV, self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return apply_fast(DIV, to_value(other), self)

    def __pow__(self, exponent: Operand) -> Value:
        if isinstance(exponent, Value) or getattr(exponent, "ndim", 0) > 0:
            return apply_fast(POW, self, exponent)
        return apply_fast(make_power_op(to_float(exponent)), self)

    def __rpow__(self, base: Operand) -> Value:
        return apply_fast(POW, to_value(base), self)

    def __iadd__(self, other: Operand) -> Value:
        if self.is_parameter:
            reject_parameter_update(self, "+", other)
        return apply_fast(ADD, self, other)

    def __isub__(self, other: Operand) -> Value:
        if self.is_parameter:
            reject_parameter_update(self, "-", other)
        return apply_fast(SUB, self, other)

    def __imul__(self, other: Operand) -> Value:
        if self.is_parameter:
            reject_parameter_update(self, "*", other)
        return apply_fast(MUL, self, other)

    def __neg__(self) -> Value:
        return apply_fast(TABLE["neg"], self)

    def __pos__(self) -> Value:
        return apply_fast(TABLE["identity"], self)

    def __abs__(self) -> Value:
        return apply_fast(TABLE["abs"], self)

    abs = __abs__

    def exp(self) -> Value:
        return apply_fast(TABLE["exp"], self)

    def log(self) -> Value:
        """Return the natural logarithm."""
        return apply_fast(TABLE["log"], self)

    def sqrt(self) -> Value:
        return apply_fast(TABLE["sqrt"], self)

    def sin(self) -> Value:
        return apply_fast(TABLE["sin"], self)

    def cos(self) -> Value:
        return apply_fast(TABLE["cos"], self)

    def tanh(self) -> Value:
        return apply_fast(TABLE["tanh"], self)

    def sigmoid(self, steepness: float = 1.0) -> Value:
        """Return 1 / (1 + exp(−λx)), where λ is `steepness`."""
        return apply_fast(make_sigmoid_op(to_float(steepness)), self)

    def relu(self) -> Value:
        """Return max(x, 0). The derivative at 0 is 0."""
        return apply_fast(TABLE["relu"], self)

    def leaky_relu(self, slope: float = 0.01) -> Value:
        """Return x where it is positive, and slope · x elsewhere."""
        return apply_fast(make_leaky_relu_op(to_float(slope)), self)

    def softplus(self) -> Value:
        """Return ln(1 + exp(x))."""
        return apply_fast(TABLE["softplus"], self)

    def detach(self) -> Value:
        """Return a new leaf with the same number, so that no gradient flows back through it."""
        return Value(self.data)

    def __reduce__(self) -> tuple[Any, ...]:
        if is_unprobed(self):  # the copy gets the closure's partials, but not the closure
            probe_closures(toposort_interior_nodes(self))
        return pickling.reduce_node(self, toposort_interior_nodes)

    __setstate__ = pickling.restore_node


class Constant(Value):
    """A plain number that took part in an operation, like the 2 in `2 * x`."""

    __slots__ = ()
    is_constant = True

    def __init__(self, data: SupportsFloat) -> None:
        # Not `super().__init__`: CPython specializes each assignment for one class.
        self._data = data if type(data) is float else to_float(data)
        self._grad, self._consumer_count = 0.0, 0
        self.label, self.op = "", None
        self.inputs = self.locals = ()


def apply(op: Op, inputs: tuple[Value, ...]) -> Value:
    """Compute an operation and its partial derivatives, and record them in a new node."""
    try:
        xs = [input._data for input in inputs]
    except AttributeError:
        return _dispatch_inputs(op, inputs)
    try:
        y = op.forward(*xs)
        return Value(y, inputs, op, "", op.compute_partials(y, xs))
    except (ArithmeticError, ValueError) as error:
        raise op.make_domain_error(error, xs) from None


def apply_fast(op: Op, a: Value, b: Any = ...) -> Value:
    """Do as `apply` does for one or two operands, without its lists. `b` may be a plain number."""
    try:
        if type(b) is not Value:
            if b is ...:
                y = op.forward(a._data)
                return Value(y, (a,), op, "", op.derivative(FLOATS, y, a._data))
            if getattr(b, "ndim", 0):  # an array then applies the operator to each element
                return NotImplemented  # type: ignore[no-any-return]
            b = b if isinstance(b, Value) else Constant(b)
        y = op.forward(a._data, b._data)
        return Value(y, (a, b), op, "", op.derivative(FLOATS, y, a._data, b._data))
    except ArithmeticError, ValueError, AttributeError:
        pass
    return apply(op, (a,) if b is ... else (a, b))


def _dispatch_inputs(op: Op, inputs: tuple[Operand, ...]) -> Value:
    """Handle inputs without `_data`: plain numbers, and subclasses that define `__apply_op__`."""
    values = tuple(map(to_value, inputs))
    for value in values:
        if hook := getattr(value, "__apply_op__", None):
            return hook(op, values)  # type: ignore[no-any-return]
    return apply(op, values)


def to_value(x: Operand) -> Value:
    return x if isinstance(x, Value) else Constant(x)


def toposort_interior_nodes(root: Value, visited: set[Value] | None = None) -> list[Value]:
    """Return the computed nodes of the graph of `root`, each after its inputs, except `visited`.

    This depth-first order is the order of steps. It keeps its own stack, since recursion would
    overflow on a long chain.
    """
    if root.op is None:
        return []
    visited = set() if visited is None else visited
    order = []
    stack = []
    node, pending_inputs = root, iter(root.inputs)
    while True:
        for input in pending_inputs:
            if input.op is not None and input not in visited:
                visited.add(input)
                stack.append((node, pending_inputs))
                node, pending_inputs = input, iter(input.inputs)
                break
        else:
            order.append(node)
            if not stack:
                return order
            node, pending_inputs = stack.pop()


def toposort(root: Value) -> list[Value]:
    """Return all nodes of the graph of `root`, each after its inputs.

    >>> [node.data for node in toposort(Value(2) * Value(3))]
    [2.0, 3.0, 6.0]
    """
    nodes = [each for node in toposort_interior_nodes(root) for each in (*node.inputs, node)]
    return list(dict.fromkeys(nodes)) or [root]


def resolve_partials[Nodes: Sequence[Value]](nodes: Nodes) -> Nodes:
    """Return `nodes` with `.locals` filled in from any closures. Raise if a closure is invalid."""
    probe_closures(nodes)
    for node in nodes:
        if node.op is not None and node.op.gradient_error:
            raise ValueError(f"operation {node.op.name!r}: {node.op.gradient_error}")
    return nodes
