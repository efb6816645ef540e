"""Operations on several Values, and `define_op` for operations of your own."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any, Never

lazy import numpy as np

from .engine import Constant, Operand, Value, apply, make_node, to_value
from .ops import LOSS_TERMS, PARAMETERIZED_OPS, TABLE, Op, make_softmax_op
from .primitives import FLOATS, Array
from .protocols import to_float

DOT = TABLE["dot"]
MAX_DENSE_SOFTMAX_INPUTS = 32  # a node for each output has n² edges in all
USER_OPS: dict[str, Op] = {}  # so that a network can name one as its activation


class ValueList(list[Value]):
    """A list that compiles when a Value indexes it, as in `probabilities[d]`."""

    def __getitem__(self, index: Any) -> Any:
        if type(index) is int:
            return list.__getitem__(self, index)
        if type(index) is slice:
            return ValueList(list.__getitem__(self, index))
        return take(self, index)


class Sample(ValueList):
    """The numbers of one sample, as opposed to a list of several samples' single outputs."""

    def __init__(self, values: Iterable[Value] = ()) -> None:
        super().__init__(values)
        sample_id = object()  # on the Values, so that a copy or a slice is still one sample
        for value in self:
            value.sample_id = sample_id

    def backward(self) -> Never:
        raise TypeError(
            f"backward() starts from one Value, but this is a list of {len(self)} outputs. Combine "
            "them in a loss, as in losses.squared_error(y, d).backward(), or pick one: "
            "y[0].backward()"
        )


_PLAIN_SEQUENCES = {list, tuple, ValueList, Sample}  # these need no validation
NUMERIC_VALUE_TYPES: set[type] = {Value, Constant}  # unlike a Tracer, these hold their number


def to_values(xs: Iterable[Operand]) -> tuple[Value, ...]:
    if type(xs) not in _PLAIN_SEQUENCES:
        require_sequence(xs, "xs")
    return tuple([x if isinstance(x, Value) else Constant(x) for x in xs])


def require_sequence(
    items: object, name: str, expected: str = "a sequence of numbers or Values"
) -> None:
    """Reject a dict or a DataFrame, which iterates over its keys, a set, and text."""
    if isinstance(items, Mapping | Set | str | bytes) or hasattr(items, "columns"):
        raise TypeError(
            f"{name} must be {expected}; got a {type(items).__name__}. Pass its values as a list"
        )


def dot(ws: Iterable[Operand], xs: Iterable[Operand], bias: Operand | None = None) -> Value:
    """Return Σ wᵢ·xᵢ + bias, as one node.

    >>> dot([Value(2), Value(-3)], [1, 2], bias=5).data
    1.0
    """
    if type(ws) not in _PLAIN_SEQUENCES or type(xs) not in _PLAIN_SEQUENCES:
        require_sequence(ws, "ws")
        require_sequence(xs, "xs")
        if hasattr(ws, "keys") and hasattr(xs, "keys") and list(ws.keys()) != list(xs.keys()):
            raise ValueError("ws and xs have different indexes; align them, or pass .to_numpy()")
    weights, inputs = tuple(ws), tuple(xs)
    if len(weights) != len(inputs):
        raise ValueError(f"a weighted sum of {len(weights)} weights got {len(inputs)} inputs")
    terms: tuple[Any, ...] = weights + inputs if bias is None else (*weights, *inputs, bias)
    if not NUMERIC_VALUE_TYPES.issuperset(map(type, terms)):
        return apply(DOT, to_values(terms))
    # Each neuron is such a sum, so it is written out, as + and * are in `engine.py`.
    n, numbers = len(weights), [term._data for term in terms]
    w, x = numbers[:n], numbers[n : 2 * n]
    if bias is None:
        return make_node(math.sumprod(w, x) + 0.0, DOT, terms, (*x, *w))
    return make_node(math.sumprod(w, x) + numbers[-1], DOT, terms, (*x, *w, 1.0))


def total(xs: Iterable[Operand]) -> Value:
    """Return Σ xᵢ as one node, where `sum` would make a chain of them.

    >>> total([Value(1), Value(2), 3]).data
    6.0
    """
    return apply(TABLE["total"], to_values(xs))


def take(items: Sequence[Any], index: Operand) -> Any:
    """Return `items[index]`: a Value, or a list of them if the items are rows.

    Unlike the indexing of a plain list, it runs at array speed when `index` is a sample's input or
    target. So it looks up an embedding or a class weight.

    >>> [v.data for v in take([[1, 2], [3, 4]], Value(1))]
    [3.0, 4.0]
    """
    if type(items) not in (list, tuple) and not hasattr(items, "flat"):  # an array needs no copy
        require_sequence(items, "items")
        if hasattr(items, "iloc"):
            raise TypeError("a Series has both labels and positions; pass items.to_numpy()")
        items = list(items)
    selector: Any = index
    selector = to_value(selector.class_index if hasattr(type(index), "class_index") else index)
    if selector._data is None and len(items):  # a placeholder of `tracing/`
        has_rows = isinstance(items[0], Iterable)
        row = selector.record_selection([to_values(x if has_rows else [x]) for x in items])
        return ValueList(row) if has_rows else row[0]
    if not -len(items) <= (position := operator.index(selector)) < len(items):
        raise IndexError(f"the index {position} is out of range for {len(items)} item(s)")
    item: Any = items[position]
    is_row = isinstance(item, Iterable)
    return ValueList(to_values(item)) if is_row else to_value(item)


def maximum(a: Operand, b: Operand) -> Value:
    """Return the larger of the two. At a tie, each gets half of the gradient.

    >>> maximum(Value(-2), 0).data
    0.0
    """
    return apply(TABLE["maximum"], to_values((a, b)))


