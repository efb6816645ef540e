"""Recording of a function's operations while it runs on one sample.

A trace is valid for other samples only if the function never saw a number that differs between
them. So a `Tracer` notices when its number is read, as by `if x > 0`. Such a trace is
*concretized*: each Tracer becomes the ordinary Value that the scalar engine would have made, and
the call counts as the first iteration of a scalar loop. Nothing runs twice, so tracing consumes no
random draw and advances no state.
"""

import math
import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from ..engine import Constant, Value, apply, apply_operator, to_value
from ..functions import take
from ..ops import Op
from ..protocols import Node
from . import ir
from .arguments import Proxy, SampleArgument, SelectedItem, has_priority
from .bytecode import find_user_location, is_trusted

MAX_TRACE_NODES = 5_000_000
MAX_TABLE_SIZE = 100_000  # of `take`, whose compiled form reads each entry for each sample

_NUMBER_READ = "branches on a Value, or reads its .data ({})"
_INTEGER_READ = "uses a Value as a Python integer ({}), which take(items, index) would avoid"
_INVALID_TABLE = (
    "selects an item ({}), which compiles only for an index from 0, at most "
    f"{MAX_TABLE_SIZE:,} plain Values in rows of one length, and code without `is` or `id`"
)


class ConcretizationError(TypeError):
    """A function was required to run on arrays, but only the scalar engine gives its result."""


def _make_concretizing_property(name: str) -> Any:
    """Return a property whose use concretizes the trace, and then acts on the ordinary Value."""

    def get_attribute(tracer: Tracer) -> Any:
        tracer.trace.concretize()
        return getattr(tracer, name)

    def set_attribute(tracer: Tracer, value: object) -> None:
        tracer.trace.concretize()
        setattr(tracer, name, value)

    return property(get_attribute, set_attribute)


def _make_operator(op: Op, is_reflected: bool) -> Any:
    """Return a fast path of `Trace.record`, for an operator that cannot raise."""
    forward = op.forward

    def record_operator(self: Tracer, other: Any) -> Any:
        trace, b = self.trace, None
        if type(other) in _TRACER_TYPES and other.trace is trace:
            b = other.index
        elif type(other) in (Value, float, int):
            (b,) = trace.get_indices((to_value(other),))
        a, numbers = self.index, trace.numbers
        if b is None or (index := len(numbers)) > MAX_TRACE_NODES:
            if is_reflected:
                return apply(op, (to_value(other), self))
            is_deferred = has_priority(other, self, op.name)
            return NotImplemented if is_deferred else apply_operator(op, self, other)
        if is_reflected:
            a, b = b, a
        result = object.__new__(Tracer)
        result.trace, result.index = trace, index
        numbers.append(forward(numbers[a], numbers[b]))
        trace.nodes.append((op, a, b))
        trace.values.append(result)
        return result

    return record_operator


class Tracer(Proxy):
    """A Value that records the operations on it. Its `_data` is None, so `apply` calls its hook."""

    __slots__ = ()  # the layout is that of Value, so that an object can change between the two

    # The trace, and the index of this node in it. They use two slots that are otherwise unused,
    # since an instance dict would make tracing a third slower.
    trace: Trace = vars(Node)["grad"]
    index: int = vars(Node)["locals"]
    label = ""  # in place of the slot, which would have to be filled for each node
    _data = None  # type: ignore[assignment]

    def record_operation(self, op: Op, inputs: tuple[Value, ...]) -> Value:
        return self.trace.record(op, inputs)

    __add__ = __iadd__ = _make_operator(ir.ADD, is_reflected=False)
    __radd__ = _make_operator(ir.ADD, is_reflected=True)
    __sub__ = __isub__ = _make_operator(ir.SUB, is_reflected=False)
    __rsub__ = _make_operator(ir.SUB, is_reflected=True)
    __mul__ = __imul__ = _make_operator(ir.MUL, is_reflected=False)
    __rmul__ = _make_operator(ir.MUL, is_reflected=True)

    def detach(self) -> Value:
        return self.trace.record(ir.DETACH, (self,))

    def record_maximum(self, values: Sequence[Value]) -> Value:
        return self.trace.record(ir.MAX, values)

    def record_selection(self, rows: Sequence[Sequence[Value]]) -> Sequence[Value]:
        return self.trace.record_selection(rows, self)

    def __int__(self) -> int:
        self.trace.prevent_compilation(_INTEGER_READ)
        return int(self.data)

    def __index__(self) -> int:
        self.trace.prevent_compilation(_INTEGER_READ)
        return super().__index__()

    def _read_number(self) -> float:
        self.trace.prevent_compilation(_NUMBER_READ)
        self.trace.extracts_number |= not (self.is_constant or is_trusted(sys._getframe(1).f_code))
        return self.trace.numbers[self.index]

    data = _make_concretizing_property("data").getter(_read_number)
    locals = _make_concretizing_property("locals")
    closure = _make_concretizing_property("closure")
    grad = _make_concretizing_property("grad")
    op = _make_concretizing_property("op")
    inputs = _make_concretizing_property("inputs")
    backward = _make_concretizing_property("backward")

    def __eq__(self, other: object) -> bool:
        if isinstance(other, (ArgumentTracer, SelectionTracer)):
            return NotImplemented
        return super().__eq__(other)

    __hash__ = Value.__hash__