def minimum(a: Operand, b: Operand) -> Value:
    """Return the smaller of the two. At a tie, each gets half of the gradient.

    >>> minimum(Value(-2), 0).data
    -2.0
    """
    return apply(TABLE["minimum"], to_values((a, b)))


def logsumexp(xs: Iterable[Operand]) -> Value:
    """Return ln Σ exp(xᵢ), without overflow.

    >>> f"{logsumexp([Value(1000), Value(1000)]):.3f}"
    '1000.693'
    """
    if not (values := to_values(xs)):
        raise ValueError("logsumexp and softmax need at least one value; got none")
    return apply(TABLE["logsumexp"], values)


def softmax(xs: Iterable[Operand]) -> Sample:
    """Return exp(xⱼ) / Σ exp(xᵢ) for each j, without overflow.

    >>> [y.data for y in softmax([Value(1000), Value(1000)])]
    [0.5, 0.5]
    """
    logits = to_values(xs)
    tracer: Any = next((logit for logit in logits if logit._data is None), None)
    if tracer is None and 0 < len(logits) <= MAX_DENSE_SOFTMAX_INPUTS:
        return Sample(apply(make_softmax_op(j), logits) for j in range(len(logits)))
    # Any shift cancels, and these keep each exponential at most 1.
    shift = logsumexp(logits) if tracer is None else tracer.record_maximum(logits)
    exponentials = [(logit - shift).exp() for logit in logits]
    denominator = total(exponentials)
    return Sample(exponential / denominator for exponential in exponentials)


def compute_node_gradients(root: Value) -> dict[Value, float]:
    """Return ∂root/∂node for each node of its graph, and leave every `.grad` as it was."""
    nodes, saved = [root], {root: root.grad}
    for node in nodes:  # in any order, which is twice as fast as a topological one
        for input in node.inputs:
            if input not in saved:
                saved[input] = input.grad
                nodes.append(input)
    try:
        for node in nodes:
            node.grad = 0.0
        root.backward()
        return {node: node.grad for node in nodes}
    finally:
        for node, grad in saved.items():
            node.grad = grad


def define_op(
    name: str,
    forward: Callable[..., float],
    derivative: Callable[..., float | Sequence[float]],
    second_derivative: Callable[..., float | Sequence[Sequence[float]]] | None = None,
) -> Callable[..., Value]:
    """Make a function of Values from functions that take the inputs as floats.

    `derivative` returns one number, or a tuple with one for each input. `second_derivative`, which
    only higher derivatives need, returns one number, or the Hessian as a row for each input.

    >>> cube = define_op("cube", lambda x: x**3, lambda x: 3 * x**2)
    >>> x = Value(2)
    >>> cube(x).backward()
    >>> x.grad
    12.0
    """
    if not (isinstance(name, str) and name and callable(forward) and callable(derivative)):
        raise TypeError("define_op takes a name, then two functions: forward and derivative")
    if name in TABLE | PARAMETERIZED_OPS | LOSS_TERMS:
        raise ValueError(f"{name!r} is a built-in operation; use another name, such as 'my_{name}'")

    def compute_result(*xs: float) -> float:
        y: object = forward(*xs)
        if isinstance(y, complex):
            raise ValueError("the result is a complex number")
        return _validate_return_value(y, f"the forward function of {name!r}")

    def compute_partials(*xs: float) -> tuple[float, ...]:
        try:
            partials = derivative(*xs)
        except (ArithmeticError, ValueError) as error:
            raise ValueError(f"its derivative failed ({error})") from error
        return _validate_partials(partials, len(xs), f"the derivative of {name!r}")

    def compute_second_partials(*xs: float) -> list[tuple[float, ...]]:
        assert second_derivative is not None
        function_name = f"the second derivative of {name!r}"
        rows = _to_sequence(second_derivative(*xs), len(xs), function_name)
        return [_validate_partials(row, len(xs), function_name) for row in rows]

    def compute_result_or_nan(*xs: float) -> float:
        try:
            return compute_result(*xs)
        except ArithmeticError, ValueError:
            return math.nan  # as NumPy's kernels mark a domain error

    def compute_array_result(*arrays: Array, out: Array | None = None) -> Array:
        return np.positive(np.vectorize(compute_result_or_nan, otypes="d")(*arrays), out=out)

    def differentiate(xp: object, y: Any, *xs: Any) -> Any:
        if xp is FLOATS:
            return compute_partials(*xs)
        points = np.broadcast(*xs)
        partials = np.array([compute_partials(*map(float, point)) for point in points])
        return partials.T.reshape(len(xs), *points.shape)

    op = USER_OPS[name] = Op(
        name,
        compute_result,
        compute_array_result,
        differentiate,
        arity=None,
        is_builtin=False,
        second_derivative=compute_second_partials if second_derivative else None,
    )

    def apply_op(*xs: Operand) -> Value:
        return apply(op, to_values(xs))

    apply_op.__name__ = apply_op.__qualname__ = name
    return apply_op


def _to_sequence(result: Any, input_count: int, function_name: str) -> Sequence[Any]:
    is_sequence = isinstance(result, (tuple, list)) or getattr(result, "ndim", 0) > 0
    items = result if is_sequence else [result]
    if len(items) != input_count:
        raise ValueError(f"{function_name} gave {len(items)} number(s) for {input_count} input(s)")
    return list(items)


def _validate_partials(result: object, input_count: int, function_name: str) -> tuple[float, ...]:
    partials = _to_sequence(result, input_count, function_name)
    return tuple(_validate_return_value(partial, function_name) for partial in partials)


def _validate_return_value(result: object, function_name: str) -> float:
    if result is None or isinstance(result, (Value, tuple, list)):
        raise TypeError(f"{function_name} must return a plain number; got {result!r:.60}")
    return to_float(result)