class ArgumentTracer(Tracer):
    """An input or a target. It compares and hashes as its number does."""

    __slots__ = ()
    is_key = False
    __eq__ = SampleArgument.__eq__
    __hash__ = SampleArgument.__hash__


class SelectionTracer(Tracer):
    """A result of `take`. Which `item` it equals depends on the sample."""

    __slots__ = ()
    item: Value

    def __getattr__(self, name: str) -> object:
        if name not in vars(self.item):  # otherwise a program has added it
            raise AttributeError(f"'Value' object has no attribute {name!r}")
        self.trace.concretize()
        return getattr(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        if not hasattr(Tracer, name):
            self.trace.concretize()
            setattr(self, name, value)
        else:
            super().__setattr__(name, value)

    def __eq__(self, other: object) -> bool:
        self.trace.concretize()
        return self == other

    def __hash__(self) -> int:
        self.trace.concretize()
        return object.__hash__(self) if is_trusted(sys._getframe(1).f_code) else hash(self.item)


class ParameterTracer(Tracer):
    """What a parameter is during a trace that must stay valid while its number changes."""

    __slots__ = ()
    trace = index = None  # type: ignore[assignment]  # in the instance dict, to preserve `.grad`
    label = vars(Node)["label"]


_TRACER_TYPES = {Tracer, ArgumentTracer, SelectionTracer, ParameterTracer}
_PLAIN_TYPES = {Value, Constant, *_TRACER_TYPES}
for _cls in (*_TRACER_TYPES, SampleArgument, SelectedItem):
    _cls.__name__ = "Value"  # as Python's own error messages should call it


@lru_cache
def _get_parameter_tracer_type(cls: type[Value]) -> type:
    """Return the class for a parameter of the type `cls`, with the methods of a user's subclass."""
    return ParameterTracer if cls is Value else type(cls.__name__, (cls, ParameterTracer), {})


def find_replaced_operator() -> str:
    """Return a method that a program has replaced on Value, and that a Tracer would not call."""
    for name in ("__add__", "__radd__", "__sub__", "__rsub__", "__mul__", "__rmul__", "detach"):
        if not (code := getattr(getattr(Value, name), "__code__", None)) or not is_trusted(code):
            return f"Value.{name}"
    return ""


class Trace:
    """The nodes of one call. Node i has the number `numbers[i]`, and is the object `values[i]`."""

    def __init__(self, differentiate_captured: bool) -> None:
        self.nodes: list[ir.Node] = []
        self.numbers: list[float] = []
        self.values: list[Any] = []
        self.uniform_leaves: list[int] = []  # parameters and captured Values
        self.user_partials: dict[int, tuple[float, ...]] = {}  # of the nodes from `define_op`
        self.fallback_reason = ""  # the first read of a number, which prevents compilation
        self.extracts_number = False  # whether the user's code read a computed Value's `.data`
        self.tests_identity = False  # whether it uses `is`, which tells a selection from its item
        self._captured_node = (ir.PARAMETER if differentiate_captured else ir.CONSTANT,)
        self._captured_indices: dict[object, int] = {}
        self._parameter_types: list[type] = []

    def add_parameters(self, parameters: Iterable[Any]) -> None:
        """Make `parameters` the first nodes, and turn them into Tracers until they are restored."""
        for index, parameter in enumerate(parameters):
            self.uniform_leaves.append(index)
            self.nodes.append((ir.PARAMETER,))
            self.numbers.append(parameter._data)
            self.values.append(parameter)
            self._parameter_types.append(type(parameter))
            parameter.__class__ = _get_parameter_tracer_type(parameter.__class__)
            parameter.trace, parameter.index = self, index

    def restore_parameters(self) -> None:
        for parameter, cls in zip(self.values, self._parameter_types):
            if isinstance(parameter, Tracer):
                parameter.__class__ = cls
                del parameter.trace, parameter.index

    def add_argument(self, number: float, is_variable: bool) -> Value:
        leaf = ir.VARIABLE if is_variable else ir.ARGUMENT
        argument = self._add_tracer(ArgumentTracer, (leaf,), number)
        argument.is_constant = not is_variable
        return argument

    def get_indices(self, values: Iterable[Any]) -> list[int]:
        """Return the node of each Value. One from outside the trace is added as a leaf."""
        indices, nodes, numbers = [], self.nodes, self.numbers
        for value in values:
            if (number := value._data) is None:
                if value.trace is self:
                    indices.append(value.index)
                    continue
                value.trace.concretize()  # an enclosing trace
                number = value._data
            if value.is_constant:  # equal constants share a leaf
                key: object = number, math.copysign(1, number)
                leaf = (ir.CONSTANT if number else ir.ZERO,)
            else:
                key, leaf = id(value), self._captured_node
            index = self._captured_indices.get(key)
            if index is None or numbers[index] != number:  # the function may set its `.data`
                index = self._captured_indices[key] = len(nodes)
                self.uniform_leaves.append(index)
                nodes.append(leaf)
                numbers.append(number)
                self.values.append(value)
            indices.append(index)
        return indices

    def record(self, op: Op, inputs: Sequence[Value]) -> Value:
        """Add a node. Its number is computed too, so that an error is raised where it occurs."""
        if len(self.nodes) > MAX_TRACE_NODES and not self.fallback_reason:
            raise ValueError(
                f"one sample must take at most {MAX_TRACE_NODES:,} operations to be traced; use "
                'dot and total for long sums, or engine="scalar"'
            )
        indices = self.get_indices(inputs)
        numbers = self.numbers
        xs = [numbers[index] for index in indices]
        try:
            y = op.forward(*xs)
            if not op.is_builtin:  # the user's derivative must run here, to expose side effects
                self.user_partials[len(self.nodes)] = op.compute_partials(y, xs)
        except BaseException as error:
            self.concretize()  # the function may catch the error, which is a branch on data
            if isinstance(error, (ArithmeticError, ValueError)):
                raise op.make_domain_error(error, xs) from None
            raise
        return self._add_tracer(Tracer, (op, *indices), y)

    def record_selection(self, rows: Sequence[Sequence[Value]], index: Tracer) -> Sequence[Value]:
        """Return `rows[index]`, recorded as the product of a one-hot vector and a matrix."""
        if (
            self.fallback_reason
            or self.tests_identity
            or self.numbers[index.index] not in range(len(rows))
            or len(set(map(len, rows))) > 1
            or not 0 < len(rows) * len(rows[0]) <= MAX_TABLE_SIZE
            or not {*map(type, row) for row in rows} <= _PLAIN_TYPES
        ):
            self.prevent_compilation(_INVALID_TABLE)
            return take(rows, Constant(index.data))  # type: ignore[no-any-return]
        one_hot = [self.record(ir.EQUAL, (index, Constant(j))) for j in range(len(rows))]
        mask, selection = self.get_indices(one_hot), []
        for item, column in zip(rows[int(self.numbers[index.index])], zip(*rows)):
            node = ir.DOT, *self.get_indices(column), *mask
            number = self.numbers[self.get_indices([item])[0]]
            selection.append(self._add_tracer(SelectionTracer, node, number))
            vars(selection[-1])["item"] = item
        # Any other index needs the scalar engine, and so does the nan of 0 · ∞ for another item.
        self.record_guard(self.record(ir.TOTAL, one_hot), 1, 1)
        self.record_guard(self.record(ir.TOTAL, selection), -math.inf, math.inf)
        return selection

    def record_guard(self, value: Value, low: float, high: float) -> None:
        """Make the scalar engine compute each sample in which `value` is out of range, or nan."""
        self.record(ir.GUARD, (value, Constant(low), Constant(high)))

    def prevent_compilation(self, reason: str) -> None:
        """Keep the first `reason`, with the user's file and line in its placeholder."""
        self.fallback_reason = self.fallback_reason or reason.format(find_user_location())

    def concretize(self) -> None:
        """Turn each Tracer into the Value that the scalar engine would have computed."""
        self.prevent_compilation(_NUMBER_READ)
        self.restore_parameters()
        for index, (value, (op, *indices)) in enumerate(zip(self.values, self.nodes)):
            if not isinstance(value, Tracer):
                continue
            number, label = self.numbers[index], value.label
            if isinstance(value, SelectionTracer):
                _reinitialize(value, SelectedItem, value.item)
            elif op in ir.BATCHED_LEAVES:
                _reinitialize(value, SampleArgument, number, op is ir.VARIABLE)
            elif op in ir.NON_DIFFERENTIABLE_OPS:
                _reinitialize(value, Value if op is ir.DETACH else Constant, number)
            else:
                xs = [self.numbers[i] for i in indices]
                partials = self.user_partials.get(index) or op.compute_partials(number, xs)
                inputs = tuple(self.values[i] for i in indices)
                _reinitialize(value, Value, number)
                value.op, value.inputs, value.locals = op, inputs, partials
            value.label = label

    def _add_tracer[T: Tracer](self, cls: type[T], node: ir.Node, number: float) -> T:
        tracer = object.__new__(cls)
        tracer.trace, tracer.index = self, len(self.nodes)
        self.nodes.append(node)
        self.numbers.append(number)
        self.values.append(tracer)
        return tracer


def _reinitialize(value: Value, cls: type[Value], *arguments: Any) -> None:
    value.__class__ = cls
    cls.__init__(value, *arguments)
